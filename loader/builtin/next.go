package builtin

import (
	"sync/atomic"
	"unsafe"

	"clmux/icd"
	"clmux/internal/cl"
	"clmux/internal/native"
)

// Next is the rest of the way from a layer to the drivers. Its methods are safe for concurrent use.
// An address among a call's arguments must be one that C may be given: see native.Call.
type Next struct {
	// handlers holds, for each slot, the first later layer of the same Side that takes it, or nil.
	handlers [cl.SlotCount]func(*Call)
	// table is the C table behind the last layer of the Side. All layers of the Side share it.
	table *atomic.Pointer[cl.Table]
}

// Forward passes a call on, and sets its Value and Status.
func (n *Next) Forward(call *Call) {
	if handle := n.handlers[call.Slot]; handle != nil {
		handle(call)
		return
	}
	call.ForwardTo(n.table.Load()[call.Slot])
}

// Invoke makes a call of the layer's own, and returns its Value and Status. Pass 0 for errcode_ret.
func (n *Next) Invoke(slot cl.Slot, args ...uint64) (uint64, cl.Status) {
	// A local Call would escape to the heap through the handlers.
	var scratch native.Scratch
	block, ok := scratch.Take(int(unsafe.Sizeof(Call{})))
	if !ok {
		return 0, cl.OutOfHostMemory
	}
	defer scratch.Release()
	call := native.At[Call](block.Address)
	call.Slot = int16(slot)
	copy(call.Args[:], args)
	n.Forward(call)
	return call.Value, call.Status
}

// Call is a faster Invoke for a function that returns an error code.
func (n *Next) Call(slot cl.Slot, args ...uint64) cl.Status {
	if n.handlers[slot] != nil {
		_, status := n.Invoke(slot, args...)
		return status
	}
	function := &cl.Functions[slot]
	return cl.Status(native.CallWide(n.table.Load()[slot], function.Wide, function.Narrow, args...))
}

// WithInfo is icd.ReadInfo for a call of the layer's own. head holds the arguments before param_value_size.
func (n *Next) WithInfo(slot cl.Slot, use func(answer []byte), head ...uint64) cl.Status {
	return icd.ReadInfo(func(size, value, sizeOut uint64) cl.Status {
		var args [cl.MaxParams]uint64
		return n.Call(slot, append(append(args[:0], head...), size, value, sizeOut)...)
	}, use)
}

// Number asks a clGetXxxInfo function for an integer or a handle. It returns 0 if the query fails.
func (n *Next) Number(slot cl.Slot, head ...uint64) (number uint64) {
	n.WithInfo(slot, func(answer []byte) { number = cl.NumberIn(answer) }, head...)
	return number
}
