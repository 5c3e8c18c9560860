package imitate

import (
	"clmux/icd"
	"clmux/internal/cl"
	"clmux/internal/native"
	"clmux/loader/builtin"
)

// OpenCL 3.0 prescribes what each call gives on a device that lacks an optional feature.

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

// refusesFeature fails a call whose arguments ask for an optional feature that the device lacks.
func (m *imitator) refusesFeature(call *builtin.Call) bool {
	feature, status := m.missingQueueFeature(call), cl.InvalidQueueProperties
	if feature == "" {
		feature, status = m.missingSVMFeature(call), cl.InvalidOperation
	}
	if feature == "" {
		feature, status = m.missingFlag(call), cl.InvalidValue
	}
	if feature == "" {
		return false
	}
	reason := m.board.Begin()
	refuse(call, status, reason.Words(call.Function().Name(), " asks for ", feature, ", which the device lacks"))
	return true
}

func (m *imitator) missingQueueFeature(call *builtin.Call) string {
	isOutOfOrder := false
	switch properties := call.Args[2]; cl.Slot(call.Slot) {
	case cl.CreateCommandQueue:
		isOutOfOrder = properties&^cl.QueueProfiling == cl.QueueOutOfOrder
	case cl.CreateCommandQueueWithProperties:
		list := cl.PropertyList(properties)
		if list.WantsDeviceQueue() && m.model.Denies(cl.DeviceEnqueueCapabilities) {
			return "a device-side queue"
		}
		isOutOfOrder = !list.WantsDeviceQueue() && list.HasQueueBit(cl.QueueOutOfOrder)
	}
	if isOutOfOrder && m.model.LacksBits(cl.DeviceQueueProperties, cl.QueueOutOfOrder) {
		return "an out-of-order queue"
	}
	return ""
}

func (m *imitator) missingSVMFeature(call *builtin.Call) string {
	const (
		fineGrainFlag, atomicsFlag                = 1 << 10, 1 << 11
		fineGrainBuffer, fineGrainSystem, atomics = 1 << 1, 1 << 2, 1 << 3
		pointersInfo, systemInfo                  = 0x11B6, 0x11B7
	)
	lacks := func(capability uint64) bool { return m.model.LacksBits(cl.DeviceSVMCapabilities, capability) }
	switch slot, second := cl.Slot(call.Slot), call.Args[1]; {
	case slot == cl.SVMAlloc && second&fineGrainFlag != 0 && lacks(fineGrainBuffer):
		return "fine-grained SVM"
	case slot == cl.SVMAlloc && second&atomicsFlag != 0 && lacks(atomics):
		return "SVM atomics"
	case slot != cl.SetKernelExecInfo:
	case (second == pointersInfo || second == systemInfo) && m.model.Denies(cl.DeviceSVMCapabilities):
		return "shared virtual memory"
	case second == systemInfo && call.Args[2] == 4 && call.Args[3] != 0 && *native.At[uint32](uintptr(call.Args[3])) != 0 && lacks(fineGrainSystem):
		return "fine-grained system SVM"
	}
	return ""
}

// missingFlag names a flag of OpenCL 1.2 that a call gives an older device.
func (m *imitator) missingFlag(call *builtin.Call) string {
	const hostAccess, invalidateRegion = 1<<7 | 1<<8 | 1<<9, 1 << 2
	switch slot := cl.Slot(call.Slot); {
	case !m.model.IsBefore(cl.Version12):
	case (slot == cl.CreateBuffer || slot == cl.CreateSubBuffer || slot == cl.CreateImage2D || slot == cl.CreateImage3D) && call.Args[1]&hostAccess != 0:
		return "a CL_MEM_HOST_ flag of OpenCL 1.2"
	case (slot == cl.EnqueueMapBuffer || slot == cl.EnqueueMapImage) && call.Args[3]&invalidateRegion != 0:
		return "CL_MAP_WRITE_INVALIDATE_REGION of OpenCL 1.2"
	}
	return ""
}

// answerWithoutFeature serves the queries whose answers follow from a missing feature.
func (m *imitator) answerWithoutFeature(call *builtin.Call) {
	const defaultQueue = 0x1095
	var null [native.WordSize]byte
	switch slot := cl.Slot(call.Slot); {
	case slot == cl.GetPipeInfo && m.model.Denies(cl.DevicePipeSupport):
		call.Status = cl.InvalidMemObject
	case slot == cl.GetCommandQueueInfo && call.Args[1] == defaultQueue && call.Args[0] != 0 && m.model.Denies(cl.DeviceEnqueueCapabilities):
		call.Status = icd.Reply(null[:], call.Args[2], call.Args[3], call.Args[4])
	default:
		m.next.Forward(call)
	}
}
