package trial

import (
	"encoding/binary"
	"fmt"
	"slices"
)

// The standard query for a device's PCI address, and NVIDIA's and AMD's own.
const (
	devicePCIBusInfo  = 0x410F
	devicePCIBusNV    = 0x4008
	devicePCISlotNV   = 0x4009
	devicePCIDomainNV = 0x400A
	deviceTopologyAMD = 0x4037
)

// pciAddress returns "0000:03:00.0", or "03:00.0" where the driver does not tell the domain, or "".
func pciAddress(extensions []string, ask func(param uint64) []byte) string {
	answers := func(extension string, param uint64, answer any) bool {
		if !slices.Contains(extensions, extension) {
			return false
		}
		_, err := binary.Decode(ask(param), binary.NativeEndian, answer)
		return err == nil
	}
	const nvidia, topologyPCIe = "cl_nv_device_attribute_query", 1
	var pci struct{ Domain, Bus, Device, Function uint32 }
	var topology struct {
		Type                  uint32
		_                     [17]byte
		Bus, Device, Function uint8
	}
	var slot uint32
	hasDomain := true
	switch {
	case answers("cl_khr_pci_bus_info", devicePCIBusInfo, &pci) && pci.Domain|pci.Bus|pci.Device|pci.Function != 0:
	case answers(nvidia, devicePCIBusNV, &pci.Bus) && answers(nvidia, devicePCISlotNV, &slot):
		pci.Device, pci.Function, hasDomain = slot>>3, slot&7, answers(nvidia, devicePCIDomainNV, &pci.Domain)
	case answers("cl_amd_device_attribute_query", deviceTopologyAMD, &topology) && topology.Type == topologyPCIe:
		pci.Bus, pci.Device, pci.Function, hasDomain = uint32(topology.Bus), uint32(topology.Device), uint32(topology.Function), false
	}
	address := fmt.Sprintf("%02x:%02x.%x", pci.Bus, pci.Device, pci.Function)
	switch {
	case pci.Domain|pci.Bus|pci.Device|pci.Function == 0: // Zero is the host bridge's address, so it means that the driver does not know.
		return ""
	case hasDomain:
		return fmt.Sprintf("%04x:%s", pci.Domain, address)
	default:
		return address
	}
}
