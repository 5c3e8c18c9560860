package translate

import (
	"clmux/internal/cl"
	"clmux/internal/native"
)

// The methods here give the results that OpenCL 3.0 prescribes for a device without an optional feature.

// lacks reports whether a device is older than a feature, and does not list its extension.
func (q *query) lacks(since cl.Version, extension string) bool {
	return q.predates(since) && !q.hasExtension(extension)
}

func lacksIL(device query) bool { return device.lacks(cl.Version21, "cl_khr_il_program") }

func lacksImagesFromBuffers(device query) bool {
	return device.lacks(cl.Version20, "cl_khr_image2d_from_buffer")
}

func lacksReadWriteImages(device query) bool {
	if limit, known := device.askNumber(deviceMaxReadWriteImages, 4); known {
		return limit == 0
	}
	return device.predates(cl.Version20)
}

// imageFormats serves clGetSupportedImageFormats. An older driver may reject CL_MEM_KERNEL_READ_AND_WRITE, or ignore
// it and list formats that its kernels cannot both read and write.
func (t *Translator) imageFormats(call *Call) cl.Status {
	flags, imageType, capacity, formats, countOut := call.Args[1], call.Args[2], call.Args[3], call.Args[4], call.Args[5]
	if imageType < memObjectImage2D || imageType > memObjectLastImage || capacity == 0 && formats != 0 {
		return t.forward(call)
	}
	if context := t.subjectOf(call); flags&memKernelReadAndWrite == 0 || !context.everyDevice(lacksReadWriteImages) {
		// The types after 3D came with OpenCL 1.2.
		if status := t.forward(call); !isRefusal(status) || imageType <= memObjectImage3D || t.version() >= cl.Version12 {
			return status
		}
	}
	storeCount(countOut, 0)
	return cl.Success
}

// explainImageFailure changes the error to CL_INVALID_OPERATION when no device supports 2D images from buffers. An
// OpenCL 1.2 driver reports that as an invalid descriptor.
func (t *Translator) explainImageFailure(call *Call, descriptor uint64) {
	d, context := native.At[cl.ImageDescriptor](uintptr(descriptor)), t.subjectOf(call)
	// The CL_INVALID_* codes are CL_INVALID_VALUE and below. The codes above it report resources and formats.
	isInvalid := call.Status <= cl.InvalidValue && call.Status != cl.InvalidOperation
	if d != nil && d.Type == memObjectImage2D && d.MemObject != 0 && isInvalid && context.everyDevice(lacksImagesFromBuffers) {
		call.Status = call.refuseForDevice(imagesFromBuffers, cl.InvalidOperation)
	}
}

// isPipe reports whether a call's first argument is a pipe.
func (t *Translator) isPipe(call *Call) bool {
	if !t.vendor.HasFor(call.Args[0], cl.CreatePipe) {
		return false
	}
	memoryType, status := t.number(call, cl.GetMemObjectInfo, call.Args[0], memType, 4)
	return status == cl.Success && memoryType == memObjectPipe
}

func (t *Translator) pipeInfo(call *Call) cl.Status {
	if t.isPipe(call) {
		return call.refuse(cl.InvalidOperation)
	}
	return cl.InvalidMemObject
}

// A platform offers an extension function if any of its devices has the extension. The next two methods correct the
// result for the devices that do not.

func (t *Translator) programFromIL(call *Call) cl.Status {
	status := t.throughEquivalent(call)
	if context := t.subjectOf(call); status == cl.InvalidValue && context.everyDevice(lacksIL) {
		return call.refuseForDevice(wholeFunction, cl.InvalidOperation)
	}
	return status
}

func (t *Translator) subGroupInfo(call *Call) cl.Status {
	status := t.throughEquivalent(call)
	if !isRefusal(status) {
		return status
	}
	kernel := t.subjectOf(call)
	kernel.itemSize = wordSize
	switch {
	case kernel.everyDevice(lacksSubGroups):
		return call.refuseForDevice(wholeFunction, cl.InvalidOperation)
	case call.Args[2] == kernelCompileSubGroups && kernel.everyDevice(lacksIL):
		kernel.zero()
		return call.Status
	case call.Args[2] >= kernelSizeForSubGroups && call.Args[2] <= kernelCompileSubGroups:
		return call.refuseFor(subGroupCounts, status)
	default:
		return status
	}
}

func lacksSubGroups(device query) bool {
	return device.lacks(cl.Version21, "cl_khr_subgroups") && !device.hasExtension("cl_intel_subgroups")
}
