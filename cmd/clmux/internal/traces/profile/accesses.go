package profile

import (
	"slices"

	"clmux/cmd/clmux/internal/traces/races"
	"clmux/internal/calltext"
	"clmux/internal/cl"
	"clmux/internal/tracefile"
)

const reads, writes = false, true

// addAccesses tells the detector which memory a command uses. It takes arguments by position, since it runs for each command.
func (r *replay) addAccesses(call *Call) {
	switch a, slot := &call.args, call.Slot; slot {
	case cl.EnqueueNDRangeKernel, cl.EnqueueTask:
		r.addKernelAccesses(call)
	case cl.EnqueueReadBuffer, cl.EnqueueWriteBuffer:
		r.useBytes(a[1], a[3], a[4], slot == cl.EnqueueWriteBuffer)
		r.usePointer(races.Range(a[5], a[4]), slot == cl.EnqueueReadBuffer)
		r.addSample(a[5], a[4], call.Data[5])
	case cl.EnqueueReadBufferRect, cl.EnqueueWriteBufferRect:
		r.useRectangle(a[1], call.triple(3), call.triple(5), a[6], a[7], slot == cl.EnqueueWriteBufferRect)
		r.usePointer(rectangle(a[10], call.triple(4), call.triple(5), a[8], a[9]), slot == cl.EnqueueReadBufferRect)
	case cl.EnqueueReadImage, cl.EnqueueWriteImage:
		r.usePixels(a[1], call.triple(3), call.triple(4), slot == cl.EnqueueWriteImage)
		r.usePointer(r.hostPixels(a[1], a[7], call.triple(4), a[5], a[6]), slot == cl.EnqueueReadImage)
		r.addSample(a[7], call.triple(4)[0], call.Data[7])
	case cl.EnqueueCopyBuffer:
		r.useBytes(a[1], a[3], a[5], reads)
		r.useBytes(a[2], a[4], a[5], writes)
	case cl.EnqueueCopyBufferRect:
		r.useRectangle(a[1], call.triple(3), call.triple(5), a[6], a[7], reads)
		r.useRectangle(a[2], call.triple(4), call.triple(5), a[8], a[9], writes)
	case cl.EnqueueCopyImage:
		r.usePixels(a[1], call.triple(3), call.triple(5), reads)
		r.usePixels(a[2], call.triple(4), call.triple(5), writes)
	case cl.EnqueueCopyImageToBuffer:
		r.usePixels(a[1], call.triple(3), call.triple(4), reads)
		r.useBytes(a[2], a[5], r.hostPixels(a[1], 0, call.triple(4), 0, 0).End(), writes)
	case cl.EnqueueCopyBufferToImage:
		r.useBytes(a[1], a[3], r.hostPixels(a[2], 0, call.triple(5), 0, 0).End(), reads)
		r.usePixels(a[2], call.triple(4), call.triple(5), writes)
	case cl.EnqueueFillBuffer:
		r.useBytes(a[1], a[4], a[5], writes)
	case cl.EnqueueFillImage:
		r.usePixels(a[1], call.triple(3), call.triple(4), writes)
	case cl.EnqueueSVMMemcpy:
		r.usePointer(races.Range(a[3], a[4]), reads)
		r.usePointer(races.Range(a[2], a[4]), writes)
	case cl.EnqueueSVMMemFill:
		r.usePointer(races.Range(a[1], a[4]), writes)
	default:
		r.addMapping(call)
	}
}

