package icd

import (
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

func (e equivalent) name() string {
	if e.twin != noTwin {
		return e.twin.String()
	}
	return e.core.String() + "KHR"
}

// Equivalent returns the extension function that does the work of a slot which
// the driver lacks, or 0. It has the slot's signature.
func (v *Vendor) Equivalent(slot cl.Slot) uintptr {
	for i := range equivalents {
		if equivalents[i].core == slot {
			return v.equivalents[i]
		}
	}
	return 0
}

// findEquivalents asks only for what the driver lacks, so a complete one sees no call.
func (v *vetter) findEquivalents(vendor *Vendor) {
	for i, e := range equivalents {
		switch {
		case vendor.Has(e.core):
		case e.twin != noTwin && vendor.Has(e.twin):
			vendor.equivalents[i] = vendor.Functions[e.twin]
		default:
			vendor.equivalents[i] = v.sharedExtension(vendor.Platforms, e.name())
		}
	}
}

// sharedExtension returns the function that the platforms offer by a name. An
// object does not tell which of them it belongs to, so they must not disagree.
func (v *vetter) sharedExtension(platforms []*Platform, name string) (shared uintptr) {
	text := native.NewString(name)
	defer text.Free()
	for _, platform := range platforms {
		address := platform.extension(text.Address)
		if address == 0 || v.isData(address) || v.inLoader(address) {
			continue
		}
		if shared != 0 && shared != address {
			return 0
		}
		shared = address
	}
	return shared
}

func (p *Platform) extension(name uintptr) uintptr {
	if p.Vendor.Has(cl.GetExtensionFunctionAddressForPlatform) {
		return p.Vendor.Invoke(cl.GetExtensionFunctionAddressForPlatform, uint64(p.ID), uint64(name))
	}
	return native.Call(p.Vendor.Driver.Lookup, name)
}
