package known

import (
	"fmt"
	"slices"
)

// GPU is one of the machine's GPUs, as the system shows it.
type GPU struct {
	Name   string
	Family *Family
	// Address is its PCI address, or "". The IDs are 0 if it is not on PCI.
	Address            string
	VendorID, DeviceID uint32
	// KernelDriver is "" if it has none, or that is not known.
	KernelDriver string
	// Node is the device file through which it is reached, without the root, or "". It need not exist.
	Node string
	// Instance is its device instance ID on Windows, if it is not on PCI.
	Instance string
}

// ID returns "1002:744c", or "" for a GPU that is not on PCI.
func (g GPU) ID() string {
	if g.VendorID == 0 {
		return ""
	}
	return fmt.Sprintf("%04x:%04x", g.VendorID, g.DeviceID)
}

// IsForGuests reports whether it is set aside for virtual machines.
func (g GPU) IsForGuests() bool {
	return slices.Contains([]string{"vfio-pci", "pci-stub", "pciback"}, g.KernelDriver)
}

// IsUnbound reports whether it is on PCI, and Linux has no driver for it.
func (g GPU) IsUnbound() bool { return g.Address != "" && g.KernelDriver == "" }

// IsIntegrated reports whether it is known to be part of the processor. Intel's always has the same address.
func (g GPU) IsIntegrated() bool { return g.VendorID == intelVendor && g.Address == "0000:00:02.0" }

// IsWSL reports whether it stands for all the GPUs of Windows.
func (g GPU) IsWSL() bool { return g.Node == wslNode }
