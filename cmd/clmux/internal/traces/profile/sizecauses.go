package profile

import (
	"fmt"
	"strconv"
	"strings"

	"clmux/internal/calltext"
	"clmux/internal/cl"
)

// sizesApart formats a size and the limit that it exceeds, in bytes if rounding would hide the difference.
func sizesApart(size, limit uint64) (string, string) {
	if size-limit < limit/100 {
		return fmt.Sprint(size, " bytes"), fmt.Sprint(limit, " bytes")
	}
	return Size(size), Size(limit)
}

func dimensions(sizes []uint64) string {
	var numbers []string
	for _, size := range sizes {
		numbers = append(numbers, strconv.FormatUint(size, 10))
	}
	return strings.Join(numbers, " x ")
}

// sizeCause explains a failure to allocate memory, or to use part of a buffer.
func (r *replay) sizeCause(call *Call) cause {
	size := call.arg("size")
	switch {
	case call.Slot == cl.CreateBuffer || call.Slot == cl.CreateBufferWithProperties || call.Slot == cl.SVMAlloc:
		return r.allocationCause(call, size)
	case call.Status != cl.InvalidValue:
		return cause{}
	case call.Slot == cl.CreateSubBuffer:
		region := call.data("buffer_create_info")
		return r.rangeCause(call.args[0], calltext.Number(region, r.wordSize, 0), calltext.Number(region, r.wordSize, 1))
	}
	for _, side := range []string{"", "src_", "dst_"} {
		if found := r.rangeCause(call.arg(side+"buffer"), call.arg(side+"offset"), size); found.text != "" {
			return found
		}
	}
	return cause{}
}

func (r *replay) allocationCause(call *Call, size uint64) cause {
	switch call.Status {
	case cl.Success, cl.InvalidBufferSize, cl.MemObjectAllocationFailure, cl.OutOfResources, cl.OutOfHostMemory:
	default:
		return cause{}
	}
	if size == 0 {
		return fixedCause("the size is 0")
	}
	for _, device := range r.contexts[r.contextOf(call)].devices {
		if limit := device.limit(cl.DeviceMaxMemAllocSize); limit > 0 && size > limit {
			asked, allowed := sizesApart(size, limit)
			return cause{"it asks for more than the device allows at once", fmt.Sprintf("it asks for %s, and %s allows %s at once", asked, device.Name, allowed)}
		}
	}
	return cause{}
}

func (r *replay) rangeCause(buffer, offset, size uint64) cause {
	length := r.objects.alive[cl.MemClass][buffer].size
	if size == 0 || length == 0 || offset <= length && size <= length-offset {
		return cause{}
	}
	return cause{"it reaches past the end of a buffer", fmt.Sprintf("%d bytes at offset %d reach past the end of a buffer of %d", size, offset, length)}
}

// The places of a cl_image_desc's fields, in words.
const imageWidth, imageHeight, imageDepth, imageArraySize = 1, 2, 3, 4

// imageType lists the fields that a type of image uses, and the query for the limit of each.
type imageType struct {
	name   string
	fields []int
	limits []uint64
}

const image2D, image3D = cl.MemObjectBuffer + 1, cl.MemObjectBuffer + 2

var imageTypes = map[uint64]imageType{
	image2D: {"2D image", []int{imageWidth, imageHeight}, []uint64{cl.DeviceImage2DMaxWidth, cl.DeviceImage2DMaxHeight}},
	image3D: {"3D image", []int{imageWidth, imageHeight, imageDepth}, []uint64{cl.DeviceImage3DMaxWidth, cl.DeviceImage3DMaxHeight, cl.DeviceImage3DMaxDepth}},
	0x10F3:  {"2D image array", []int{imageWidth, imageHeight, imageArraySize}, []uint64{cl.DeviceImage2DMaxWidth, cl.DeviceImage2DMaxHeight, cl.DeviceImageMaxArraySize}},
	0x10F4:  {"1D image", []int{imageWidth}, []uint64{cl.DeviceImage2DMaxWidth}},
	0x10F5:  {"1D image array", []int{imageWidth, imageArraySize}, []uint64{cl.DeviceImage2DMaxWidth, cl.DeviceImageMaxArraySize}},
	0x10F6:  {"1D image buffer", []int{imageWidth}, []uint64{cl.DeviceImageMaxBufferSize}},
}

// imageParent returns the memory object whose storage a new image shares, or 0.
func imageParent(call *Call) uint64 {
	description := call.data("image_desc")
	return calltext.Number(description, call.WordSize, 7+8/call.WordSize)
}

// imageAskedFor returns the type and the dimensions of the image that a call creates, if they were recorded.
func imageAskedFor(call *Call) (kind imageType, sizes []uint64) {
	switch description := call.data("image_desc"); {
	case call.Slot == cl.CreateImage2D:
		return imageTypes[image2D], call.args[3:5]
	case call.Slot == cl.CreateImage3D:
		return imageTypes[image3D], call.args[3:6]
	case len(description) > imageArraySize*call.WordSize:
		kind = imageTypes[calltext.Number(description, 4, 0)]
		for _, field := range kind.fields {
			sizes = append(sizes, calltext.Number(description, call.WordSize, field))
		}
	}
	return kind, sizes
}

func (r *replay) imageCause(call *Call) cause {
	switch call.Status {
	case cl.InvalidImageSize, cl.InvalidImageDescriptor, cl.InvalidValue, cl.InvalidOperation:
	default:
		return cause{}
	}
	kind, sizes := imageAskedFor(call)
	for i, size := range sizes {
		field := [...]string{imageWidth: "width", imageHeight: "height", imageDepth: "depth", imageArraySize: "array size"}[kind.fields[i]]
		if size == 0 && imageParent(call) == 0 {
			return fixedCause(fmt.Sprintf("the %s's %s is 0", kind.name, field))
		}
		for _, device := range r.contexts[r.contextOf(call)].devices {
			if limit := device.limit(kind.limits[i]); limit > 0 && size > limit {
				return cause{
					fmt.Sprintf("the %s's %s is over the device's limit", kind.name, field),
					fmt.Sprintf("the %s is %s, and %s allows its %s to be %d", kind.name, dimensions(sizes), device.Name, field, limit),
				}
			}
		}
	}
	return cause{}
}
