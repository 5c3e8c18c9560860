package translate

import (
	"encoding/binary"
	"sync/atomic"

	"clmux/icd"
	"clmux/internal/cl"
	"clmux/internal/native"
	"clmux/internal/records"
)

// The methods here keep the property lists that a driver cannot report, for as long as their objects live.

// Hooks are what the library's C offers this package. Each may be zero.
type Hooks struct {
	// MemoryDestructor is a memory object's destructor callback that calls ForgetMemory.
	MemoryDestructor uintptr
	// CreateQueue is a clCreateCommandQueueWithPropertiesKHR that calls RunEquivalent for the context's driver.
	CreateQueue uintptr
	// HasLists is set, for each cl.ObjectType, at its first record. Until then the calls that only keep records need not come here.
	HasLists *[cl.Sampler]atomic.Uint32
}

var hooks Hooks

// SetHooks is called before any Translator runs.
func SetHooks(given Hooks) { hooks = given }

// All vendors share these, since an object may have another table than the context that made it.
var lists [cl.Sampler]records.Set

func listsOf(objectType cl.ObjectType) *records.Set { return &lists[objectType-1] }

// ForgetMemory is told that a memory object is being destroyed.
func ForgetMemory(handle uintptr) { listsOf(cl.MemObject).Forget(handle) }

// Tracks reports whether the lists of a type of object are recorded. It becomes true
// when a translation first needs that, if the driver has lost a function since it was loaded.
func (t *Translator) Tracks(objectType cl.ObjectType) bool {
	return t.tracked.Load()>>objectType&1 != 0
}

func (t *Translator) track(objectType cl.ObjectType) {
	if !t.Tracks(objectType) {
		t.tracked.Or(1 << objectType)
	}
}

// mayMisreportLists reports whether the driver may be wrong about the lists of a type of object.
func (t *Translator) mayMisreportLists(objectType cl.ObjectType) bool {
	return t.version() < cl.Version30 || translatesLists(t.vendor, objectType)
}

// translatesLists reports whether a translation takes a list away, or makes one up.
func translatesLists(vendor *icd.Vendor, objectType cl.ObjectType) bool {
	for _, slot := range [...]cl.Slot{
		cl.CreateCommandQueue, cl.CreateCommandQueueWithProperties, cl.CreateSampler,
		cl.CreateSamplerWithProperties, cl.CreateBufferWithProperties, cl.CreateImageWithProperties,
	} {
		if cl.Functions[slot].Tracked == objectType && !vendor.Has(slot) && chooseStrategy(vendor, 0, slot, true) != noStrategy {
			return true
		}
	}
	return false
}

// listToRecord returns the list of a call that makes an object, and whether the object needs a record.
func (t *Translator) listToRecord(call *Call) (list cl.PropertyList, isNeeded bool) {
	switch slot := cl.Slot(call.Slot); slot {
	case cl.CreateCommandQueueWithProperties:
		return cl.PropertyList(call.Args[2]), call.Args[2] != 0
	case cl.CreateSamplerWithProperties:
		return cl.PropertyList(call.Args[1]), call.Args[1] != 0
	case cl.CreateBufferWithProperties, cl.CreateImageWithProperties:
		// Only a driver that knows their query takes any of these properties, and they need not be pairs.
		list = cl.PropertyList(call.Args[1])
		return list, list != 0 && list.IsEmpty()
	case cl.CreateCommandQueue, cl.CreateSampler:
		// The driver would report the list that the translation made up.
		return 0, !t.vendor.HasFor(call.Args[0], slot)
	default:
		return 0, false
	}
}

// recordCreation sees every new object of a tracked type, since its handle may have been another's.
func (t *Translator) recordCreation(call *Call) {
	objectType, handle := cl.Functions[call.Slot].Tracked, uintptr(call.Value)
	set := listsOf(objectType)
	list, isNeeded := t.listToRecord(call)
	switch {
	case !isNeeded || call.Status != cl.Success:
		set.Forget(handle)
		return
	case objectType == cl.Queue && list.HasQueueBit(queueOnDeviceDefault) && set.IsHeld(handle):
		// Asking for a device's default queue again retains it.
		set.Retain(handle)
		return
	}
	t.track(objectType)
	if hooks.HasLists != nil && hooks.HasLists[objectType-1].Load() == 0 {
		hooks.HasLists[objectType-1].Store(1)
	}
	set.Add(handle, list.Words(), func() { t.vendor.Call(releaser(objectType), call.Value) })
	if objectType == cl.MemObject && t.reportsDestruction && !t.watchDestruction(call.Value) {
		set.Release(handle, func() records.Fate { return records.KeptByDriver })
	}
}

