package icd

import (
	"clmux/internal/cl"
	"clmux/internal/dynlib"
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

func (e equivalent) name() string {
	if e.twin != noTwin {
		return e.twin.String()
	}
	return e.core.String() + "KHR"
}

// noEquivalent is remembered where look-up found nothing.
const noEquivalent = 1

// Equivalent returns the extension function that does the work of a slot, or 0.
// The driver is asked at the first use and not while it is loaded: a program
// that has no need of one should cause no call.
func (v *Vendor) Equivalent(slot cl.Slot) uintptr {
	if v.equivalents[slot].Load() == noEquivalent {
		return 0
	}
	return v.lookUpEquivalent(slot)
}

// lookUpEquivalent is apart so that Equivalent can be inlined.
func (v *Vendor) lookUpEquivalent(slot cl.Slot) uintptr {
	if known := v.equivalents[slot].Load(); known > noEquivalent {
		return known
	}
	var address uintptr
	for _, e := range equivalents {
		if e.core == slot {
			address = v.findEquivalent(e)
		}
	}
	v.equivalents[slot].Store(max(address, noEquivalent))
	return address
}

// findEquivalent asks each platform of the table. An object does not tell which
// of them it belongs to, so they must not disagree.
func (v *Vendor) findEquivalent(e equivalent) (shared uintptr) {
	if e.twin != noTwin && v.Has(e.twin) {
		return v.Functions[e.twin]
	}
	name := native.NewString(e.name())
	defer name.Free()
	for _, platform := range v.Platforms {
		addresses := dynlib.NewLateMap(v.Driver.module) // Each look-up may make new code.
		address := platform.Extension(name.Address)
		if address == 0 || !addresses.MayBeCode(address) || (&loaderTest{addresses: &addresses}).holds(address) {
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
	if p.Vendor.Has(cl.GetExtensionFunctionAddressForPlatform) {
		return p.Vendor.Invoke(cl.GetExtensionFunctionAddressForPlatform, uint64(p.ID), uint64(name))
	}
	return p.Vendor.Driver.LookUp(name)
}
