package profile

import (
	"cmp"
	"slices"

	"clmux/internal/cl"
)

// svmClass stands for memory from clSVMAlloc, which is no handle.
const svmClass = cl.SamplerClass + 1

var classNames = [...]string{
	cl.PlatformClass: "platform", cl.DeviceClass: "sub-device", cl.ContextClass: "context", cl.CommandQueueClass: "queue", cl.MemClass: "memory object",
	cl.ProgramClass: "program", cl.KernelClass: "kernel", cl.EventClass: "event", cl.SamplerClass: "sampler", svmClass: "SVM allocation",
}

// object is one that a recorded call made. Others, such as a device, are not followed.
type object struct {
	// caller and slot are of the call that made it, or that released it.
	caller uint64
	size   uint64
	*detail
	references int32 // the program's
	slot       uint8
	// mayBeNamed marks an object that the driver has handed back, or will hand to a callback, so that it outlives the program's references.
	mayBeNamed bool
}

// detail is what only some objects have.
type detail struct {
	name        string     // of a kernel
	args        []argument // of a kernel
	build       *Build     // of a program
	device      *Device    // of a queue, or a context's first
	queue       *Queue
	elementSize uint64 // of an image
}

// argument is one of a kernel's, with its memory object or 0.
type argument struct {
	isSet  bool
	memory uint64
}

type key struct {
	class  cl.Class
	handle uint64
}

// origin is where objects were made.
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
	// The released ones are in two generations, so that the oldest can be dropped at once.
	released, releasedEarlier map[key]object
	hasReleased               [svmClass + 1]bool
	// beingMade counts the calls under way that make each class, and madeElsewhere marks those that an extension's function may make.
	beingMade     [svmClass + 1]int
	madeElsewhere [svmClass + 1]bool
	// earlyChanges are those to the references of objects that a callback got before the call that makes them returned.
	earlyChanges map[key]int32
	// unfollowed are those that there was no room for. They have leaked, unless the program releases any of their class.
	unfollowed         map[origin]total
	releasesUnfollowed [svmClass + 1]bool
	// args counts the arguments of all kernels.
	args int
	// lastProgram is that of the latest call that made kernels.
	lastProgram uint64
}

func newObjects() objects {
	o := objects{released: map[key]object{}, earlyChanges: map[key]int32{}, unfollowed: map[origin]total{}}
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

// detailOf returns a live object's detail to change. For any other the change is lost.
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

func (o *objects) allowNaming(k key) {
	if found, isAlive := o.alive[k.class][k.handle]; isAlive && k.class == cl.EventClass {
		found.mayBeNamed = true
		o.alive[k.class][k.handle] = found
	} else if gone, isReleased := o.findReleased(k); !isAlive && isReleased {
		gone.mayBeNamed = true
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
		r.objects.forget(key{cl.KernelClass, kernel}) // Its call had no room to list it.
	}
	r.objects.detailOf(cl.KernelClass, kernel).name = name
	const mostNamed = 8
	if build := r.objects.find(cl.ProgramClass, r.objects.lastProgram).build; build != nil && len(build.Kernels) < mostNamed && !slices.Contains(build.Kernels, name) {
		build.Kernels = append(build.Kernels, name)
	}
}
