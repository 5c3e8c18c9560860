package imitate

import (
	"cmp"
	"math"

	"clmux/internal/cl"
	"clmux/internal/native"
	"clmux/loader/builtin"
)

// whyMissing completes the sentence that begins with a function's name, or returns "" if the device has the function.
func (m *imitator) whyMissing(slot cl.Slot) string {
	function, version := &cl.Functions[slot], m.model.PlatformVersion
	if extensions := extensionsOfFunction(function.Name()); lacksAll(extensions, m.model.Lacks) {
		return " needs " + firstOf(extensions) + ", which the device lacks"
	}
	if version != 0 && version < function.Since && (!function.Extension || slot == cl.CreateFromGLTexture) {
		return " needs OpenCL " + function.Since.String() + ", and the platform has " + version.String()
	}
	if feature := m.missingFeature(slot); feature != "" {
		return " needs " + feature + ", which the device lacks"
	}
	return ""
}

// missingFeature names the optional feature that a function needs, if the device lacks it.
func (m *imitator) missingFeature(slot cl.Slot) string {
	const nativeKernels = 1 << 1
	var feature string
	var lacks bool
	switch model := m.model; slot {
	case cl.CreateImage2D, cl.CreateImage3D, cl.CreateImage, cl.CreateImageWithProperties, cl.CreateSampler, cl.CreateSamplerWithProperties:
		feature, lacks = "support for images", model.Denies(cl.DeviceImageSupport)
	case cl.CreatePipe:
		feature, lacks = "support for pipes", model.Denies(cl.DevicePipeSupport)
	case cl.SVMAlloc, cl.SVMFree, cl.EnqueueSVMFree, cl.EnqueueSVMMemcpy, cl.EnqueueSVMMemFill, cl.EnqueueSVMMap, cl.EnqueueSVMUnmap,
		cl.EnqueueSVMMigrateMem, cl.SetKernelArgSVMPointer:
		feature, lacks = "shared virtual memory", model.Denies(cl.DeviceSVMCapabilities)
	case cl.CreateProgramWithIL, cl.SetProgramSpecializationConstant:
		feature, lacks = "an intermediate language", model.Denies(cl.DeviceILVersion) || model.IsBefore(cl.Version21) && model.Lacks("cl_khr_il_program")
	case cl.GetKernelSubGroupInfo:
		feature, lacks = "support for sub-groups", model.Denies(cl.DeviceMaxNumSubGroups) && model.Lacks("cl_intel_subgroups")
	case cl.SetDefaultDeviceCommandQueue:
		feature, lacks = "support for device-side queues", model.Denies(cl.DeviceEnqueueCapabilities)
	case cl.GetDeviceAndHostTimer, cl.GetHostTimer:
		feature, lacks = "a host timer", model.Denies(cl.PlatformHostTimerResolution)
	case cl.EnqueueNativeKernel:
		feature, lacks = "support for native kernels", model.LacksBits(cl.DeviceExecutionCapabilities, nativeKernels)
	case cl.LinkProgram:
		feature, lacks = "a linker", model.Denies(cl.DeviceLinkerAvailable)
	case cl.CreateProgramWithBuiltInKernels:
		feature, lacks = "built-in kernels", model.Denies(cl.DeviceBuiltInKernels)
	case cl.CreateSubDevices:
		feature, lacks = "support for sub-devices", model.LacksPartitions()
	}
	if !lacks {
		return ""
	}
	return feature
}

func (m *imitator) refusesFunction(call *builtin.Call) bool {
	why := m.missing[call.Slot]
	if why != "" {
		reason := m.board.Begin()
		refuse(call, cmp.Or(call.Function().Refusal, cl.InvalidOperation), reason.Words(call.Function().Name(), why))
	}
	return why != ""
}

