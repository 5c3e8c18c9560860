package icd

import (
	"cmp"
	"slices"

	"clmux/internal/cl"
	"clmux/internal/native"
)

// objectWords is how every object begins. Only cl_khr_icd 2.0 has the second word.
type objectWords struct{ table, dispatchData uintptr }

// HasTable reports whether a handle and its first word are both more than NULL. Nothing lies in the first page.
func HasTable(object uintptr) bool {
	return object >= native.SmallestPage && native.At[objectWords](object).table >= native.SmallestPage
}

// CanRead reports whether what may not be an object, and the start of its table, can be read. It never faults.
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

func isTagged(table uintptr) bool { return *native.At[uintptr](table) == managedTag }

// OwnerByTable returns the vendor whose platforms have an object's table or its dispatch data, or nil.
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
		if vendor.Key == words.table && vendor.isKnownByKey() {
			return vendor
		}
	}
	return nil
}

// isKnownByKey is false where platforms of cl_khr_icd 2.0 share a tagged table, but differ.
func (v *Vendor) isKnownByKey() bool {
	return !v.IsManaged() || !slices.ContainsFunc(v.Driver.Platforms, func(p *Platform) bool {
		return p.Vendor.Key == v.Key && (p.Vendor.Entries != v.Entries || p.Version != v.Version)
	})
}

// Owner returns the vendor of an object, or nil. It reads nothing but the object and its table: at exit a
// driver may have freed its platforms. A table that is no platform's is known by its functions.
func Owner(object uintptr, vendors []*Vendor) *Vendor {
	table, byTable := native.At[objectWords](object).table, OwnerByTable(object, vendors)
	// A platform's table may have been freed, and another driver's have taken its address.
	if isTagged(table) || byTable != nil && native.At[cl.Table](table)[cl.GetPlatformInfo] == byTable.Entries[cl.GetPlatformInfo] {
		return byTable
	}
	return cmp.Or(ownerByFunctions(table, vendors), byTable)
}

// ownerByFunctions looks for a function that a platform's table has in the same slot, or failing that one from the same library.
func ownerByFunctions(table uintptr, vendors []*Vendor) *Vendor {
	var sharer, neighbour *Vendor
	for slot := cl.Slot(0); slot < cl.ShortestTable; slot++ {
		address := table + uintptr(slot)*native.WordSize
		if slot > 0 && address%native.SmallestPage < native.WordSize && !native.Readable(address, native.WordSize) {
			break
		}
		holder, holders := holderOf(*native.At[uintptr](address), slot, vendors)
		switch {
		case holders == 1:
			return holder
		case holders > 1 && sharer == nil:
			sharer = holder
		case holders == 0 && neighbour == nil:
			neighbour = holder
		}
	}
	return cmp.Or(sharer, neighbour)
}

// holderOf counts the vendors that have a function in a slot, and returns the first.
// If there is none, it returns the first whose code the function lies in.
func holderOf(function uintptr, slot cl.Slot, vendors []*Vendor) (first *Vendor, count int) {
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

// hasCodeAt reports whether a function is the vendor's: in its driver's library, in the library
// that does the driver's work, or generated at run time for its platforms' table.
func (v *Vendor) hasCodeAt(function uintptr) bool {
	if v.Driver.owns(function) {
		return true
	}
	module := v.Driver.moduleAt(function)
	if module == nil {
		return slices.Contains(v.Entries[:], function)
	}
	return module.Contains(v.Entries[cl.GetPlatformInfo]) && loaderAt(function) == nil
}

// Supplies reports whether a function for a slot comes from this vendor's driver, and not from a tool that may hook any.
func (v *Vendor) Supplies(slot cl.Slot, function uintptr) bool {
	return function == v.Entries[slot] || v.Driver.owns(function) && v.Driver.modules[0].HasCodeAt(function)
}

// Serves reports whether a slot of an object's table holds one of the driver's functions. The object need only pass CanRead.
func (v *Vendor) Serves(object uintptr, slot cl.Slot) (serves bool) {
	native.Unchecked(func() {
		function, _ := native.Peek(native.At[objectWords](object).table + uintptr(slot)*native.WordSize)
		serves = function != 0 && v.Supplies(slot, function)
	})
	return serves
}

// IsObject reports whether what may be any number has a table with clGetPlatformInfo, as every platform does.
func IsObject(handle uintptr) bool {
	if !CanRead(handle) {
		return false
	}
	table := native.At[objectWords](handle).table
	function, _ := native.Peek(table + uintptr(cl.GetPlatformInfo)*native.WordSize)
	return isTagged(table) || noDriver.mayBeCode(function)
}

var noDriver Driver
