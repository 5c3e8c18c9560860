package icd

import (
	"errors"
	"slices"
	"strings"
	"sync/atomic"

	"clmux/internal/cl"
	"clmux/internal/native"
)

// managedTag marks a table of cl_khr_icd 2.0 (loader-managed dispatch), in slots 0 and 31. It is "OPENCL31", or the
// low half of that on a 32-bit target.
const managedTag = 0x4F50454E434C3331 & (1<<(8*native.WordSize) - 1)

// Platform is one of a driver's platforms.
type Platform struct {
	ID          uintptr
	Vendor      *Vendor
	Name        string
	Suffix      string
	VersionText string
	// Version is what VersionText claims, or 1.0 if it cannot be read.
	Version cl.Version
}

func (h handshake) addPlatform(id uintptr) error {
	var table uintptr
	if first := h.readableWords(id, 1); len(first) > 0 {
		table = first[0]
	}
	words := h.readableWords(table, cl.SlotCount)
	if len(words) <= int(cl.GetPlatformInfo) {
		return errors.New("has no dispatch table")
	}
	vendor, err := h.vendorFor(id, table, words)
	if err != nil {
		return err
	}
	platform := &Platform{ID: id, Vendor: vendor}
	if !platform.showsICDExtension() && !h.AssumeICDExtension {
		return errors.New("has neither an ICD suffix nor cl_khr_icd; OCL_ICD_ASSUME_ICD_EXTENSION=1 admits it")
	}
	h.register(platform)
	return nil
}

// readableWords returns as many of count words at address as can be read. It skips the system call if they lie in one
// page of the driver's library.
func (h handshake) readableWords(address uintptr, count int) []uintptr {
	if h.owns(address) && !crossesPage(address, cl.Slot(count-1)) {
		return native.SliceAt[uintptr](address, count)
	}
	return native.ReadableWords(address, count)
}

// vendorFor finds or creates the Vendor for a platform's table, and makes sure that it can call clGetPlatformInfo.
func (h handshake) vendorFor(id, table uintptr, words []uintptr) (*Vendor, error) {
	firstTag := words[cl.GetPlatformIDs] == managedTag
	secondTag := len(words) > int(cl.UnloadCompiler) && words[cl.UnloadCompiler] == managedTag
	switch {
	case firstTag != secondTag:
		return nil, errors.New("has only one of the two tags of cl_khr_icd 2.0")
	case firstTag:
		return h.managedVendor(id, table, len(words))
	}
	for _, platform := range h.Platforms {
		if platform.Vendor.Table == table {
			return platform.Vendor, nil
		}
	}
	vendor := newVendor(h.Driver, table)
	// The words past the end of a short table are copied too.
	native.Unchecked(func() {
		vendor.readableSlots = cl.Slot(copy(vendor.Entries[:], words))
		h.addModulesOfEntries(vendor)
	})
	if !vendor.HasFor(uint64(id), cl.GetPlatformInfo) {
		vendor.platformInfo = h.function(cl.GetPlatformInfo.String())
	}
	return vendor, nil
}

// addModulesOfEntries records the other modules that the table points into. Finding a module may take the dynamic
// linker's lock, so it is done during the handshake and not in a later call.
func (h handshake) addModulesOfEntries(vendor *Vendor) {
	var ownStart, ownEnd uintptr
	if len(h.modules) > 0 {
		ownStart, ownEnd = h.modules[0].CodeAround(h.Lookup)
	}
	for slot, entry := range &vendor.Entries {
		if entry == 0 || entry >= ownStart && entry < ownEnd {
			continue
		}
		if _, isCode := h.baseOf(entry); !isCode && slot >= cl.ShortestTable {
			return // The table may have ended.
		} else if isCode && !h.owns(entry) {
			h.addModuleAt(entry)
			h.recordDefinitions()
		}
	}
}

