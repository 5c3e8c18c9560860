package cl

import (
	"structs"

	"clmux/internal/native"
)

// PropertyList is the address of pairs of 64-bit words that end with a 0, or NULL.
type PropertyList uint64

// IsEmpty reports whether the list has no pair.
func (l PropertyList) IsEmpty() bool { return l == 0 || *native.At[uint64](uintptr(l)) == 0 }

// Next takes the first pair off a list that is not empty.
func (l *PropertyList) Next() (name, value uint64) {
	pair := native.At[[2]uint64](uintptr(*l))
	*l += 16
	return pair[0], pair[1]
}

// Words returns the list with its terminator, without copying it. It returns nil for NULL.
func (l PropertyList) Words() []uint64 {
	if l == 0 {
		return nil
	}
	count := 1
	for rest := l; !rest.IsEmpty(); rest.Next() {
		count += 2
	}
	return native.SliceAt[uint64](uintptr(l), count)
}

// WantsDeviceQueue reports whether a queue's properties ask for a device-side queue.
func (l PropertyList) WantsDeviceQueue() bool { return l.HasQueueBit(QueueOnDevice) }

// HasQueueBit reports whether a queue's properties set a bit of QueueProperties.
func (l PropertyList) HasQueueBit(bit uint64) bool {
	for !l.IsEmpty() {
		if name, value := l.Next(); name == QueueProperties && value&bit != 0 {
			return true
		}
	}
	return false
}

// ImageDescriptor is cl_image_desc.
type ImageDescriptor struct {
	_                               structs.HostLayout
	Type                            uint32
	Width, Height, Depth, ArraySize uintptr
	RowPitch, SlicePitch            uintptr
	MipLevels, Samples              uint32
	MemObject                       uintptr
}

// HasLevelsOrSamples reports whether the image has mip levels or samples. A nil descriptor has neither.
func (d *ImageDescriptor) HasLevelsOrSamples() bool {
	return d != nil && (d.MipLevels != 0 || d.Samples != 0)
}
