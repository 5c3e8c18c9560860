//go:build linux

package translate_test

import (
	"structs"
	"testing"

	"github.com/stretchr/testify/assert"

	"clmux/internal/cl"
	"clmux/tests/inprocess"
)

// descriptor is cl_image_desc.
type descriptor struct {
	_                                                     structs.HostLayout
	kind                                                  uint32
	width, height, depth, arraySize, rowPitch, slicePitch uintptr
	mipLevels, samples                                    uint32
	buffer                                                uintptr
}

const (
	buffer, image2D, image3D, image1D = 0x10F0, 0x10F1, 0x10F2, 0x10F4
	// Nothing dereferences these.
	flags, format, host = 4, 0x10, 0x30
)

func TestADescriptorBecomesSizes(t *testing.T) {
	f := newFixture(t, ofVersion("1.1"))
	sizes := descriptor{kind: image2D, width: 2, height: 3, depth: 4, rowPitch: 8, slicePitch: 24}
	assert.Equal(t, args{f.object, flags, format, 2, 3, 8, host}, f.create(cl.CreateImage, cl.CreateImage2D, f.object, flags, format, inprocess.Copy(t, sizes), host))
	sizes.kind = image3D
	assert.Equal(t, args{f.object, flags, format, 2, 3, 4, 8, 24, host}, f.create(cl.CreateImage, cl.CreateImage3D, f.object, flags, format, inprocess.Copy(t, sizes), host))

	for _, bad := range []descriptor{{kind: image1D}, {kind: image2D, mipLevels: 1}, {kind: image2D, samples: 1}, {kind: image2D, rowPitch: 8}, {kind: image3D, buffer: 1}} {
		f.refuses(cl.InvalidImageDescriptor, cl.CreateImage, f.object, flags, format, inprocess.Copy(t, bad), 0)
	}
	f.refuses(cl.InvalidImageDescriptor, cl.CreateImage, f.object, flags, format, 0, 0)
	f.refuses(cl.InvalidOperation, cl.CreateImage, f.object, flags, format, inprocess.Copy(t, descriptor{kind: image2D, buffer: 1}), 0)
	f.refuses(cl.InvalidImageFormatDescriptor, cl.CreateImage, f.object, flags, 0, inprocess.Copy(t, sizes), host)
}

func TestSizesBecomeADescriptor(t *testing.T) {
	f := newFixture(t, ofVersion("3.0", cl.CreateImage2D, cl.CreateImage3D))
	got := f.create(cl.CreateImage2D, cl.CreateImage, f.object, flags, format, 2, 3, 8, host)
	assert.Equal(t, args{f.object, flags, format, got[3], host}, got)
	assert.Equal(t, descriptor{kind: image2D, width: 2, height: 3, depth: 1, rowPitch: 8}, inprocess.Read[descriptor](got[3], 1)[0])
	got = f.create(cl.CreateImage3D, cl.CreateImage, f.object, flags, format, 2, 3, 4, 8, 24, host)
	assert.Equal(t, args{f.object, flags, format, got[3], host}, got)
	assert.Equal(t, descriptor{kind: image3D, width: 2, height: 3, depth: 4, rowPitch: 8, slicePitch: 24}, inprocess.Read[descriptor](got[3], 1)[0])

	f.refuses(cl.InvalidImageSize, cl.CreateImage2D, f.object, flags, format, 2, 0)
	f.refuses(cl.InvalidImageSize, cl.CreateImage3D, f.object, flags, format, 2, 3, 1)
	f.fail(cl.CreateImage, cl.InvalidImageDescriptor)
	call, _ := f.run(cl.CreateImage2D, f.object, flags, format, 2, 3)
	assert.Equal(t, cl.InvalidImageSize, call.Status, "the older function has no other error for it")
}

func TestATexturesTargetChoosesTheOlderFunction(t *testing.T) {
	f := newFixture(t, ofVersion("1.1"))
	for target, older := range map[uint64]cl.Slot{
		0x0DE1: cl.CreateFromGLTexture2D, 0x84F5: cl.CreateFromGLTexture2D, 0x8515: cl.CreateFromGLTexture2D, 0x851A: cl.CreateFromGLTexture2D,
		0x806F: cl.CreateFromGLTexture3D,
	} {
		assert.Equal(t, args{f.object, flags, target, 1, 9}, f.create(cl.CreateFromGLTexture, older, f.object, flags, target, 1, 9))
	}
	for _, target := range []uint64{0x0DE0, 0x8514, 0x851B} {
		f.refuses(cl.InvalidValue, cl.CreateFromGLTexture, f.object, flags, target, 1, 9)
	}
}
