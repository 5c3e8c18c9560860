package profile

import (
	"cmp"

	"clmux/internal/cl"
)

// svmClass is a pseudo-class for pointers from clSVMAlloc, which are tracked like handles.
const svmClass = cl.SamplerClass + 1

var classNames = [...]string{
	cl.PlatformClass: "platform", cl.DeviceClass: "sub-device", cl.ContextClass: "context", cl.CommandQueueClass: "queue", cl.MemClass: "memory object",
	cl.ProgramClass: "program", cl.KernelClass: "kernel", cl.EventClass: "event", cl.SamplerClass: "sampler", svmClass: "SVM allocation",
}

// object is an OpenCL object that a recorded call created. Others, such as root devices, are not tracked.
type object struct {
	// caller and slot identify the call that created the object or, once it is released, the call that released it.
	caller uint64
	size   uint64
	// command is the number of an event's command in its queue, or 0 once the program has learnt that it ended.
	command uint64
	// An event shares the detail of its queue.
	*detail
	references int32 // only those that the program holds
	context    contextNumber
	slot       uint8
	// mayOutliveRelease is set for an object that a query has returned, or that the driver will pass to a callback. The
	// program may validly use it after releasing its own references.
	mayOutliveRelease bool
	// The rest are for memory.
	ownsStorage, isUpload bool
	permission            permission
}

// detail holds the fields that only some classes need, which keeps object small.
type detail struct {
	kernel      *kernel
	program     *program
	queue       *Queue
	elementSize uint64 // of an image
	storage     *sharedStorage
	view        *view
}

type key struct {
	class  cl.Class
	handle uint64
}

// origin identifies a call site that creates objects of one class.
type origin struct {
	class  cl.Class
	slot   uint8
	caller uint64
}

type total struct {
	count int64
	bytes uint64
}

func (t total) plus(size uint64) total { return total{t.count + 1, t.bytes + size} }

type objects struct {
	alive [svmClass + 1]map[uint64]object
	count int
	// Released objects are kept in two generations, so that the older one can be dropped in one step.
	released, releasedEarlier map[key]object
	hasReleased               [svmClass + 1]bool
	// creationsInProgress counts, for each class, the calls in progress that create such objects.
	creationsInProgress [svmClass + 1]int
	// earlyChanges holds the retains and releases of objects that a callback received before the call that creates them
	// returned.
	earlyChanges map[key]int32
	// untracked counts the objects that were created while maxLiveObjects were alive. They are reported as leaks,
	// unless the program releases an unknown handle of their class, which sets releasedUntracked.
	untracked         map[origin]total
	releasedUntracked [svmClass + 1]bool
	// args counts the arguments of all kernels.
	args          int
	spareArgument argument
	// waitsFor holds the user events that each live event waits for, if any. A user event waits for itself.
	waitsFor map[uint64]userEvents
}

func newObjects() objects {
	o := objects{released: map[key]object{}, earlyChanges: map[key]int32{}, untracked: map[origin]total{}, waitsFor: map[uint64]userEvents{}}
	for class := range o.alive {
		o.alive[class] = map[uint64]object{}
	}
	return o
}

func (o *objects) isAlive(class cl.Class, handle uint64) bool {
	_, found := o.alive[class][handle]
	return found
}

func (o *objects) findReleased(k key) (object, bool) {
	if !o.hasReleased[k.class] {
		return object{}, false
	}
	if gone, found := o.released[k]; found {
		return gone, true
	}
	gone, found := o.releasedEarlier[k]
	return gone, found
}

func (o *objects) forget(k key) {
	if o.hasReleased[k.class] {
		delete(o.released, k)
		delete(o.releasedEarlier, k)
	}
}

// find returns an object, alive or released. Its detail is never nil, and must not be changed.
func (o *objects) find(class cl.Class, handle uint64) object {
	found, isAlive := o.alive[class][handle]
	if !isAlive {
		found, _ = o.findReleased(key{class, handle})
	}
	found.detail = cmp.Or(found.detail, &noDetail)
	return found
}

var noDetail detail

// detailOf returns a live object's detail for modification. For any other handle it returns a throwaway value.
func (o *objects) detailOf(class cl.Class, handle uint64) *detail {
	found, isAlive := o.alive[class][handle]
	if found.detail == nil {
		if found.detail = new(detail); isAlive {
			o.alive[class][handle] = found
		}
	}
	return found.detail
}

func (o *objects) allowUseAfterRelease(k key) {
	if found, isAlive := o.alive[k.class][k.handle]; isAlive && k.class == cl.EventClass {
		found.mayOutliveRelease = true
		o.alive[k.class][k.handle] = found
	} else if gone, isReleased := o.findReleased(k); !isAlive && isReleased {
		gone.mayOutliveRelease = true
		o.released[k] = gone
	}
}

func (r *replay) nameOf(class cl.Class, handle uint64) string {
	switch class {
	case cl.KernelClass:
		return r.objects.kernel(handle).name
	case cl.DeviceClass:
		if device := r.devices[handle]; device != nil {
			return device.Name
		}
	}
	return ""
}
