package icd

import (
	"sync/atomic"

	"clmux/internal/cl"
	"clmux/internal/native"
)

// equivalent is an extension function that became core with its meaning unchanged.
type equivalent struct {
	core cl.Slot
	// twin is the extension function's own slot, or noTwin.
	twin cl.Slot
}

const noTwin cl.Slot = -1

var equivalents = [...]equivalent{
	{cl.RetainDevice, cl.RetainDeviceEXT},
	{cl.ReleaseDevice, cl.ReleaseDeviceEXT},
	{cl.CreateCommandQueueWithProperties, noTwin},
	{cl.CreateProgramWithIL, noTwin},
	{cl.GetKernelSubGroupInfo, cl.GetKernelSubGroupInfoKHR},
	{cl.GetKernelSuggestedLocalWorkSize, noTwin},
}

// coreSlotOf returns the core function that an extension's slot became.
func coreSlotOf(extension cl.Slot) (core cl.Slot, exists bool) {
	for _, e := range &equivalents {
		if e.twin == extension {
			return e.core, true
		}
	}
	return 0, false
}

// foundEquivalent is what look-up gave, which may be 0.
type foundEquivalent struct {
	function atomic.Uintptr
	// lookUp is the function that was asked, plus one. If the driver replaces it, the new one is asked.
	lookUp atomic.Uintptr
}

// Equivalent returns the extension function that does the work of a slot for an object, or 0.
// The driver is asked at the first use and not while it is loaded: a program
// that has no need of one should cause no call.
func (v *Vendor) Equivalent(object uint64, slot cl.Slot) uintptr {
	for i, e := range &equivalents {
		if e.core != slot {
			continue
		}
		if e.twin != noTwin {
			if function := v.Read(uintptr(object), e.twin).Function; function != 0 {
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

// lookUpEquivalent asks each platform of the table. An object does not tell which
// of them it belongs to, so they must not disagree.
func (v *Vendor) lookUpEquivalent(e equivalent) (shared uintptr) {
	var scratch native.Scratch
	defer scratch.Release()
	name, _ := scratch.Take(64)
	if e.twin != noTwin {
		copy(name.Bytes(), e.twin.String())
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
