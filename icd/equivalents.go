package icd

import (
	"sync/atomic"

	"clmux/internal/cl"
	"clmux/internal/native"
)

// foundEquivalent caches the address that the driver returned for an extension function, which may be 0.
type foundEquivalent struct {
	function atomic.Uintptr
	// lookUp is the address of the clGetExtensionFunctionAddressForPlatform that was asked, plus one so that 0 means
	// "not asked yet". If the driver replaces that entry, the new function is asked.
	lookUp atomic.Uintptr
}

// Equivalent returns the first of the driver's extension functions that can serve a slot for an object, or 0. The
// slot is the core function's, or the extension function's own.
func (v *Vendor) Equivalent(object uint64, slot cl.Slot) uintptr {
	for row := range cl.Equivalents {
		if e := &cl.Equivalents[row]; e.Core == slot || e.Slot == slot {
			if function := v.findEquivalent(object, row); function != 0 {
				return function
			}
		}
	}
	return 0
}

// HasEquivalent reports whether the driver has the function in a row of cl.Equivalents.
func (v *Vendor) HasEquivalent(object uint64, row int) bool {
	return v.findEquivalent(object, row) != 0
}

// findEquivalent asks the driver on first use and not at load time, so a program that needs no such function causes
// no extra call.
func (v *Vendor) findEquivalent(object uint64, row int) uintptr {
	e := &cl.Equivalents[row]
	if e.Slot != cl.NoSlot {
		if function := v.Read(uintptr(object), e.Slot).Function; function != 0 {
			return function
		}
	}
	found, lookUp := &v.equivalents[row], v.Read(uintptr(object), cl.GetExtensionFunctionAddressForPlatform).Function+1
	if found.lookUp.Load() != lookUp {
		found.function.Store(v.lookUpEquivalent(e))
		found.lookUp.Store(lookUp)
	}
	return found.function.Load()
}

// lookUpEquivalent asks each of the vendor's platforms for the extension function. An object does not say which
// platform it belongs to, so the result is 0 if two platforms return different functions.
func (v *Vendor) lookUpEquivalent(e *cl.Equivalent) (shared uintptr) {
	var scratch native.Scratch
	defer scratch.Release()
	name, _ := scratch.Take(64)
	copy(name.Bytes(), e.Name())
	for _, platform := range v.Platforms {
		address := platform.Extension(name.Address)
		if address == 0 || !v.Driver.mayBeCode(address) || isLoadersCode(address) {
			continue
		}
		if shared != 0 && shared != address {
			return 0
		}
		shared = address
	}
	return shared
}

// Extension asks the platform for the function that a C string names.
func (p *Platform) Extension(name uintptr) uintptr {
	if function, exists := p.Vendor.Invoke(cl.GetExtensionFunctionAddressForPlatform, uint64(p.ID), uint64(name)); exists {
		return function
	}
	return p.Vendor.Driver.LookUp(name)
}
