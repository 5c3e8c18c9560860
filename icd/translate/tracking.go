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

// Hooks are the C functions and data that the library provides to this package. Each may be zero.
type Hooks struct {
	// MemoryDestructor is a memory object's destructor callback that calls ForgetMemory.
	MemoryDestructor uintptr
	// CreateQueue is a clCreateCommandQueueWithPropertiesKHR that calls RunEquivalent for the context's driver.
	CreateQueue uintptr
	// HasLists has a flag for each cl.ObjectType, set when its first list is recorded, or if clones of kernels need its
	// objects to be followed. Until then, C can skip this package for the calls that only update records.
	HasLists *[cl.Sampler]atomic.Uint32
}

var hooks Hooks

// SetHooks is called before any Translator runs.
func SetHooks(given Hooks) { hooks = given }

// lists is shared by all vendors, because an object's table may differ from that of the context that created it.
var lists [cl.Sampler]records.Set

func listsOf(objectType cl.ObjectType) *records.Set { return &lists[objectType-1] }

// ForgetMemory drops the record of a memory object that is being destroyed.
func ForgetMemory(handle uintptr) { listsOf(cl.MemObject).Forget(handle) }

// Tracks reports whether property lists are recorded for a type of object. It can become true later, if the driver
// clears a table entry after loading and a translation then needs a record.
func (t *Translator) Tracks(objectType cl.ObjectType) bool {
	return t.tracked.Load()>>objectType&1 != 0
}

func (t *Translator) track(objectType cl.ObjectType) {
	if !t.Tracks(objectType) {
		t.tracked.Or(1 << objectType)
	}
}

// mayMisreportLists reports whether the driver may give a wrong answer about the property list of a type of object.
func (t *Translator) mayMisreportLists(objectType cl.ObjectType) bool {
	return t.version() < cl.Version30 || translatesLists(t.vendor, objectType)
}

// translatesLists reports whether some translation drops the program's list, or passes a list that the program did
// not.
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
		// A driver that accepts any memory property also knows CL_MEM_PROPERTIES, so only an empty list needs a
		// record. Other lists could not be parsed anyway, because they need not consist of pairs.
		list = cl.PropertyList(call.Args[1])
		return list, list != 0 && list.IsEmpty()
	case cl.CreateCommandQueue, cl.CreateSampler:
		// After a translation, the driver would report a list that the program never passed.
		return 0, !t.vendor.HasFor(call.Args[0], slot)
	default:
		return 0, false
	}
}

// recordCreation must see every new object of a tracked type, because its handle may be reused from an older object
// that still has a record.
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
		set.Release(handle, func() records.Outcome { return records.KeptByDriver })
	}
}

func releaser(objectType cl.ObjectType) cl.Slot {
	return [...]cl.Slot{cl.Queue: cl.ReleaseCommandQueue, cl.MemObject: cl.ReleaseMemObject, cl.Sampler: cl.ReleaseSampler}[objectType]
}

func (t *Translator) watchDestruction(memory uint64) bool {
	return hooks.MemoryDestructor != 0 && t.vendor.Call(cl.SetMemObjectDestructorCallback, memory, uint64(hooks.MemoryDestructor), 0) == cl.Success
}

// countsReferences reports whether the records of a type's lists are kept alive by counting the program's references.
func (t *Translator) countsReferences(objectType cl.ObjectType) bool {
	return t.Tracks(objectType) && (objectType != cl.MemObject || !t.reportsDestruction)
}

func (t *Translator) retain(call *Call) cl.Status {
	status := t.forward(call)
	if objectType := cl.Functions[call.Slot].Tracked; status == cl.Success && t.countsReferences(objectType) {
		listsOf(objectType).Retain(uintptr(call.Args[0]))
	}
	return status
}

// release updates the record before it calls the driver. Afterwards, the handle may already belong to a new object on
// another thread.
func (t *Translator) release(call *Call) cl.Status {
	objectType := cl.Functions[call.Slot].Tracked
	if !t.countsReferences(objectType) {
		return t.forward(call)
	}
	set, handle := listsOf(objectType), uintptr(call.Args[0])
	wasCounted := set.Release(handle, func() records.Outcome { return t.outcomeOfRelease(call) })
	status := t.forward(call)
	if status != cl.Success && wasCounted {
		set.Retain(handle)
	}
	return status
}

// outcomeOfRelease predicts, just before the program's last release, whether the program can get the handle back. An
// event keeps its queue alive and returns it, whereas no query returns a sampler, or a memory object in OpenCL 1.0. A
// queue with a count of 1 is only likely to be gone, because some drivers leave their own references out.
func (t *Translator) outcomeOfRelease(call *Call) records.Outcome {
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

// InterceptLookUp returns the address to give a program that looked up name, a C string, for which the driver
// returned function. It substitutes a hook for clCreateCommandQueueWithPropertiesKHR, because a queue created
// directly would have no record, or the stale record of an earlier queue with the same handle.
func (t *Translator) InterceptLookUp(name, function uintptr) uintptr {
	const wanted = "clCreateCommandQueueWithPropertiesKHR"
	t.noteLookUp(name)
	if name != 0 && hooks.CreateQueue != 0 && native.StringAt(name, len(wanted)+1) == wanted &&
		t.Tracks(cl.Queue) && function == t.vendor.Equivalent(0, cl.CreateCommandQueueWithProperties) {
		return hooks.CreateQueue
	}
	return function
}

// RunEquivalent serves a call of that hook with the driver's extension function. It cannot use the core function,
// which may be only a stub for an older device.
func (t *Translator) RunEquivalent(call *Call) {
	if t.vendor.Equivalent(call.Args[0], cl.Slot(call.Slot)) == 0 {
		call.Status = cl.InvalidContext // The context belongs to a platform without the extension.
		return
	}
	call.Status = t.throughEquivalent(call)
	t.PostProcess(call)
}
