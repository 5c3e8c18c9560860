package icd

import (
	"sync/atomic"

	"clmux/internal/cl"
	"clmux/internal/native"
)

// equivalent is an extension function that became core with its meaning unchanged.
type equivalent struct {
	core cl.Slot
	// extension is the extension function's slot, or noSlot if it has none in the dispatch table.
	extension cl.Slot
}

const noSlot cl.Slot = -1

var equivalents = [...]equivalent{
	{cl.RetainDevice, cl.RetainDeviceEXT},
	{cl.ReleaseDevice, cl.ReleaseDeviceEXT},
	{cl.CreateCommandQueueWithProperties, noSlot},
	{cl.CreateProgramWithIL, noSlot},
	{cl.GetKernelSubGroupInfo, cl.GetKernelSubGroupInfoKHR},
	{cl.GetKernelSuggestedLocalWorkSize, noSlot},
}

// coreSlotOf returns the slot of an extension function's core equivalent.
func coreSlotOf(extension cl.Slot) (core cl.Slot, exists bool) {
	for _, e := range &equivalents {
		if e.extension == extension {
			return e.core, true
		}
	}
	return 0, false
}

// foundEquivalent caches the address that the driver returned for an extension function, which may be 0.
type foundEquivalent struct {
	function atomic.Uintptr
	// lookUp is the address of the clGetExtensionFunctionAddressForPlatform that was asked, plus one so that 0 means
	// "not asked yet". If the driver replaces that entry, the new function is asked.
	lookUp atomic.Uintptr
}

// Equivalent returns the extension function that can replace a core function for an object, or 0. The driver is asked
// on first use and not at load time, so a program that needs no such function causes no extra call.
func (v *Vendor) Equivalent(object uint64, slot cl.Slot) uintptr {
	for i, e := range &equivalents {
		if e.core != slot {
			continue
		}
		if e.extension != noSlot {
			if function := v.Read(uintptr(object), e.extension).Function; function != 0 {
				return function
			}
		}
		found, lookUp := &v.equivalents[i], v.Read(uintptr(object), cl.GetExtensionFunctionAddressForPlatform).Function+1
		if found.lookUp.Load() != lookUp {
			found.function.Store(v.lookUpEquivalent(e))
			found.lookUp.Store(lookUp)
		}
		return found.function.Load()
	}
	return 0
}

// lookUpEquivalent asks each of the vendor's platforms for the extension function. An object does not say which
// platform it belongs to, so the result is 0 if two platforms return different functions.
func (v *Vendor) lookUpEquivalent(e equivalent) (shared uintptr) {
	var scratch native.Scratch
	defer scratch.Release()
	name, _ := scratch.Take(64)
	if e.extension != noSlot {
		copy(name.Bytes(), e.extension.String())
	} else {
		copy(name.Bytes()[copy(name.Bytes(), e.core.String()):], "KHR")
	}
	for _, platform := range v.Platforms {
		address := platform.Extension(name.Address)
		if address == 0 || !v.Driver.mayBeCode(address) || loaderAt(address) != nil {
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
