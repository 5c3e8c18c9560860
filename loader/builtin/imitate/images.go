package imitate

import (
	"clmux/internal/cl"
	"clmux/internal/native"
	"clmux/loader/builtin"
)

// The image types of cl_mem_object_type.
const (
	image2D = cl.MemObjectBuffer + 1 + iota
	image3D
	image2DArray
	image1D
	image1DArray
	image1DBuffer
)

// imageOf returns the image that a call asks for. It has no type if the call has no descriptor.
func imageOf(call *builtin.Call) cl.ImageDescriptor {
	args, descriptor := &call.Args, call.Args[3]
	switch cl.Slot(call.Slot) {
	case cl.CreateImage2D:
		return cl.ImageDescriptor{Type: image2D, Width: uintptr(args[3]), Height: uintptr(args[4])}
	case cl.CreateImage3D:
		return cl.ImageDescriptor{Type: image3D, Width: uintptr(args[3]), Height: uintptr(args[4]), Depth: uintptr(args[5])}
	case cl.CreateImageWithProperties:
		descriptor = args[4]
	}
	if descriptor == 0 {
		return cl.ImageDescriptor{}
	}
	return *native.At[cl.ImageDescriptor](uintptr(descriptor))
}

func (m *imitator) createImage(call *builtin.Call) {
	image := imageOf(call)
	exceeds := func(what string, size uintptr, query uint32) bool {
		limit, isGiven := m.model.Number(query)
		if !isGiven || uint64(size) <= limit {
			return false
		}
		reason := m.board.Begin()
		refuse(call, cl.InvalidImageSize, reason.Words("an image has ", what, " of ").Excess(uint64(size), limit, ""))
		return true
	}
	isRefused := false
	switch image.Type {
	case image3D:
		isRefused = exceeds("a width", image.Width, cl.DeviceImage3DMaxWidth) || exceeds("a height", image.Height, cl.DeviceImage3DMaxHeight) ||
			exceeds("a depth", image.Depth, cl.DeviceImage3DMaxDepth)
	case image1DBuffer:
		isRefused = exceeds("a width", image.Width, cl.DeviceImageMaxBufferSize)
	case image1D, image1DArray, image2D, image2DArray:
		isRefused = exceeds("a width", image.Width, cl.DeviceImage2DMaxWidth) ||
			(image.Type == image2D || image.Type == image2DArray) && exceeds("a height", image.Height, cl.DeviceImage2DMaxHeight) ||
			(image.Type == image1DArray || image.Type == image2DArray) && exceeds("an array size", image.ArraySize, cl.DeviceImageMaxArraySize)
	}
	if !isRefused && !m.refusesImageOfBuffer(call, &image) {
		m.createSized(call, uint64(image.MemObject))
	}
}

// refusesImageOfBuffer fails a 2D image of a buffer, which OpenCL 2.x requires and the other versions leave to an extension.
func (m *imitator) refusesImageOfBuffer(call *builtin.Call, image *cl.ImageDescriptor) bool {
	const extension = "cl_khr_image2d_from_buffer"
	isRequired := !m.model.IsBefore(cl.Version20) && m.model.IsBefore(cl.Version30)
	if image.Type != image2D || image.MemObject == 0 || isRequired || !m.model.Lacks(extension) ||
		m.number(cl.GetMemObjectInfo, uint64(image.MemObject), cl.MemType) != cl.MemObjectBuffer {
		return false
	}
	status, reason := cl.InvalidOperation, m.board.Begin()
	if m.model.IsBefore(cl.Version20) {
		status = cl.InvalidImageDescriptor
	}
	refuse(call, status, reason.Words("a 2D image of a buffer needs ", extension, ", which the device lacks"))
	return true
}

// listImageFormats lists none for a use that the device lacks.
func (m *imitator) listImageFormats(call *builtin.Call) {
	const kernelReadsAndWrites = 1 << 12
	m.next.Forward(call)
	lacksUse := m.model.Denies(cl.DeviceImageSupport) || call.Args[1]&kernelReadsAndWrites != 0 && m.model.Denies(cl.DeviceMaxReadWriteImageArgs)
	if count := uintptr(call.Args[5]); lacksUse && call.Status == cl.Success && count != 0 {
		*native.At[uint32](count) = 0
	}
}
