package translate

import (
	"cmp"

	"clmux/icd"
	"clmux/internal/cl"
	"clmux/internal/native"
)

// A refusal is a failure of a valid call that a newer driver could serve. The methods here mark one, and put it in words.

// refusal is the mark that a refused call carries. The zero value means that the call was not refused.
type refusal struct {
	missing feature
	// byDevice is true if the device lacks the feature, whatever its platform has.
	byDevice bool
}

// feature is what a call needs of the driver.
type feature uint8

const (
	wholeFunction feature = 1 + iota
	deviceQueues
	queuePriorities
	queueThrottles
	memoryProperties
	newerImageTypes
	imagesFromBuffers
	levelsOrSamples
	samplerLevels
	newerGLTargets
	subGroupCounts
	clonesAfterLookUp
	clonesOfUnknownKernels
	clonesOfReleasedArguments
	clonesOfRefusedSettings
)

func (f feature) requirement(function *cl.Function) string {
	switch f {
	case deviceQueues:
		return "OpenCL 2.x or __opencl_c_device_enqueue for a device-side queue"
	case queuePriorities:
		return "cl_khr_priority_hints for a priority"
	case queueThrottles:
		return "cl_khr_throttle_hints for a throttle"
	case memoryProperties:
		return "OpenCL 3.0 for any property"
	case newerImageTypes:
		return "OpenCL 1.2 for a 1D image or an image array"
	case imagesFromBuffers:
		return "OpenCL 2.0 or cl_khr_image2d_from_buffer for a 2D image from a buffer"
	case levelsOrSamples:
		return "cl_khr_mipmap_image for mip levels, or cl_khr_gl_msaa_sharing for samples"
	case samplerLevels:
		return "OpenCL 2.0 and cl_khr_mipmap_image for mip filters and levels of detail"
	case newerGLTargets:
		return "OpenCL 1.2 for this texture target"
	case subGroupCounts:
		return "OpenCL 2.1 for this query"
	case clonesAfterLookUp:
		return "OpenCL 2.1 once the program has looked up an extension function that may change an argument"
	case clonesOfUnknownKernels:
		return "OpenCL 2.1 for a kernel whose arguments clmux has not recorded"
	case clonesOfReleasedArguments:
		return "OpenCL 2.1 for a kernel with an argument that may be a released device-side queue or extension's object"
	case clonesOfRefusedSettings:
		return "OpenCL 2.1 for a kernel with an argument or execution information that the driver will not set again"
	default:
		return function.Requirement()
	}
}

// refuse marks the call as one that only the driver's own function could serve, and returns status.
func (c *Call) refuse(status cl.Status) cl.Status { return c.refuseFor(wholeFunction, status) }

// refuseFor is refuse for a call that needs one feature of its function.
func (c *Call) refuseFor(missing feature, status cl.Status) cl.Status {
	c.scratch().refusal = refusal{missing: missing}
	return status
}

// refuseForDevice is refuseFor where the device lacks the feature.
func (c *Call) refuseForDevice(missing feature, status cl.Status) cl.Status {
	c.scratch().refusal = refusal{missing: missing, byDevice: true}
	return status
}

// ClearRefusal must be called before a call is served, if IsRefused is to be asked afterwards.
func (c *Call) ClearRefusal() { c.scratch().refusal = refusal{} }

// IsRefused reports whether the call failed for something that the driver lacks.
func (c *Call) IsRefused() bool { return c.Status != cl.Success && c.scratch().refusal.missing != 0 }

// RefuseUntranslated fails a call of a function that the driver lacks, while translation is off.
func (c *Call) RefuseUntranslated() { c.Status = c.refuse(cl.InvalidOperation) }

// CheckArguments is icd.CheckArguments, and marks a call that fails it as refused.
func (c *Call) CheckArguments() cl.Status {
	switch status := icd.CheckArguments(cl.Slot(c.Slot), &c.Args); status {
	case cl.Success:
		return status
	case cl.InvalidQueueProperties:
		return c.refuseFor(deviceQueues, status)
	default:
		return c.refuseFor(levelsOrSamples, status)
	}
}

// unserved refuses a call that no translation serves, with the error that agrees with the answers to queries.
func (t *Translator) unserved(call *Call) cl.Status {
	if program := t.subjectOf(call); cl.Slot(call.Slot) == cl.CompileProgram && program.everyDevice(lacksCompiler) {
		return call.refuse(cl.CompilerNotAvailable)
	}
	return call.refuse(cmp.Or(cl.Functions[call.Slot].Refusal, cl.InvalidOperation))
}

// longestName bounds a platform's or device's name in an explanation, which then fits in explanationSize.
const longestName, explanationSize = 128, 512

// Explain passes use one line on why a call was refused, which use must not keep. The line may hold the driver's
// text, unescaped. It is not inlined, so that other calls do not pay for its frame.
//
//go:noinline
func (t *Translator) Explain(call *Call, translates bool, use func(text []byte)) {
	var memory native.Scratch
	defer memory.Release()
	block, ok := memory.Take(explanationSize)
	if !ok {
		return
	}
	slot, refused := cl.Slot(call.Slot), call.scratch().refusal
	function := &cl.Functions[slot]
	text := appendAll(block.Bytes()[:0], function.Name(), " needs ", refused.missing.requirement(function), "; ")
	if refused.byDevice {
		text = t.appendDevice(text, call)
	} else {
		text = t.appendPlatform(text, call)
	}
	if !translates && refused.missing == wholeFunction && chooseStrategy(t.vendor, call.subject(), slot, false) != noStrategy {
		text = append(text, "; translation is off"...)
	}
	use(text)
}

// appendPlatform names the oldest of the vendor's platforms, because an object does not say which one it belongs to.
func (t *Translator) appendPlatform(text []byte, call *Call) []byte {
	slot, version := cl.Slot(call.Slot), t.version()
	for _, platform := range t.vendor.Platforms {
		if platform.Version != version {
			continue
		}
		text = appendVersion(appendName(text, cmp.Or(platform.Name, "the platform")), version)
		// Say so where the version alone does not show it.
		function := &cl.Functions[slot]
		if (function.Since <= version || function.Extension && call.scratch().refusal.missing == wholeFunction) && !t.vendor.HasFor(call.subject(), slot) {
			text = append(text, ", but lacks the function"...)
		}
		return text
	}
	return append(text, "the object's driver lacks it"...)
}

func (t *Translator) appendDevice(text []byte, call *Call) []byte {
	subject := t.subjectOf(call)
	device := subject.forObject(cl.GetDeviceInfo, subject.deviceAt(0))
	text = append(text, "the device"...)
	device.withText(cl.DeviceName, func(name string) { text = appendName(append(text, ' '), name) })
	return appendVersion(text, device.versionIn(cl.DeviceVersion, "OpenCL "))
}

func appendName(text []byte, name string) []byte {
	return append(text, name[:min(len(name), longestName)]...)
}

func appendVersion(text []byte, version cl.Version) []byte {
	return version.Append(append(text, " has OpenCL "...))
}

func appendAll(text []byte, parts ...string) []byte {
	for _, part := range parts {
		text = append(text, part...)
	}
	return text
}
