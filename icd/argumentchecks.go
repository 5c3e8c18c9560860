package icd

import (
	"clmux/internal/cl"
	"clmux/internal/native"
)

// CheckArguments returns an error code for arguments that would make a driver abort, or else cl.Success. Call it for
// the slots where Vendor.ChecksArguments is true.
func CheckArguments(slot cl.Slot, args *[cl.MaxParams]uint64) cl.Status {
	switch {
	case slot == cl.CreateCommandQueueWithProperties && cl.PropertyList(args[2]).WantsDeviceQueue():
		return cl.InvalidQueueProperties
	case slot == cl.CreateImage && hasLevelsOrSamples(args[3]), slot == cl.CreateImageWithProperties && hasLevelsOrSamples(args[4]):
		return cl.InvalidImageDescriptor
	default:
		return cl.Success
	}
}

func hasLevelsOrSamples(descriptor uint64) bool {
	return native.At[cl.ImageDescriptor](uintptr(descriptor)).HasLevelsOrSamples()
}
