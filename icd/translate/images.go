package translate

import (
	"clmux/internal/cl"
	"clmux/internal/native"
)

func (t *Translator) image(call *Call) cl.Status {
	return t.createImage(call, call.Args[0], call.Args[1], call.Args[2], call.Args[3], call.Args[4])
}

// createImage does the work of clCreateImage with whatever the driver has.
func (t *Translator) createImage(call *Call, context, flags, format, descriptor, host uint64) cl.Status {
	d := native.At[cl.ImageDescriptor](uintptr(descriptor))
	isPlain := !d.HasLevelsOrSamples()
	switch {
	case !isPlain && t.vendor.ChecksArguments(cl.CreateImage):
		return call.refuseFor(levelsOrSamples, cl.InvalidImageDescriptor)
	case t.vendor.HasFor(context, cl.CreateImage):
		return t.createResult(call, cl.CreateImage, context, flags, format, descriptor, host)
	case t.vendor.HasFor(context, cl.CreateImageWithProperties):
		return t.createResult(call, cl.CreateImageWithProperties, context, 0, flags, format, descriptor, host)
	case format == 0:
		return cl.InvalidImageFormatDescriptor
	case d == nil:
		return cl.InvalidImageDescriptor
	case !isPlain:
		return call.refuseFor(levelsOrSamples, cl.InvalidImageDescriptor)
	case d.Type > memObjectImage3D && d.Type <= memObjectLastImage:
		return call.refuseFor(newerImageTypes, cl.InvalidImageDescriptor)
	case d.Type == memObjectImage2D && d.MemObject != 0:
		return call.refuseFor(imagesFromBuffers, cl.InvalidOperation)
	case d.MemObject != 0 || host == 0 && (d.RowPitch != 0 || d.SlicePitch != 0):
		return cl.InvalidImageDescriptor
	case d.Type == memObjectImage2D:
		return t.createResult(call, cl.CreateImage2D, context, flags, format, uint64(d.Width), uint64(d.Height), uint64(d.RowPitch), host)
	case d.Type == memObjectImage3D:
		return t.createResult(call, cl.CreateImage3D, context, flags, format,
			uint64(d.Width), uint64(d.Height), uint64(d.Depth), uint64(d.RowPitch), uint64(d.SlicePitch), host)
	default:
		return cl.InvalidImageDescriptor
	}
}

func (t *Translator) image2DFromDescriptor(call *Call) cl.Status {
	args := &call.Args
	return t.imageFromDescriptor(call, args[6], cl.ImageDescriptor{
		Type: memObjectImage2D, Width: uintptr(args[3]), Height: uintptr(args[4]), Depth: 1, RowPitch: uintptr(args[5]),
	})
}

func (t *Translator) image3DFromDescriptor(call *Call) cl.Status {
	args := &call.Args
	// clCreateImage accepts a depth of 1, but clCreateImage3D must not.
	if args[5] <= 1 {
		return cl.InvalidImageSize
	}
	return t.imageFromDescriptor(call, args[8], cl.ImageDescriptor{
		Type: memObjectImage3D, Width: uintptr(args[3]), Height: uintptr(args[4]), Depth: uintptr(args[5]),
		RowPitch: uintptr(args[6]), SlicePitch: uintptr(args[7]),
	})
}

// imageFromDescriptor serves clCreateImage2D and clCreateImage3D, whose first three arguments match clCreateImage's.
func (t *Translator) imageFromDescriptor(call *Call, host uint64, descriptor cl.ImageDescriptor) cl.Status {
	if descriptor.Width == 0 || descriptor.Height == 0 {
		return cl.InvalidImageSize
	}
	stored := &call.scratch().image
	*stored = descriptor
	status := t.createImage(call, call.Args[0], call.Args[1], call.Args[2], address(stored), host)
	return mapError(status, cl.InvalidImageDescriptor, cl.InvalidImageSize)
}

func is2DTarget(target uint64) bool {
	return target == glTexture2D || target == glTextureRectangle || target >= glFirstCubeFace && target <= glLastCubeFace
}

func (t *Translator) glTexture(call *Call) cl.Status {
	switch target := call.Args[2]; {
	case target == glTexture3D:
		return t.createResult(call, cl.CreateFromGLTexture3D, call.Args[:5]...)
	case is2DTarget(target):
		return t.createResult(call, cl.CreateFromGLTexture2D, call.Args[:5]...)
	case target == glTexture1D || target == glTexture1DArray || target == glTexture2DArray || target == glTextureBuffer:
		return call.refuseFor(newerGLTargets, cl.InvalidValue)
	default:
		return cl.InvalidValue
	}
}

func (t *Translator) glTexture2D(call *Call) cl.Status {
	if !is2DTarget(call.Args[2]) {
		return cl.InvalidValue
	}
	return t.createResult(call, cl.CreateFromGLTexture, call.Args[:5]...)
}

func (t *Translator) glTexture3D(call *Call) cl.Status {
	if call.Args[2] != glTexture3D {
		return cl.InvalidValue
	}
	return t.createResult(call, cl.CreateFromGLTexture, call.Args[:5]...)
}
