package translate

import (
	"unsafe"

	"clmux/icd/translate/pixel"
	"clmux/internal/cl"
	"clmux/internal/native"
)

// maxTileSize limits the temporary buffer of an image fill.
const maxTileSize = 1 << 20

// Queries and types of an image.
const (
	imageFormat    = 0x1110
	imageWidth     = 0x1114
	imageHeight    = 0x1115
	imageDepth     = 0x1116
	imageArraySize = 0x1117
	imageMipLevels = 0x1119

	memObjectImage2DArray  = 0x10F3
	memObjectImage1D       = 0x10F4
	memObjectImage1DArray  = 0x10F5
	memObjectImage1DBuffer = 0x10F6
)

// box is a part of an image. The fourth number of its origin is used only for a mip level.
type box struct {
	origin [4]uintptr
	region [3]uintptr
}

// fillImage copies a buffer of the converted colour to each tile of the region. Each copy waits for the previous one's
// event, so it works in an out-of-order queue and never blocks the host.
func (t *Translator) fillImage(call *Call) cl.Status {
	args := &call.Args
	queue, image, colour, wait := args[0], args[1], uintptr(args[2]), waitList{args[5], args[6]}
	switch {
	case image == 0:
		return cl.InvalidMemObject
	case colour == 0 || args[3] == 0 || args[4] == 0:
		return cl.InvalidValue
	case !wait.isValid():
		return cl.InvalidEventWaitList
	}
	whole, status := t.checkBox(call, image, uintptr(args[3]), uintptr(args[4]))
	if status != cl.Success {
		return status
	}
	pattern := (*[pixel.MaxSize]byte)(unsafe.Pointer(&call.scratch().properties))
	pixelSize, status := t.convertColour(call, image, colour, pattern)
	if status != cl.Success {
		return status
	}
	tile, pixels := whole.region, uintptr(1)
	for i := range tile {
		tile[i] = min(tile[i], maxTileSize/pixelSize/pixels)
		pixels *= tile[i]
	}
	seed, status := t.seedBuffer(call, &fill{queue: queue, pattern: address(pattern), patternSize: uint64(pixelSize)}, int(pixels*pixelSize))
	if status != cl.Success {
		return status
	}
	status = t.copyToTiles(call, seed, &whole, tile)
	t.vendor.Call(cl.ReleaseMemObject, seed)
	return status
}

func (t *Translator) copyToTiles(call *Call, seed uint64, whole *box, tile [3]uintptr) (status cl.Status) {
	queue, image, wait, event := call.Args[0], call.Args[1], waitList{call.Args[5], call.Args[6]}, call.Args[7]
	last, next := &call.scratch().events[0], &call.scratch().events[1]
	part := (*box)(unsafe.Pointer(&call.scratch().bytes))
	*last, part.origin = 0, whole.origin
	for axis := 0; axis < len(tile); {
		for i := range tile {
			part.region[i] = min(tile[i], whole.origin[i]+whole.region[i]-part.origin[i])
		}
		*next = 0 // Releasing dereferences it, so it must be NULL if the driver does not write it.
		status = t.vendor.Call(cl.EnqueueCopyBufferToImage, queue, seed, image, 0, address(&part.origin), address(&part.region),
			wait.count, wait.events, address(next))
		if *last != 0 {
			t.vendor.Call(cl.ReleaseEvent, uint64(*last))
		}
		if status != cl.Success {
			return status
		}
		*last, wait = *next, listOf(last)
		// Step to the next tile, carrying into the next axis at the end of one.
		for axis = 0; axis < len(tile); axis++ {
			if part.origin[axis] += part.region[axis]; part.origin[axis]-whole.origin[axis] < whole.region[axis] {
				break
			}
			part.origin[axis] = whole.origin[axis]
		}
	}
	return t.returnEvent(*last, cl.Success, event)
}

// axesOf returns the queries for the size of each axis of a type of image. It returns none for other objects.
func axesOf(memoryType uint64) (axes [3]uint64, count int) {
	switch memoryType {
	case memObjectImage1D, memObjectImage1DBuffer:
		return [3]uint64{imageWidth}, 1
	case memObjectImage1DArray:
		return [3]uint64{imageWidth, imageArraySize}, 2
	case memObjectImage2D:
		return [3]uint64{imageWidth, imageHeight}, 2
	case memObjectImage2DArray:
		return [3]uint64{imageWidth, imageHeight, imageArraySize}, 3
	case memObjectImage3D:
		return [3]uint64{imageWidth, imageHeight, imageDepth}, 3
	default:
		return axes, 0
	}
}

// checkBox reads and validates an origin and a region up front. Otherwise some errors would appear after part of the
// region was written.
func (t *Translator) checkBox(call *Call, image uint64, origin, region uintptr) (b box, status cl.Status) {
	memoryType, status := t.number(call, cl.GetMemObjectInfo, image, memType, 4)
	if status != cl.Success {
		return b, status
	}
	axes, count := axesOf(memoryType)
	if count == 0 {
		return b, cl.InvalidMemObject
	}
	for i := range axes {
		b.origin[i] = native.At[[3]uintptr](origin)[i]
	}
	b.region = *native.At[[3]uintptr](region)

	// The number after the image's own coordinates is the mip level, if it has levels.
	level, hasLevels := uintptr(0), false
	if t.version() >= cl.Version12 {
		if levels, status := t.number(call, cl.GetImageInfo, image, imageMipLevels, 4); status == cl.Success && levels > 1 {
			level, hasLevels = native.SliceAt[uintptr](origin, count+1)[count], true
			if b.origin[count] = level; uint64(level) >= levels {
				return b, cl.InvalidMipLevel
			}
		}
	}
	for i, query := range axes {
		size, start := uint64(1), uint64(b.origin[i])
		switch {
		case i < count:
			if size, status = t.number(call, cl.GetImageInfo, image, query, wordSize); status != cl.Success {
				return b, status
			}
			if query != imageArraySize {
				size = max(size>>level, 1)
			}
		case i == count && hasLevels:
			start = 0
		}
		if b.region[i] == 0 || start >= size || uint64(b.region[i]) > size-start {
			return b, cl.InvalidValue
		}
	}
	return b, cl.Success
}

// convertColour writes a pixel of the image's format, and returns its size.
func (t *Translator) convertColour(call *Call, image uint64, colour uintptr, out *[pixel.MaxSize]byte) (uintptr, cl.Status) {
	both, status := t.number(call, cl.GetImageInfo, image, imageFormat, 8)
	if status != cl.Success {
		return 0, status
	}
	size, status := t.number(call, cl.GetImageInfo, image, cl.ImageElementSize, wordSize)
	if status != cl.Success {
		return 0, status
	}
	format := pixel.Format{Order: uint32(both), Type: uint32(both >> 32)}
	var components [4]uint32
	copy(native.BytesOf(components[:]), native.SliceAt[byte](colour, format.ColourSize()))
	// The driver's pixel may be larger than its channels, since drivers differ on whether CL_Rx and its kind are padded.
	if used := format.Encode(components, out); used == 0 || size < uint64(used) || size > pixel.MaxSize {
		return 0, call.refuse(cl.ImageFormatNotSupported)
	}
	return uintptr(size), cl.Success
}
