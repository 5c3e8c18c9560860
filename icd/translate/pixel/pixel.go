// Package pixel converts a colour to the bytes of an image format, by the rules that OpenCL C prefers for
// write_image.
package pixel

import (
	"encoding/binary"
	"strings"
)

// MaxSize is the size of the largest pixel.
const MaxSize = 16

// Channel orders.
const (
	orderR = 0x10B0 + iota
	orderA
	orderRG
	orderRA
	orderRGB
	orderRGBA
	orderBGRA
	orderARGB
	orderIntensity
	orderLuminance
	orderRx
	orderRGx
	orderRGBx
	orderDepth
	_ // CL_DEPTH_STENCIL cannot be filled.
	orderSRGB
	orderSRGBx
	orderSRGBA
	orderSBGRA
	orderABGR
)

// Channel types.
const (
	snorm8 = 0x10D0 + iota
	snorm16
	unorm8
	unorm16
	unorm565
	unorm555
	unorm101010
	signed8
	signed16
	signed32
	unsigned8
	unsigned16
	unsigned32
	float16
	float32Bits
	_ // CL_UNORM_INT24 is only for CL_DEPTH_STENCIL.
	unorm1010102
	unorm10x6
	_
	_ // The raw types have pixels that are not whole bytes.
	_
	unorm2101010
	unsigned10x6
	unsigned12x4
	unsigned14x2
	unorm12x4
	unorm14x2
)

// Format is a cl_image_format.
type Format struct{ Order, Type uint32 }

// ColourSize returns the size of the fill_color of clEnqueueFillImage.
func (f Format) ColourSize() int {
	if f.Order == orderDepth {
		return 4
	}
	return 16
}

// Encode writes a pixel, followed by zeros. colour holds the bits of four floats or integers, in the order RGBA. It
// returns the size of the channels without any padding, or 0 if it does not know the format.
func (f Format) Encode(colour [4]uint32, out *[MaxSize]byte) (size int) {
	clear(out[:])
	if packed, size := f.pack(colour); size != 0 {
		binary.LittleEndian.PutUint32(out[:], packed)
		return size
	}
	isSRGB := f.Order >= orderSRGB && f.Order <= orderSBGRA
	if isSRGB && f.Type != unorm8 {
		return 0
	}
	for _, channel := range []byte(f.channels()) {
		component := colour[strings.IndexByte("RGBA", channel)]
		value, width := f.convert(component)
		if isSRGB && channel != 'A' {
			value = toSRGB(component)
		}
		for range width {
			out[size], size, value = byte(value), size+1, value>>8
		}
	}
	return size
}

// channels returns the components that a pixel stores, in the order of their addresses.
func (f Format) channels() string {
	switch f.Order {
	case orderR, orderRx, orderIntensity, orderLuminance, orderDepth:
		return "R"
	case orderA:
		return "A"
	case orderRG, orderRGx:
		return "RG"
	case orderRA:
		return "RA"
	case orderRGB, orderRGBx, orderSRGB, orderSRGBx:
		return "RGB"
	case orderRGBA, orderSRGBA:
		return "RGBA"
	case orderBGRA, orderSBGRA:
		return "BGRA"
	case orderARGB:
		return "ARGB"
	case orderABGR:
		return "ABGR"
	default:
		return ""
	}
}

// pack converts a colour to a format whose channels share one integer. For any other format the size is 0.
func (f Format) pack(colour [4]uint32) (packed uint32, size int) {
	r, g, b, a := colour[0], colour[1], colour[2], colour[3]
	switch isRGB := f.Order == orderRGB || f.Order == orderRGBx; {
	case f.Type == unorm565 && isRGB:
		return toUnorm(r, 5)<<11 | toUnorm(g, 6)<<5 | toUnorm(b, 5), 2
	case f.Type == unorm555 && isRGB:
		return toUnorm(r, 5)<<10 | toUnorm(g, 5)<<5 | toUnorm(b, 5), 2
	case f.Type == unorm101010 && isRGB:
		return toUnorm(r, 10)<<20 | toUnorm(g, 10)<<10 | toUnorm(b, 10), 4
	case f.Type == unorm1010102 && f.Order == orderRGBA:
		return toUnorm(r, 10)<<22 | toUnorm(g, 10)<<12 | toUnorm(b, 10)<<2 | toUnorm(a, 2), 4
	case f.Type == unorm2101010 && f.Order == orderABGR:
		return toUnorm(a, 2)<<30 | toUnorm(b, 10)<<20 | toUnorm(g, 10)<<10 | toUnorm(r, 10), 4
	default:
		return 0, 0
	}
}

// convert returns a channel's value and size. The size is 0 for a packed or unknown type.
func (f Format) convert(component uint32) (value uint32, size int) {
	switch f.Type {
	case snorm8:
		return toSnorm(component, 8), 1
	case snorm16:
		return toSnorm(component, 16), 2
	case unorm8:
		return toUnorm(component, 8), 1
	case unorm10x6:
		return toUnorm(component, 10) << 6, 2
	case unorm12x4:
		return toUnorm(component, 12) << 4, 2
	case unorm14x2:
		return toUnorm(component, 14) << 2, 2
	case unorm16:
		return toUnorm(component, 16), 2
	case signed8:
		return saturate(int32(component), 8), 1
	case signed16:
		return saturate(int32(component), 16), 2
	case unsigned8:
		return min(component, 1<<8-1), 1
	case unsigned10x6:
		return min(component, 1<<10-1) << 6, 2
	case unsigned12x4:
		return min(component, 1<<12-1) << 4, 2
	case unsigned14x2:
		return min(component, 1<<14-1) << 2, 2
	case unsigned16:
		return min(component, 1<<16-1), 2
	case float16:
		return toHalf(component), 2
	case signed32, unsigned32, float32Bits:
		return component, 4
	default:
		return 0, 0
	}
}
