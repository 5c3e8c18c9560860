package buildretry

import (
	"clmux/icd"
	"clmux/icd/translate"
	"clmux/internal/cl"
	"clmux/internal/native"
)

// A kernel gives its program back even after that is released, so references to kernels count in Retrier.given too.

func makesKernels(slot cl.Slot) bool {
	return slot == cl.CreateKernel || slot == cl.CloneKernel || slot == cl.CreateKernelsInProgram
}

// CountsKernels reports whether AddKernels must see the results of a slot. r may be nil.
func (r *Retrier) CountsKernels(slot cl.Slot) bool {
	return makesKernels(slot) && r != nil && r.hasRetried.Load()
}

// AddKernels counts the kernels that a call has made.
func (r *Retrier) AddKernels(vendor *icd.Vendor, call *translate.Call) {
	if call.Status != cl.Success || cl.Functions[call.Slot].HasValue && call.Value == 0 {
		return
	}
	switch slot, subject := cl.Slot(call.Slot), call.Args[0]; {
	case slot == cl.CreateKernel:
		r.given.Retain(uintptr(subject))
	case slot == cl.CloneKernel:
		r.given.Retain(programOf(vendor, call))
	case call.Args[2] != 0 && r.given.IsHeld(uintptr(subject)):
		// The program need not have asked how many there are.
		count := native.At[uint32](native.AddressOf(&call.Scratch[0]))
		if vendor.Call(slot, subject, 0, 0, uint64(native.AddressOf(count))) == cl.Success {
			for range *count {
				r.given.Retain(uintptr(subject))
			}
		}
	}
}

// programOf returns the program of the kernel that is a call's first argument, or 0.
func programOf(vendor *icd.Vendor, call *translate.Call) uintptr {
	return uintptr(number(vendor, call, cl.GetKernelInfo, call.Args[0], cl.KernelProgram, native.WordSize))
}