func releaser(objectType cl.ObjectType) cl.Slot {
	return [...]cl.Slot{cl.Queue: cl.ReleaseCommandQueue, cl.MemObject: cl.ReleaseMemObject, cl.Sampler: cl.ReleaseSampler}[objectType]
}

func (t *Translator) watchDestruction(memory uint64) bool {
	return hooks.MemoryDestructor != 0 && t.vendor.Call(cl.SetMemObjectDestructorCallback, memory, uint64(hooks.MemoryDestructor), 0) == cl.Success
}

func (t *Translator) retain(call *Call) cl.Status {
	status := t.forward(call)
	if status == cl.Success {
		listsOf(cl.Functions[call.Slot].Tracked).Retain(uintptr(call.Args[0]))
	}
	return status
}

// release counts before the driver does. Afterwards the handle may be another thread's new object.
func (t *Translator) release(call *Call) cl.Status {
	set, handle := listsOf(cl.Functions[call.Slot].Tracked), uintptr(call.Args[0])
	wasCounted := set.Release(handle, func() records.Fate { return t.fateOf(call) })
	status := t.forward(call)
	if status != cl.Success && wasCounted {
		set.Retain(handle)
	}
	return status
}

// fateOf is asked before the program's last release. An event keeps its queue and hands it back, while
// no query returns a sampler, or a memory object of OpenCL 1.0. Not every driver counts its own references.
func (t *Translator) fateOf(call *Call) records.Fate {
	if cl.Slot(call.Slot) != cl.ReleaseCommandQueue {
		return records.Gone
	}
	if count, _ := t.number(call, cl.GetCommandQueueInfo, call.Args[0], queueReferenceCount, 4); count > 1 {
		return records.KeptByDriver
	}
	return records.LikelyGone
}

func isListQuery(call *Call) bool {
	slot, param := cl.Slot(call.Slot), call.Args[1]
	return slot == cl.GetCommandQueueInfo && param == queuePropertiesArray ||
		slot == cl.GetMemObjectInfo && param == memProperties ||
		slot == cl.GetSamplerInfo && param == samplerProperties
}

// replyFromRecord serves a query for a list, and reports whether the object has a record.
func (t *Translator) replyFromRecord(call *Call) bool {
	list, found := listsOf(cl.Functions[call.Slot].Tracked).Find(uintptr(call.Args[0]))
	if !found {
		return false
	}
	q := t.queryOf(call)
	answer := q.reply(8 * list.Len())
	for i := range len(answer) / 8 {
		binary.NativeEndian.PutUint64(answer[8*i:], list.Word(i))
	}
	return list.IsCurrent()
}

// Divert returns what look-up is to give for a name, a C string, for which a driver gave function. It stands in for
// clCreateCommandQueueWithPropertiesKHR: a queue made behind our back would have no record, or that of an earlier queue.
func (t *Translator) Divert(name, function uintptr) uintptr {
	const wanted = "clCreateCommandQueueWithPropertiesKHR"
	if name != 0 && hooks.CreateQueue != 0 && native.StringAt(name, len(wanted)+1) == wanted &&
		t.Tracks(cl.Queue) && function == t.vendor.Equivalent(0, cl.CreateCommandQueueWithProperties) {
		return hooks.CreateQueue
	}
	return function
}

// RunEquivalent is Translate for a call of the extension function. The core function will
// not do in its place, since an older device's driver may have only a stub for that.
func (t *Translator) RunEquivalent(call *Call) {
	if t.vendor.Equivalent(call.Args[0], cl.Slot(call.Slot)) == 0 {
		call.Status = cl.InvalidContext // It is of another platform than the function.
		return
	}
	call.Status = t.throughEquivalent(call)
	t.review(call)
}
