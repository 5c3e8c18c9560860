package icd

import (
	"errors"
	"slices"
	"strings"
	"sync/atomic"

	"clmux/internal/cl"
	"clmux/internal/native"
)

// managedTag stands in slots 0 and 31 of a cl_khr_icd 2.0 table: "OPENCL31", or its low half.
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
	var key uintptr
	if first := h.readableWords(id, 1); len(first) > 0 {
		key = first[0]
	}
	words := h.readableWords(key, cl.SlotCount)
	if len(words) <= int(cl.GetPlatformInfo) {
		return errors.New("has no dispatch table")
	}
	vendor, err := h.vendorFor(id, key, words)
	if err != nil {
		return err
	}
	platform := &Platform{ID: id, Vendor: vendor}
	if !platform.showsICDExtension() && !h.AssumeICDExtension {
		return errors.New("has neither an ICD suffix nor cl_khr_icd; OCL_ICD_ASSUME_ICD_EXTENSION=1 admits it")
	}
	h.admit(platform)
	return nil
}

// readableWords asks the kernel unless the words lie in one page of the driver's library.
func (h handshake) readableWords(address uintptr, count int) []uintptr {
	if h.owns(address) && !crossesPage(address, cl.Slot(count-1)) {
		return native.SliceAt[uintptr](address, count)
	}
	return native.ReadableWords(address, count)
}

// vendorFor returns the platform's Vendor, able to answer clGetPlatformInfo.
func (h handshake) vendorFor(id, key uintptr, words []uintptr) (*Vendor, error) {
	firstTag := words[cl.GetPlatformIDs] == managedTag
	secondTag := len(words) > int(cl.UnloadCompiler) && words[cl.UnloadCompiler] == managedTag
	switch {
	case firstTag != secondTag:
		return nil, errors.New("has only one of the two tags of cl_khr_icd 2.0")
	case firstTag:
		return h.managedVendor(id, key, len(words))
	}
	for _, platform := range h.Platforms {
		if platform.Vendor.Key == key {
			return platform.Vendor, nil
		}
	}
	vendor := newVendor(h.Driver, key)
	// The words past the end of a short table are copied too.
	native.Unchecked(func() {
		vendor.readable = cl.Slot(copy(vendor.Entries[:], words))
		h.meetEntries(vendor)
	})
	if !vendor.HasFor(uint64(id), cl.GetPlatformInfo) {
		vendor.platformInfo = h.function(cl.GetPlatformInfo.String())
	}
	return vendor, nil
}

// meetEntries asks now what would take a lock later, about the functions that lie outside the driver's own library.
func (h handshake) meetEntries(vendor *Vendor) {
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
			h.meet(entry)
			h.recordDefinitions()
		}
	}
}

// managedVendor builds the table of a cl_khr_icd 2.0 platform and hands it to the driver.
func (h handshake) managedVendor(id, key uintptr, readable int) (*Vendor, error) {
	const getAddressName, setDataName = "clIcdGetFunctionAddressForPlatformKHR", "clIcdSetPlatformDispatchDataKHR"
	getAddress, setData := h.function(getAddressName), h.function(setDataName)
	if getAddress == 0 || setData == 0 {
		return nil, errors.New("claims cl_khr_icd 2.0 without both " + getAddressName + " and " + setDataName)
	}
	vendor := newVendor(h.Driver, key)
	vendor.DispatchData, vendor.readable = dispatchDataOf(id), cl.Slot(readable)
	name := native.New[[64]byte]()
	defer native.Free(name)
	for slot := range cl.Slot(cl.SlotCount) {
		name[copy(name[:], slot.String())] = 0
		vendor.Entries[slot] = native.Call(getAddress, id, native.AddressOf(name))
	}
	h.meetEntries(vendor)
	for slot := range cl.Slot(cl.SlotCount) {
		vendor.DispatchData[slot], _ = h.redirect(slot, vendor.Entries[slot])
	}
	status := cl.Status(native.Call(setData, id, native.AddressOf(vendor.DispatchData)))
	if data, _ := native.Peek(id + native.WordSize); status != cl.Success && data != native.AddressOf(vendor.DispatchData) {
		return nil, errors.New("refused its dispatch data with " + status.String())
	}
	return vendor, nil
}

// givenData is the dispatch data of one platform. Its driver keeps the address even if the platform is then left out.
type givenData struct {
	next     *givenData
	platform uintptr
	table    *cl.Table
}

var allGivenData atomic.Pointer[givenData]

// dispatchDataOf returns the same table at every handshake, and keeps it from being reclaimed.
func dispatchDataOf(platform uintptr) *cl.Table {
	for given := allGivenData.Load(); given != nil; given = given.next {
		if given.platform == platform {
			return given.table
		}
	}
	given := &givenData{platform: platform, table: native.New[cl.Table]()}
	for given.next = allGivenData.Load(); !allGivenData.CompareAndSwap(given.next, given); {
		given.next = allGivenData.Load()
	}
	return given.table
}

// showsICDExtension also reads the suffix.
func (p *Platform) showsICDExtension() bool {
	var status cl.Status
	if p.Suffix, status = p.Text(cl.PlatformICDSuffix); status == cl.Success {
		return true
	}
	extensions, _ := p.Text(cl.PlatformExtensions)
	return slices.Contains(strings.Fields(extensions), "cl_khr_icd")
}

// admit reads a platform's name and version, and adds it to its vendor and driver.
func (h handshake) admit(p *Platform) {
	p.Name, _ = p.Text(cl.PlatformName)
	p.VersionText, _ = p.Text(cl.PlatformVersion)
	claimed, _ := cl.VersionAfter(p.VersionText, "OpenCL ")
	p.Version = max(claimed, cl.Version10)
	p.Vendor.Platforms, p.Vendor.Version = append(p.Vendor.Platforms, p), max(p.Vendor.Version, p.Version)
	p.Vendor.claimed = shortestTableOf(p.Vendor.Version)
	h.Platforms = append(h.Platforms, p)
}

// Vendors returns those of the driver's platforms, each once.
func (d *Driver) Vendors() []*Vendor {
	var vendors []*Vendor
	for _, platform := range d.Platforms {
		if !slices.Contains(vendors, platform.Vendor) {
			vendors = append(vendors, platform.Vendor)
		}
	}
	return vendors
}