// refusesQuery fails a query of a later version or of an absent extension.
func (m *imitator) refusesQuery(call *builtin.Call) bool {
	slot, at := cl.Slot(call.Slot), call.Function().QueryAt
	if at == 0 || call.Function().ParamCount != at+3 { // These are no plain clGetXxxInfo.
		return false
	}
	query, version, holder := uint32(call.Args[at-1]), m.model.PlatformVersion, "platform"
	if slot == cl.GetDeviceInfo {
		version, holder = m.model.DeviceVersion, "device"
	}
	since := cl.QuerySince(query)
	if since != 0 && (version == 0 || since <= version) || since == 0 && isOfOpenCL10(query) {
		return false
	}
	extensions := extensionsOfQuery(query)
	isOffered := extensions != "" && !lacksAll(extensions, m.model.Lacks)
	// Some drivers answer an extension's query without listing the extension, and the description shows that.
	if since == 0 && (isOffered || extensions == "" || m.model.Numbers(query) != nil) || isOffered && !m.subjectLacksAll(call, extensions) {
		return false
	}
	// What the real driver refuses too needs no explanation.
	if call.Status = m.next.WithInfo(slot, func([]byte) {}, call.Args[:at]...); call.Status != cl.Success {
		return true
	}
	reason := m.board.Begin()
	if constant := cl.Constants.Find(uint64(query)); constant != nil {
		reason.Words(constant.Name())
	} else {
		reason.Words("the query ").Number(uint64(query))
	}
	if since == 0 {
		reason.Words(" needs ", firstOf(extensions), ", which the device lacks")
	} else {
		reason.Words(" needs OpenCL ").Version(since).Words(", and the ", holder, " has ").Version(version)
	}
	refuse(call, cl.InvalidValue, &reason)
	return true
}

// isOfOpenCL10 tells the core's queries from those of extensions, given that a query is not of a later version. It
// only saves a search of offers.
func isOfOpenCL10(query uint32) bool {
	return query <= cl.PlatformExtensions || query >= cl.DeviceType && query <= cl.DevicePlatform || query >= cl.ContextReferenceCount && query <= cl.ProfilingEnd
}

// subjectLacksAll reports whether the platform or device of a query is shown without any of the extensions.
func (m *imitator) subjectLacksAll(call *builtin.Call, extensions string) bool {
	if slot := cl.Slot(call.Slot); slot != cl.GetPlatformInfo && slot != cl.GetDeviceInfo {
		return false
	}
	subject := m.subject(call)
	return subject != nil && lacksAll(extensions, func(extension string) bool { return !subject.Has(extension) })
}

// refusesFeature fails a call whose arguments ask for an optional feature that the device lacks.
func (m *imitator) refusesFeature(call *builtin.Call) bool {
	const fineGrain, fineGrainCapability, atomics, atomicsCapability = 1 << 10, 1 << 1, 1 << 11, 1 << 3
	var feature string
	status := cl.InvalidQueueProperties
	switch model, list := m.model, cl.PropertyList(call.Args[2]); cl.Slot(call.Slot) {
	case cl.CreateCommandQueue:
		if model.LacksBits(cl.DeviceQueueProperties, call.Args[2]&cl.QueueOutOfOrder) {
			feature = "out-of-order queues"
		}
	case cl.CreateCommandQueueWithProperties:
		if list.WantsDeviceQueue() && model.Denies(cl.DeviceEnqueueCapabilities) {
			feature = "device-side queues"
		} else if !list.WantsDeviceQueue() && list.HasQueueBit(cl.QueueOutOfOrder) && model.LacksBits(cl.DeviceQueueProperties, cl.QueueOutOfOrder) {
			feature = "out-of-order queues"
		}
	case cl.SVMAlloc:
		if status = cl.InvalidValue; call.Args[1]&fineGrain != 0 && model.LacksBits(cl.DeviceSVMCapabilities, fineGrainCapability) {
			feature = "fine-grained SVM"
		} else if call.Args[1]&atomics != 0 && model.LacksBits(cl.DeviceSVMCapabilities, atomicsCapability) {
			feature = "SVM atomics"
		}
	}
	if feature != "" {
		reason := m.board.Begin()
		refuse(call, status, reason.Words(call.Function().Name(), " asks for ", feature, ", which the device lacks"))
	}
	return feature != ""
}

// lookUp hides the functions of absent extensions. Both look-up functions take the name last.
func (m *imitator) lookUp(call *builtin.Call) {
	if m.next.Forward(call); call.Value == 0 {
		return
	}
	name := native.StringAt(uintptr(call.Args[call.Function().ParamCount-1]), math.MaxInt)
	reason := m.board.Begin()
	switch extensions, vendor := extensionsOfFunction(name), vendorOf(name); {
	case lacksAll(extensions, m.model.Lacks):
		reason.Words(name, " is not found, since the device lacks ", firstOf(extensions))
	case extensions == "" && isVendor(vendor) && m.model.LacksVendor(vendor):
		reason.Words(name, " is not found, since the device has no extension of ", vendor)
	default:
		return
	}
	refuse(call, cl.Success, &reason)
}

// isVendor excludes the endings of core functions, and the suffixes of the loaders' own extensions.
func isVendor(suffix string) bool {
	return len(suffix) >= 2 && suffix != "IL" && suffix != "KHR" && suffix != "OCLICD"
}
