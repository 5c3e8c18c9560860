package translate

import (
	"slices"

	"clmux/icd"
	"clmux/internal/cl"
)

// countDeviceReference serves clRetainDevice and clReleaseDevice. Only a sub-device has a reference count.
func (t *Translator) countDeviceReference(call *Call) cl.Status {
	device, failure := call.Args[0], t.throughEquivalent(call)
	if failure == cl.Success {
		return cl.Success
	}
	if t.vendor.HasFor(device, cl.CreateSubDevices) || t.vendor.HasFor(device, cl.CreateSubDevicesEXT) {
		switch parent, known := t.parentOf(call, device); {
		case parent != 0:
			return failure
		case known:
			return cl.Success
		}
	}
	call.ClearRefusal()
	_, status := t.number(call, cl.GetDeviceInfo, device, cl.DeviceType, 8)
	return status
}

func (t *Translator) parentOf(call *Call, device uint64) (parent uint64, known bool) {
	for _, param := range [...]uint64{deviceParent, deviceParentEXT} {
		if parent, status := t.number(call, cl.GetDeviceInfo, device, param, wordSize); status == cl.Success {
			return parent, true
		}
	}
	return 0, false
}

func (t *Translator) isPlatform(handle uint64) bool {
	return slices.ContainsFunc(t.vendor.Driver.Platforms, func(p *icd.Platform) bool { return uint64(p.ID) == handle })
}

func (t *Translator) unloadCompiler(call *Call) cl.Status {
	if !t.isPlatform(call.Args[0]) {
		return cl.InvalidPlatform
	}
	// The call is only a hint, so it succeeds even if the driver lacks clUnloadCompiler.
	t.vendor.Call(cl.UnloadCompiler)
	return cl.Success
}

func (t *Translator) extensionAddress(call *Call) cl.Status {
	if name := call.Args[1]; name != 0 && t.isPlatform(call.Args[0]) {
		call.Value = uint64(t.vendor.Driver.LookUp(uintptr(name)))
	}
	return cl.Success
}
