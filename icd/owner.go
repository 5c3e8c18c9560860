package icd

import (
	"cmp"
	"slices"

	"clmux/internal/cl"
	"clmux/internal/native"
)

// objectWords is the start of every OpenCL object. The second word exists only with cl_khr_icd 2.0.
type objectWords struct{ table, dispatchData uintptr }

// HasTable reports whether a handle and its table pointer are both above the first page, which is never mapped.
func HasTable(object uintptr) bool {
	return object >= native.SmallestPage && native.At[objectWords](object).table >= native.SmallestPage
}

// CanRead reports whether a possibly invalid handle, and the start of its table, can be read. It never faults.
func CanRead(handle uintptr) (can bool) {
	native.Unchecked(func() {
		can = canReadWords(handle, 1) && canReadWords(native.At[objectWords](handle).table, 1) &&
			(!isTagged(native.At[objectWords](handle).table) || canReadWords(handle, 2))
	})
	return can
}

func canReadWords(address, count uintptr) bool {
	return address%native.WordSize == 0 && native.Readable(address, count*native.WordSize)
}

// isTagged reports whether a table begins with the tag of cl_khr_icd 2.0.
func isTagged(table uintptr) bool { return *native.At[uintptr](table) == managedTag }

// OwnerByTable returns the vendor whose platforms have the same table or dispatch data as an object, or nil.
func OwnerByTable(object uintptr, vendors []*Vendor) *Vendor {
	words := native.At[objectWords](object)
	if isTagged(words.table) {
		for _, vendor := range vendors {
			if vendor.IsManaged() && native.AddressOf(vendor.DispatchData) == words.dispatchData {
				return vendor
			}
		}
	}
	for _, vendor := range vendors {
		if vendor.Table == words.table && vendor.isIdentifiedByTable() {
			return vendor
		}
	}
	// Another loader in the process may have replaced our dispatch data.
	for _, vendor := range vendors {
		if vendor.Table == words.table && currentDispatchData(vendor.Platforms[0].ID) == words.dispatchData {
			return vendor
		}
	}
	return nil
}

// currentDispatchData returns 0 if the driver has unmapped the platform.
func currentDispatchData(platform uintptr) uintptr {
	data, _ := native.Peek(platform + native.WordSize)
	return data
}

// isIdentifiedByTable reports whether the table's address is enough to identify the vendor. It is not when platforms
// of cl_khr_icd 2.0 share one tagged table but have different functions or versions.
func (v *Vendor) isIdentifiedByTable() bool {
	return !v.IsManaged() || !slices.ContainsFunc(v.Driver.Platforms, func(p *Platform) bool {
		return p.Vendor.Table == v.Table && (p.Vendor.Entries != v.Entries || p.Version != v.Version)
	})
}

// Owner returns the vendor of an object, or nil. If no platform has the object's table, the functions in the table
// identify the vendor. Owner never faults on a platform, which a driver may have freed at exit.
func Owner(object uintptr, vendors []*Vendor) *Vendor {
	table, byTable := native.At[objectWords](object).table, OwnerByTable(object, vendors)
	// Compare one function too: a platform's table may have been freed, and its address reused by another driver.
	if isTagged(table) || byTable != nil && native.At[cl.Table](table)[cl.GetPlatformInfo] == byTable.Entries[cl.GetPlatformInfo] {
		return byTable
	}
	return cmp.Or(ownerByFunctions(table, vendors), byTable)
}

// ownerByFunctions identifies a vendor from the OpenCL 1.0 functions in a table. It prefers a function that exactly
// one vendor has in the same slot, then one that several have there, and last one that only lies in a vendor's code.
func ownerByFunctions(table uintptr, vendors []*Vendor) *Vendor {
	var byFunction, byLibrary *Vendor
	for slot := cl.Slot(0); slot < cl.ShortestTable; slot++ {
		address := table + uintptr(slot)*native.WordSize
		if slot > 0 && address%native.SmallestPage < native.WordSize && !native.Readable(address, native.WordSize) {
			break
		}
		vendor, count := vendorsWith(*native.At[uintptr](address), slot, vendors)
		switch {
		case count == 1:
			return vendor
		case count > 1 && byFunction == nil:
			byFunction = vendor
		case count == 0 && byLibrary == nil:
			byLibrary = vendor
		}
	}
	return cmp.Or(byFunction, byLibrary)
}

// vendorsWith counts the vendors that have function in slot, and returns the first of them. If the count is 0, it
// returns the first vendor whose code contains the function, or nil.
func vendorsWith(function uintptr, slot cl.Slot, vendors []*Vendor) (first *Vendor, count int) {
	for _, vendor := range vendors {
		switch {
		case function == 0 || !vendor.hasCodeAt(function):
		case vendor.Entries[slot] == function:
			if count++; count == 1 {
				first = vendor
			}
		case first == nil:
			first = vendor
		}
	}
	return first, count
}

// hasCodeAt reports whether a function belongs to the vendor. It does if it lies in the driver's library or in the
// library that has the driver's clGetPlatformInfo, or if it is generated code that the platforms' table points to.
func (v *Vendor) hasCodeAt(function uintptr) bool {
	if v.Driver.owns(function) {
		return true
	}
	module := v.Driver.moduleAt(function)
	if module == nil {
		return slices.Contains(v.Entries[:], function)
	}
	return module.Contains(v.Entries[cl.GetPlatformInfo]) && !isLoadersCode(function)
}

// Supplies reports whether a slot's function comes from this vendor's driver. It is false for a hook that a tool has
// installed, which may be shared between drivers.
func (v *Vendor) Supplies(slot cl.Slot, function uintptr) bool {
	return function == v.Entries[slot] || v.Driver.owns(function) && v.Driver.modules[0].HasCodeAt(function)
}

// SuppliesFor reports whether a slot of an object's table holds one of the driver's functions. The object may be any
// handle that passes CanRead.
func (v *Vendor) SuppliesFor(object uintptr, slot cl.Slot) (supplies bool) {
	native.Unchecked(func() {
		function, _ := native.Peek(native.At[objectWords](object).table + uintptr(slot)*native.WordSize)
		supplies = function != 0 && v.Supplies(slot, function)
	})
	return supplies
}

// IsObject reports whether an arbitrary number points to an object whose table has clGetPlatformInfo, as every
// platform's does.
func IsObject(handle uintptr) bool {
	if !CanRead(handle) {
		return false
	}
	table := native.At[objectWords](handle).table
	function, _ := native.Peek(table + uintptr(cl.GetPlatformInfo)*native.WordSize)
	return isTagged(table) || noDriver.mayBeCode(function)
}

var noDriver Driver