// managedVendor builds the table of a cl_khr_icd 2.0 platform and hands it to the driver.
func (h handshake) managedVendor(id, table uintptr, readableSlots int) (*Vendor, error) {
	const getAddressName, setDataName = "clIcdGetFunctionAddressForPlatformKHR", "clIcdSetPlatformDispatchDataKHR"
	getAddress, setData := h.function(getAddressName), h.function(setDataName)
	if getAddress == 0 || setData == 0 {
		return nil, errors.New("claims cl_khr_icd 2.0 without both " + getAddressName + " and " + setDataName)
	}
	vendor := newVendor(h.Driver, table)
	vendor.DispatchData, vendor.readableSlots = dispatchDataOf(id), cl.Slot(readableSlots)
	name := native.New[[64]byte]()
	defer native.Free(name)
	for slot := range cl.Slot(cl.SlotCount) {
		name[copy(name[:], slot.String())] = 0
		vendor.Entries[slot] = native.Call(getAddress, id, native.AddressOf(name))
	}
	h.addModulesOfEntries(vendor)
	for slot := range cl.Slot(cl.SlotCount) {
		vendor.DispatchData[slot], _ = h.redirect(slot, vendor.Entries[slot])
	}
	// A driver may refuse because it already has dispatch data, ours or another loader's. Either identifies its objects.
	status := cl.Status(native.Call(setData, id, native.AddressOf(vendor.DispatchData)))
	if status != cl.Success && currentDispatchData(id) == 0 {
		return nil, errors.New("refused its dispatch data with " + status.String())
	}
	return vendor, nil
}

// dispatchDataNode holds one platform's dispatch data. The driver keeps that address even if the platform is rejected
// afterwards, so the data is never freed.
type dispatchDataNode struct {
	next     *dispatchDataNode
	platform uintptr
	table    *cl.Table
}

var allDispatchData atomic.Pointer[dispatchDataNode]

// dispatchDataOf returns a platform's dispatch data, which is the same table at every handshake. The global list
// keeps it from being reclaimed after a search that finds no platform.
func dispatchDataOf(platform uintptr) *cl.Table {
	for node := allDispatchData.Load(); node != nil; node = node.next {
		if node.platform == platform {
			return node.table
		}
	}
	node := &dispatchDataNode{platform: platform, table: native.New[cl.Table]()}
	for node.next = allDispatchData.Load(); !allDispatchData.CompareAndSwap(node.next, node); {
		node.next = allDispatchData.Load()
	}
	return node.table
}

// showsICDExtension reports whether the platform has an ICD suffix or lists cl_khr_icd. It also sets p.Suffix.
func (p *Platform) showsICDExtension() bool {
	var status cl.Status
	if p.Suffix, status = p.Text(cl.PlatformICDSuffix); status == cl.Success {
		return true
	}
	extensions, _ := p.Text(cl.PlatformExtensions)
	return slices.Contains(strings.Fields(extensions), "cl_khr_icd")
}

// register reads a platform's name and version, and adds the platform to its vendor and driver.
func (h handshake) register(p *Platform) {
	p.Name, _ = p.Text(cl.PlatformName)
	p.VersionText, _ = p.Text(cl.PlatformVersion)
	version, _ := cl.VersionAfter(p.VersionText, "OpenCL ")
	p.Version = max(version, cl.Version10)
	p.Vendor.Platforms, p.Vendor.Version = append(p.Vendor.Platforms, p), max(p.Vendor.Version, p.Version)
	p.Vendor.minSlots = shortestTableOf(p.Vendor.Version)
	h.Platforms = append(h.Platforms, p)
}

// Vendors returns the distinct vendors of the driver's platforms.
func (d *Driver) Vendors() []*Vendor {
	var vendors []*Vendor
	for _, platform := range d.Platforms {
		if !slices.Contains(vendors, platform.Vendor) {
			vendors = append(vendors, platform.Vendor)
		}
	}
	return vendors
}
