package doctor

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"clmux/cmd/clmux/internal/diagnosis/finding"
	"clmux/cmd/clmux/internal/diagnosis/known"
	"clmux/cmd/clmux/internal/shared/ui"
)

// This file lists the machine's GPUs, and finds which drivers serve each.

// GPU is one of the machine's GPUs.
type GPU struct {
	Name         string `json:"name"`
	PCIAddress   string `json:"pci_address,omitempty"`
	PCIID        string `json:"pci_id,omitempty"`
	KernelDriver string `json:"kernel_driver,omitempty"`
	// ServedBy is empty if no registered driver offers it.
	ServedBy ui.List[Service] `json:"served_by"`

	found known.GPU
}

// Service is a driver's device for a GPU.
type Service struct {
	Driver string `json:"driver"`
	Device string `json:"device"`
}

func (g *GPU) isServed() bool { return len(g.ServedBy) > 0 }

func (g *GPU) serve(device *Device) {
	if service := (Service{device.driver.Name, device.Name}); !slices.Contains(g.ServedBy, service) {
		g.ServedBy = append(g.ServedBy, service)
	}
}

// listGPUs matches each device to the GPU at its PCI address, or else to the likeliest one of its vendor.
func (e *examination) listGPUs() {
	for _, found := range e.machine.Hardware().GPUs() {
		e.GPUs = append(e.GPUs, &GPU{Name: found.Name, PCIAddress: found.Address, PCIID: found.ID(), KernelDriver: found.KernelDriver, found: found})
	}
	var unplaced []*Device
	for _, device := range e.devices() {
		if i := slices.IndexFunc(e.GPUs, func(gpu *GPU) bool { return isSameAddress(gpu.PCIAddress, device.PCIAddress) }); i >= 0 {
			e.GPUs[i].serve(device)
		} else if isGPU(device.found) {
			unplaced = append(unplaced, device)
		}
	}
	// A device whose vendor is not known gets what the others leave.
	slices.SortStableFunc(unplaced, func(a, b *Device) int { return cmp.Compare(b.pciVendor(), a.pciVendor()) })
	for _, device := range unplaced {
		if len(e.GPUs) == 0 {
			break
		}
		if gpu := slices.MaxFunc(e.GPUs, func(a, b *GPU) int { return a.likeness(device) - b.likeness(device) }); gpu.likeness(device) > 0 {
			gpu.serve(device)
		}
	}
}

// pciVendor returns 0 unless the device or its driver is of a vendor whose GPUs are on PCI.
func (d *Device) pciVendor() uint32 {
	if row := d.driver.known(); row != nil && row.PCIVendor != "" {
		id, _ := strconv.ParseUint(row.PCIVendor, 0, 32) // The table holds numbers.
		return uint32(id)
	}
	if known.IsPCIVendor(d.found.VendorID) {
		return d.found.VendorID
	}
	return 0
}

// likeness is higher the more speaks for a device being this GPU, and 0 if it cannot be.
func (g *GPU) likeness(device *Device) int {
	vendor, family := device.pciVendor(), g.found.Family
	isTaken := slices.ContainsFunc(g.ServedBy, func(s Service) bool { return s.Driver == device.driver.Name })
	switch {
	case g.found.IsWSL():
		return 1
	case isTaken || g.found.IsForGuests() || g.found.IsUnbound() || vendor != 0 && vendor != g.found.VendorID:
		return 0
	case family.IsOwn(device.driver.Library):
		return 4
	case family.MayUse(device.driver.Library):
		return 3
	case !g.isServed():
		return 2
	case vendor != 0:
		return 1
	default:
		return 0
	}
}

// place says where the GPU is: its PCI address, its IDs, its device file, or its device on Windows.
func (g *GPU) place() string { return cmp.Or(g.PCIAddress, g.PCIID, g.found.Node, g.found.Instance) }

func (r *Report) printGPUs(p *ui.Printer) {
	if len(r.GPUs) == 0 {
		return
	}
	p.Line(ui.Bold.Of("GPUs"))
	for _, gpu := range r.GPUs {
		facts := slices.DeleteFunc([]string{gpu.place(), gpu.PCIID}, func(fact string) bool { return fact == "" })
		if gpu.KernelDriver != "" {
			facts = append(facts, "kernel driver "+gpu.KernelDriver)
		}
		fact(p, "GPU", gpu.Name+" ("+strings.Join(slices.Compact(facts), ", ")+")")
		for _, service := range gpu.ServedBy {
			fact(p, "  served by", service.Driver+", as "+service.Device)
		}
		if !gpu.isServed() {
			fact(p, "  served by", "no driver")
		}
	}
	finding.Print(p, 2, r.gpuFindings)
	p.Line()
}
