package profile

import (
	"cmp"

	"clmux/cmd/clmux/internal/traces/races"
	"clmux/internal/calltext"
	"clmux/internal/cl"
)

// view says which bytes a memory object or an SVM allocation has.
type view struct {
	races.View
	image *imageLayout
	// isPlaceUnknown is set for an image that is made from another, since it may be just one plane of that.
	isPlaceUnknown bool
	// isFineGrained is set for SVM that the host may use without mapping it.
	isFineGrained             bool
	hasDestructor, isReleased bool
	permission                permission
	// pointer is the address of SVM.
	pointer uint64
}

// imageLayout places an image's pixels. One with storage of its own is laid out as if they had one byte each.
type imageLayout struct {
	size                            [3]uint64
	pixelSize, rowPitch, slicePitch uint64
	// isArrayOfRows is set for a 1D image array, whose rows in host memory are a slice pitch apart.
	isArrayOfRows bool
}

// noView is for memory that is not followed.
var noView view

func newView(origin races.Origin, size uint64) *view {
	return &view{View: races.View{Memory: &races.Memory{Origin: origin}, Whole: races.Range(0, size)}}
}

// viewOf returns a live memory object's view, which is never nil. That of a plain buffer is made at its first use.
func (r *replay) viewOf(handle uint64) *view {
	found, isAlive := r.objects.alive[cl.MemClass][handle]
	switch slot := cl.Slot(found.slot); {
	case found.detail != nil && found.view != nil:
		return found.view
	case !isAlive || slot != cl.CreateBuffer && slot != cl.CreateBufferWithProperties:
		return &noView
	}
	made := newView(races.Origin{Caller: found.caller, Slot: found.slot}, found.size)
	r.objects.detailOf(cl.MemClass, handle).view, made.permission = made, found.permission
	return made
}

// addView gives a new memory object or SVM allocation its view and its permission.
func (r *replay) addView(call *Call, made *object) {
	var v *view
	switch origin := (races.Origin{Caller: call.caller, Slot: uint8(call.Slot)}); call.Slot {
	case cl.SVMAlloc:
		v = r.addSVM(call, origin)
	case cl.CreateBuffer, cl.CreateBufferWithProperties:
		if !r.allocates(call) {
			v = r.svm.Find(call.arg("host_ptr")).part(0, call.arg("size"))
		}
	case cl.CreateSubBuffer:
		region := call.data("buffer_create_info")
		v = r.viewOf(call.args[0]).part(calltext.Number(region, r.wordSize, 0), calltext.Number(region, r.wordSize, 1))
	case cl.CreateImage2D, cl.CreateImage3D, cl.CreateImage, cl.CreateImageWithProperties:
		v = r.imageView(call, origin)
	}
	if v == nil {
		made.permission = permissionOfFlags(call.arg("flags"), unknownPermission)
		return
	}
	made.detail = cmp.Or(made.detail, new(detail))
	made.view, v.permission = v, permissionOfFlags(call.arg("flags"), v.permission)
}

func (v *view) part(offset, size uint64) *view {
	if v == nil || v.Memory == nil {
		return nil
	}
	return &view{View: races.View{Memory: v.Memory, Whole: v.bytes(offset, size)}, permission: v.permission}
}

func (r *replay) addSVM(call *Call, origin races.Origin) *view {
	const fineGrain, atomics = 1 << 10, 1 << 11
	flags, size := call.arg("flags"), call.arg("size")
	v := newView(origin, size)
	v.pointer, v.isFineGrained = call.Value, flags&fineGrain != 0
	if flags&atomics != 0 {
		v.Memory = nil
		r.races.DoubtAll(races.SharedWithOthers)
	}
	r.svm.Add(races.Range(call.Value, size), v)
	return v
}

func (r *replay) imageView(call *Call, origin races.Origin) *view {
	const rowPitchAt = 5
	description, layout := call.data("image_desc"), &imageLayout{size: [3]uint64{1, 1, 1}}
	kind, sizes := imageAskedFor(call)
	layout.isArrayOfRows = len(sizes) == 2 && kind.fields[1] == imageArraySize
	if copy(layout.size[:], sizes) == 0 || calltext.Number(description, 4, 7*r.wordSize/4) > 1 { // Mip levels are not followed.
		return nil
	}
	if imageParent(call) == 0 {
		v := newView(origin, 0)
		v.image = layout
		v.setPixelSize(1)
		return v
	}
	parent := r.viewOf(imageParent(call))
	v := parent.part(0, 1)
	switch {
	case v == nil:
	case parent.image != nil:
		v.Whole, v.image, v.isPlaceUnknown = parent.Whole, parent.image, true
	default: // The size of a pixel comes in a later answer.
		v.image, layout.rowPitch = layout, calltext.Number(description, r.wordSize, rowPitchAt)
	}
	return v
}

func (v *view) setPixelSize(size uint64) {
	if v == nil || v.image == nil || v.image.pixelSize != 0 {
		return
	}
	layout := v.image
	layout.pixelSize, layout.rowPitch = size, cmp.Or(layout.rowPitch, layout.size[0]*size)
	layout.slicePitch = layout.rowPitch * layout.size[1]
	v.Whole = v.pixels([3]uint64{}, layout.size)
}

func (v *view) bytes(offset, size uint64) races.Region {
	return races.Range(v.Whole.Start()+offset, size)
}

func (v *view) pixels(origin, size [3]uint64) races.Region {
	if v.image == nil {
		return races.Region{}
	}
	origin[0], size[0] = origin[0]*v.image.pixelSize, size[0]*v.image.pixelSize
	return rectangle(v.Whole.Start(), origin, size, v.image.rowPitch, v.image.slicePitch)
}

// rectangle takes a pitch of 0 for one that leaves no gap, as OpenCL does.
func rectangle(base uint64, origin, size [3]uint64, rowPitch, slicePitch uint64) races.Region {
	rowPitch = cmp.Or(rowPitch, size[0])
	slicePitch = cmp.Or(slicePitch, size[1]*rowPitch)
	return races.Box(base+origin[0]+origin[1]*rowPitch+origin[2]*slicePitch, size, rowPitch, slicePitch)
}

// releaseView runs when the program has released its last reference to an object.
func (r *replay) releaseView(call *Call, gone *object) {
	v := gone.view
	// The callback tells the program that the object's commands have ended, at a time that is not recorded.
	if v.hasDestructor && v.Memory != nil && r.races.IsInUse(&v.View, call.Begin) {
		r.races.DoubtEarlier(races.SharedWithOthers)
	}
	if v.pointer != 0 {
		r.svm.Remove(races.Range(v.pointer, gone.size))
	}
	r.races.Release(&v.View)
	// A kernel may still point at the view.
	gone.view, *v = nil, view{isReleased: true}
}
