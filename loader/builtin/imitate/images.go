package imitate

import (
	"slices"
	"unsafe"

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

// format is a cl_image_format.
type format struct{ order, _ uint32 }

const depthImages = "cl_khr_depth_images"

// imageOf returns the image that a call asks for. Either part is zero if the call has NULL for it.
func imageOf(call *builtin.Call) (image cl.ImageDescriptor, pixels format) {
	args := call.Args[2:]
	switch cl.Slot(call.Slot) {
	case cl.CreateImage2D:
		image = cl.ImageDescriptor{Type: image2D, Width: uintptr(args[1]), Height: uintptr(args[2])}
	case cl.CreateImage3D:
		image = cl.ImageDescriptor{Type: image3D, Width: uintptr(args[1]), Height: uintptr(args[2]), Depth: uintptr(args[3])}
	case cl.CreateImageWithProperties:
		args = args[1:]
	}
	if image.Type == 0 && args[1] != 0 {
		image = *native.At[cl.ImageDescriptor](uintptr(args[1]))
	}
	if args[0] != 0 {
		pixels = *native.At[format](uintptr(args[0]))
	}
	return image, pixels
}

// lacksOutside2x reports whether the device lacks an extension whose feature OpenCL 2.x requires.
func (m *imitator) lacksOutside2x(extension string) bool {
	return m.model.Lacks(extension) && (m.model.IsBefore(cl.Version20) || !m.model.IsBefore(cl.Version30))
}

func (m *imitator) lacksFormat(pixels format) bool {
	const depthOrder = 0x10BD
	return pixels.order == depthOrder && m.lacksOutside2x(depthImages)
}

func (m *imitator) createImage(call *builtin.Call) {
	image, pixels := imageOf(call)
	if m.lacksFormat(pixels) {
		reason := m.board.Begin()
		refuse(call, cl.ImageFormatNotSupported, reason.Words("a depth image needs ", depthImages, ", which the device lacks"))
		return
	}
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
	if call.Status == cl.Success && image.Type == image2D && image.MemObject != 0 {
		m.checkPitch(call)
	}
}

// checkPitch takes back a 2D image of a buffer whose rows are not aligned as the device needs.
func (m *imitator) checkPitch(call *builtin.Call) {
	pixels, _ := m.model.Number(cl.DeviceImagePitchAlignment)
	pitch, alignment := m.next.Number(cl.GetImageInfo, call.Value, cl.ImageRowPitch), pixels*m.next.Number(cl.GetImageInfo, call.Value, cl.ImageElementSize)
	if alignment == 0 || pitch%alignment == 0 {
		return
	}
	m.release(uintptr(call.Value))
	m.next.Call(cl.ReleaseMemObject, call.Value)
	reason := m.board.Begin()
	reason.Words("a 2D image of a buffer has rows of ").Number(pitch).Words(" bytes, and the device needs a multiple of ").Number(alignment)
	refuse(call, cl.InvalidImageFormatDescriptor, &reason)
}

func (m *imitator) refusesImageOfBuffer(call *builtin.Call, image *cl.ImageDescriptor) bool {
	const extension = "cl_khr_image2d_from_buffer"
	if image.Type != image2D || image.MemObject == 0 || !m.lacksOutside2x(extension) ||
		m.next.Number(cl.GetMemObjectInfo, uint64(image.MemObject), cl.MemType) != cl.MemObjectBuffer {
		return false
	}
	status, reason := cl.InvalidOperation, m.board.Begin()
	if m.model.IsBefore(cl.Version20) {
		status = cl.InvalidImageDescriptor
	}
	refuse(call, status, reason.Words("a 2D image of a buffer needs ", extension, ", which the device lacks"))
	return true
}

// listImageFormats leaves out the formats and the uses that the device lacks.
func (m *imitator) listImageFormats(call *builtin.Call) {
	const writeOnly, kernelReadsAndWrites = 1 << 1, 1 << 12
	context, flags, imageType := call.Args[0], call.Args[1], call.Args[2]
	capacity, list, countOut := uint32(call.Args[3]), uintptr(call.Args[4]), uintptr(call.Args[5])
	lacksUse := m.model.Denies(cl.DeviceImageSupport) || flags&kernelReadsAndWrites != 0 && m.model.Denies(cl.DeviceMaxReadWriteImageArgs) ||
		imageType == image3D && flags&(writeOnly|kernelReadsAndWrites) != 0 && m.lacksOutside2x("cl_khr_3d_image_writes")
	var forCount, forFormats native.Scratch
	defer forCount.Release()
	defer forFormats.Release()
	total, ok := forCount.Take(4)
	if !ok || list != 0 && capacity == 0 || m.next.Call(cl.GetSupportedImageFormats, context, flags, imageType, 0, 0, uint64(total.Address)) != cl.Success {
		m.next.Forward(call)
		return
	}
	count, kept := *native.At[uint32](total.Address), uint32(0)
	if call.Status = cl.Success; count > 0 && !lacksUse {
		all, ok := forFormats.Take(int(count) * int(unsafe.Sizeof(format{})))
		if call.Status = cl.OutOfHostMemory; ok {
			call.Status = m.next.Call(cl.GetSupportedImageFormats, context, flags, imageType, uint64(count), uint64(all.Address), 0)
		}
		if call.Status != cl.Success {
			return
		}
		formats := slices.DeleteFunc(native.ValuesIn[format](all.Bytes()), m.lacksFormat)
		if kept = uint32(len(formats)); list != 0 {
			copy(native.SliceAt[format](list, int(min(capacity, kept))), formats)
		}
	}
	if m.model.Denies(cl.DeviceImageSupport) {
		reason := m.board.Begin()
		reason.Words("no image format is listed, since the device lacks support for images").Give()
	}
	if countOut != 0 {
		*native.At[uint32](countOut) = kept
	}
}
