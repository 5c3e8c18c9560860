package translate

import (
	"structs"

	"clmux/internal/cl"
	"clmux/internal/native"
)

// imageDescriptor is cl_image_desc.
type imageDescriptor struct {
	_                               structs.HostLayout
	kind                            uint32
	width, height, depth, arraySize uintptr
	rowPitch, slicePitch            uintptr
	mipLevels, samples              uint32
	memObject                       uintptr
}

func (t *Translator) image(call *Call) cl.Status {
	return t.createImage(call, call.Args[0], call.Args[1], call.Args[2], call.Args[3], call.Args[4])
}

// createImage does the work of clCreateImage with whatever the driver has.
func (t *Translator) createImage(call *Call, context, flags, format, descriptor, host uint64) cl.Status {
	d := native.At[imageDescriptor](uintptr(descriptor))
	isPlain := d == nil || d.mipLevels == 0 && d.samples == 0
	switch {
	case !isPlain && t.vendor.IsScreened(cl.CreateImage):
		return cl.InvalidImageDescriptor
	case t.vendor.Has(cl.CreateImage):
		return t.produce(call, cl.CreateImage, context, flags, format, descriptor, host)
	case t.vendor.Has(cl.CreateImageWithProperties):
		return t.produce(call, cl.CreateImageWithProperties, context, 0, flags, format, descriptor, host)
	case format == 0:
		return cl.InvalidImageFormatDescriptor
	case d == nil || !isPlain:
		return cl.InvalidImageDescriptor
	case d.kind == memObjectImage2D && d.memObject != 0:
		return cl.InvalidOperation
	case d.memObject != 0 || host == 0 && (d.rowPitch != 0 || d.slicePitch != 0):
		return cl.InvalidImageDescriptor
	case d.kind == memObjectImage2D:
		return t.produce(call, cl.CreateImage2D, context, flags, format, uint64(d.width), uint64(d.height), uint64(d.rowPitch), host)
	case d.kind == memObjectImage3D:
		return t.produce(call, cl.CreateImage3D, context, flags, format,
			uint64(d.width), uint64(d.height), uint64(d.depth), uint64(d.rowPitch), uint64(d.slicePitch), host)
	default:
		return cl.InvalidImageDescriptor
	}
}

func (t *Translator) image2DFromDescriptor(call *Call) cl.Status {
	args := &call.Args
	return t.describedImage(call, args[6], imageDescriptor{
		kind: memObjectImage2D, width: uintptr(args[3]), height: uintptr(args[4]), depth: 1, rowPitch: uintptr(args[5]),
	})
}

func (t *Translator) image3DFromDescriptor(call *Call) cl.Status {
	args := &call.Args
	// Only the newer function takes a depth of 1.
	if args[5] <= 1 {
		return cl.InvalidImageSize
	}
	return t.describedImage(call, args[8], imageDescriptor{
		kind: memObjectImage3D, width: uintptr(args[3]), height: uintptr(args[4]), depth: uintptr(args[5]),
		rowPitch: uintptr(args[6]), slicePitch: uintptr(args[7]),
	})
}

// describedImage serves the older functions, whose first three arguments are those of clCreateImage.
func (t *Translator) describedImage(call *Call, host uint64, descriptor imageDescriptor) cl.Status {
	if descriptor.width == 0 || descriptor.height == 0 {
		return cl.InvalidImageSize
	}
	room := &call.scratch().image
	*room = descriptor
	status := t.createImage(call, call.Args[0], call.Args[1], call.Args[2], address(room), host)
	return renamed(status, cl.InvalidImageDescriptor, cl.InvalidImageSize)
}

func (t *Translator) glTexture(call *Call) cl.Status {
	switch target := call.Args[2]; {
	case target == glTexture3D:
		return t.produce(call, cl.CreateFromGLTexture3D, call.Args[:5]...)
	case target == glTexture2D || target == glTextureRectangle || target >= glFirstCubeFace && target <= glLastCubeFace:
		return t.produce(call, cl.CreateFromGLTexture2D, call.Args[:5]...)
	default:
		return cl.InvalidValue
	}
}
