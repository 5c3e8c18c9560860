// Package translate emulates the calls and queries that a driver lacks, using the ones that it has. The tables in
// cmd/clgen/api choose which method serves each.
//
// The package runs with no garbage collector and no signal handlers, so it never dereferences a pointer that may be
// NULL. Its only allocations on the Go heap are the records of property lists, which are reused.
package translate

import (
	"sync/atomic"
	"unsafe"

	"clmux/icd"
	"clmux/internal/cl"
	"clmux/internal/native"
)

// Call is one call of the API. It lies on the caller's C stack, so a driver may
// be given the address of any part of it.
type Call struct {
	Args [cl.MaxParams]uint64
	// Value is the handle or pointer to return.
	Value uint64
	// Status is the error code to return, directly or through errcode_ret.
	Status cl.Status
	Slot   int32
	// Scratch holds the arguments and results of the calls that a translation makes. It is not zeroed.
	Scratch [64]uint64
}

// scratch is how this package divides Call.Scratch.
type scratch struct {
	// answer receives a number from the driver.
	answer     uint64
	answerSize uintptr
	events     [2]uintptr
	workSize   uintptr
	properties [7]uint64
	image      cl.ImageDescriptor
	bytes      [256]byte
	// args is large enough for the arguments of clCreateImage3D. Unlike a local array, it is not zeroed at each call.
	args    [10]uint64
	refusal refusal
}

// This does not compile if scratch is too large.
const _ = unsafe.Sizeof(Call{}.Scratch) - unsafe.Sizeof(scratch{})

// This does not compile unless properties is aligned as C expects. On 32-bit Arm, Go aligns a uint64 to 4 bytes only.
const _ = 0 - unsafe.Offsetof(scratch{}.properties)%8

func (c *Call) scratch() *scratch { return (*scratch)(unsafe.Pointer(&c.Scratch)) }

// subject returns the object whose table serves the call, or 0 for the platforms' table.
func (c *Call) subject() uint64 {
	if cl.Functions[c.Slot].TakesObject {
		return c.Args[0]
	}
	return 0
}

// address converts a pointer into a Call to an argument for the driver.
func address[T any](pointer *T) uint64 { return uint64(native.AddressOf(pointer)) }

// strategy is a row of translations.tsv, counted from 1.
type strategy uint8

const noStrategy strategy = 0

// Translator translates for one vendor. Its methods are safe for concurrent use.
type Translator struct {
	vendor *icd.Vendor
	// tracked has a bit for each cl.ObjectType whose property lists are recorded. None is ever cleared.
	tracked atomic.Uint32
	// reportsDestruction is true if the driver has clSetMemObjectDestructorCallback. References to memory objects
	// then need no counting.
	reportsDestruction bool
	// renamesCommands is set once a core function has enqueued an extension's command.
	renamesCommands atomic.Bool
}

// For returns the vendor's Translator. It does not call the driver.
func For(vendor *icd.Vendor) *Translator {
	t := native.Make[Translator]()
	t.vendor = vendor
	t.reportsDestruction = t.version() >= cl.Version11 && vendor.Has(cl.SetMemObjectDestructorCallback)
	for objectType := cl.Queue; objectType <= cl.Sampler; objectType++ {
		if t.mayMisreportLists(objectType) {
			t.track(objectType)
		}
	}
	t.recordKernelsIfNeeded()
	return t
}

// Serves reports whether Translate can serve a slot that the driver lacks. It may ask the driver for an extension function.
func (t *Translator) Serves(slot cl.Slot) bool {
	return chooseStrategy(t.vendor, 0, slot, false) != noStrategy
}

// Translate serves or refuses a call of a function that the object's table lacks, setting its Status and Value.
func (t *Translator) Translate(call *Call) {
	call.Value = 0
	call.Status = t.apply(chooseStrategy(t.vendor, call.Args[0], cl.Slot(call.Slot), false), call)
	t.PostProcess(call)
}

// create calls a function that returns an object, if the driver has it. It adds errcode_ret to args.
func (t *Translator) create(call *Call, slot cl.Slot, args ...uint64) (object uint64, status cl.Status) {
	all := &call.scratch().args
	count := copy(all[:], args)
	all[count], call.Status = address(&call.Status), cl.Success
	result, exists := t.vendor.Invoke(slot, all[:count+1]...)
	if !exists {
		return 0, call.refuse(cl.InvalidOperation)
	}
	return uint64(result), call.Status
}

// createResult is like create, but stores the object as the call's return value.
func (t *Translator) createResult(call *Call, slot cl.Slot, args ...uint64) (status cl.Status) {
	call.Value, status = t.create(call, slot, args...)
	return status
}

func (t *Translator) number(call *Call, slot cl.Slot, object, param uint64, size int) (uint64, cl.Status) {
	return Number(t.vendor, call, slot, object, param, size)
}

// Number asks a clGetXxxInfo function for an integer or a handle of size bytes, through a call's scratch memory.
func Number(vendor *icd.Vendor, call *Call, slot cl.Slot, object, param uint64, size int) (uint64, cl.Status) {
	answer := &call.scratch().answer
	*answer = 0
	status := vendor.Call(slot, object, param, uint64(size), address(answer), 0)
	if size == 4 {
		return uint64(*(*uint32)(unsafe.Pointer(answer))), status
	}
	return *answer, status
}

// canDispatchBy reports whether a call can be dispatched by a handle. The dispatcher checks only a call's first.
func (t *Translator) canDispatchBy(handle uint64) bool {
	return handle != 0 && (t.vendor.Driver.Standalone || icd.HasTable(uintptr(handle)))
}

// mapError replaces the error from with to. Two versions of a function may report one mistake with different codes.
func mapError(status, from, to cl.Status) cl.Status {
	if status == from {
		return to
	}
	return status
}
