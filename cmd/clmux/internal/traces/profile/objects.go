package profile

import (
	"cmp"
	"slices"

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
	*detail
	references int32 // only those that the program holds
	slot       uint8
	// mayOutliveRelease is set for an object that a query has returned, or that the driver will pass to a callback. The
	// program may validly use it after releasing its own references.
	mayOutliveRelease bool
}

// detail holds the fields that only some classes need, which keeps object small.
type detail struct {
	name        string     // of a kernel
	args        []argument // of a kernel
	build       *Build     // of a program
	device      *Device    // of a queue, or the first device of a context
	queue       *Queue
	elementSize uint64 // of an image
}

// argument is a kernel argument. memory is the handle of the memory object that it is set to, or 0.
type argument struct {
	isSet  bool
	memory uint64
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
	// creationsInProgress counts, for each class, the calls in progress that create such objects. createdByExtension is
	// set for the classes that an unrecorded extension function may create.
	creationsInProgress [svmClass + 1]int
	createdByExtension  [svmClass + 1]bool
	// earlyChanges holds the retains and releases of objects that a callback received before the call that creates them
	// returned.
	earlyChanges map[key]int32
	// untracked counts the objects that were created while maxLiveObjects were alive. They are reported as leaks,
	// unless the program releases an unknown handle of their class, which sets releasedUntracked.
	untracked         map[origin]total
	releasedUntracked [svmClass + 1]bool
	// args counts the arguments of all kernels.
	args int
	// lastProgram is the program argument of the latest call that created kernels.
	lastProgram uint64
}

func newObjects() objects {
	o := objects{released: map[key]object{}, earlyChanges: map[key]int32{}, untracked: map[origin]total{}}
	for class := range o.alive {
		o.alive[class] = map[uint64]object{}
	}
	return o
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

func (o *objects) resize(memory, size uint64) {
	if found, isAlive := o.alive[cl.MemClass][memory]; isAlive {
		found.size = size
		o.alive[cl.MemClass][memory] = found
	}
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
		return r.objects.find(class, handle).name
	case cl.DeviceClass:
		if device := r.devices[handle]; device != nil {
			return device.Name
		}
	}
	return ""
}

func (r *replay) nameKernel(kernel uint64, name string) {
	if _, isAlive := r.objects.alive[cl.KernelClass][kernel]; !isAlive {
		r.objects.forget(key{cl.KernelClass, kernel}) // The kernel is new, but the recorded list of kernels was truncated before it.
	}
	r.objects.detailOf(cl.KernelClass, kernel).name = name
	const maxNamed = 8
	if build := r.objects.find(cl.ProgramClass, r.objects.lastProgram).build; build != nil && len(build.Kernels) < maxNamed && !slices.Contains(build.Kernels, name) {
		build.Kernels = append(build.Kernels, name)
	}
}