func (r *replay) addMapping(call *Call) {
	const mapWrite, mapInvalidate = 2, 4
	writes := func(flags uint64) bool { return flags&(mapWrite|mapInvalidate) != 0 }
	switch a := &call.args; call.Slot {
	case cl.EnqueueMapBuffer:
		v := r.viewOf(a[1])
		r.races.Map(&v.View, call.Value, v.access(v.bytes(a[4], a[5]), writes(a[3])))
		r.races.MapTo(races.Range(call.Value, a[5]))
	case cl.EnqueueMapImage:
		v := r.viewOf(a[1])
		r.races.Map(&v.View, call.Value, v.access(v.pixels(call.triple(4), call.triple(5)), writes(a[3])))
		r.races.MapTo(r.hostPixels(a[1], call.Value, call.triple(5), call.triple(6)[0], call.triple(7)[0]))
	case cl.EnqueueUnmapMemObject:
		v := r.viewOf(a[1])
		r.races.Unmap(&v.View, a[2])
	case cl.EnqueueSVMMap:
		if v := r.svm.Find(a[3]); v != nil && !v.isFineGrained {
			r.races.Map(&v.View, a[3], v.access(v.bytes(a[3]-v.pointer, a[4]), writes(a[2])))
		}
	case cl.EnqueueSVMUnmap:
		if v := r.svm.Find(a[1]); v != nil {
			r.races.Unmap(&v.View, a[1])
		}
	}
}

// triple returns the first three sizes that a parameter points at.
func (c *Call) triple(index int) (sizes [3]uint64) {
	for i := range sizes {
		sizes[i] = calltext.Number(c.Data[index], c.WordSize, i)
	}
	return sizes
}

func (v *view) access(region races.Region, writes bool) races.Access {
	access := races.Access{Memory: v.Memory, Region: region, Writes: writes}
	if v.isPlaceUnknown {
		access.Knowledge = races.UnknownPlace
	}
	return access
}

func (r *replay) useBytes(buffer, offset, size uint64, writes bool) {
	v := r.viewOf(buffer)
	r.races.Use(new(v.access(v.bytes(offset, size), writes)))
}

func (r *replay) useRectangle(buffer uint64, origin, size [3]uint64, rowPitch, slicePitch uint64, writes bool) {
	v := r.viewOf(buffer)
	r.races.Use(new(v.access(rectangle(v.Whole.Start(), origin, size, rowPitch, slicePitch), writes)))
}

func (r *replay) usePixels(image uint64, origin, size [3]uint64, writes bool) {
	v := r.viewOf(image)
	r.races.Use(new(v.access(v.pixels(origin, size), writes)))
}

// hostPixels returns where a part of an image lies in host memory. It is empty if the size of a pixel is not known.
func (r *replay) hostPixels(image, pointer uint64, size [3]uint64, rowPitch, slicePitch uint64) races.Region {
	found := r.objects.find(cl.MemClass, image)
	if found.view == nil || found.view.image == nil {
		return races.Region{}
	}
	if size[0] *= found.elementSize; found.view.image.isArrayOfRows && slicePitch != 0 {
		rowPitch, slicePitch = slicePitch, 0
	}
	return rectangle(pointer, [3]uint64{}, size, rowPitch, slicePitch)
}

// usePointer takes a region of addresses, which may be those of SVM.
func (r *replay) usePointer(region races.Region, writes bool) {
	access := races.Access{Memory: &r.races.Host, Region: region, Writes: writes, IsByPointer: true}
	if v := r.svm.Find(region.Start()); v != nil {
		access.Memory, access.Region = v.Memory, region.At(region.Start()-v.pointer)
	}
	r.races.Use(&access)
}

func (r *replay) addSample(pointer, size uint64, hash []byte) {
	if len(hash) > 0 && !r.usesSystemSVM && r.svm.Find(pointer) == nil {
		r.races.Upload(races.Sample{Pointer: pointer, Size: min(size, tracefile.MaxSample), Hash: numberIn(hash)})
	}
}

func (r *replay) addKernelAccesses(call *Call) {
	if len(call.kernel.args) == 0 {
		return
	}
	if size := sizeOfLaunch(call); size.globalLength == 0 || slices.Contains(size.global[:size.globalLength], 0) {
		return
	}
	for i := range call.kernel.args {
		arg := &call.kernel.args[i]
		v := arg.view
		if v == nil || v.isReleased {
			continue
		}
		allowed := max(v.permission, arg.permission)
		access := races.Access{Memory: v.Memory, Region: v.Whole, Writes: allowed != onlyReads, Knowledge: races.SomeBytes}
		if v.isPlaceUnknown || r.extensions.setsArguments {
			access.Knowledge = races.UnknownPlace
		} else if allowed == unknownPermission {
			access.Knowledge = races.UnknownAccess
		}
		r.races.Use(&access)
	}
}
