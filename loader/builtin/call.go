package builtin

import (
	"runtime"
	"structs"
	"unsafe"

	"clmux/internal/cl"
	"clmux/internal/native"
)

// Call is one call of the API. It lies on the calling thread's stack, so the addresses of its fields may be
// given to C, and a layer must not keep it after Handle returns. Its layout is that of clmux_layer_call in C.
type Call struct {
	_ structs.HostLayout
	// Thread is the calling thread's ID, and Caller is the call's return address. Both are 0 in a call that an earlier layer of the same Side made.
	Thread, Caller uint64
	Args           [cl.MaxParams]uint64
	// Frame is the frame pointer of the C function that Caller called, or 0 if Caller is.
	Frame uint64
	// Value is the handle or pointer to return. Status is the error code, which the stub returns or stores through errcode_ret.
	Value  uint64
	Status cl.Status
	Slot   int16
	// Side is that of the stub that the call entered.
	Side Side
}

// Function describes the function that was called.
func (c *Call) Function() *cl.Function { return &cl.Functions[c.Slot] }

// Words returns Thread, Caller and the function's arguments as one slice, without copying them.
func (c *Call) Words() []uint64 {
	return (*[2 + cl.MaxParams]uint64)(unsafe.Pointer(&c.Thread))[:2+c.Function().ParamCount]
}

// ForwardTo passes a call to a C function with its slot's signature, and sets its Value and Status.
func (c *Call) ForwardTo(target uintptr) {
	function := c.Function()
	args := c.Args[:function.ParamCount]
	switch {
	case function.HasErrcode:
		// The layers need the error code even if the program passed NULL for errcode_ret.
		errcode := &args[len(args)-1]
		original := *errcode
		if c.Status = cl.Success; original == 0 {
			*errcode = uint64(native.AddressOf(&c.Status))
		}
		c.Value = uint64(native.CallWide(target, function.Wide, function.Narrow, args...))
		c.Status, *errcode = *native.At[cl.Status](uintptr(*errcode)), original
	case function.HasStatus:
		c.Status = cl.Status(native.CallWide(target, function.Wide, function.Narrow, args...))
	default:
		result := native.CallWide(target, function.Wide, function.Narrow, args...)
		if c.Status = cl.Success; function.HasValue {
			c.Value = uint64(result)
		}
	}
}

// Thread returns the current thread's ID, as in Call.Thread.
func (s *System) Thread() uint32 { return threadID(uint64(native.Call(s.CurrentThread))) }

// threadID converts a result of clmux_os_thread to the ID that the system's tools show.
// On Linux that result is the ID of the thread's CPU clock, which encodes the thread's ID.
func threadID(thread uint64) uint32 {
	if runtime.GOOS == "linux" {
		return ^uint32(thread) >> 3
	}
	return uint32(thread)
}
