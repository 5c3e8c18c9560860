package icd

import (
	"slices"
	"sync/atomic"

	"clmux/internal/cl"
	"clmux/internal/native"
)

// Vendor is the platforms of a driver that share a dispatch table. It reads an object's own table at
// every call, and keeps nothing for a table's address. Its methods are safe for concurrent use.
type Vendor struct {
	Driver *Driver
	// Platforms is empty for the objects of a driver that was not loaded.
	Platforms []*Platform
	// Version is the highest that those platforms claim.
	Version cl.Version
	// Key is the address of the platforms' table, or 0 for a standalone driver.
	Key uintptr
	// Entries are that table as the handshake found it. A standalone driver and a platform
	// of cl_khr_icd 2.0 give their functions by name instead, and those are here.
	Entries cl.Table
	// DispatchData is nil without cl_khr_icd 2.0. With it, each object holds this address in its second word.
	DispatchData *cl.Table
	// RacyDeviceStart marks a driver whose first clGetDeviceIDs must run alone.
	RacyDeviceStart bool

	// readable is how many slots at Key can be read.
	readable cl.Slot
	// claimed is the length of the shortest table that a driver of Version can have.
	claimed cl.Slot
	// platformInfo is the driver's symbol for clGetPlatformInfo, where its table lacked the function.
	platformInfo uintptr
	// hasIntelsLayout is true where a private table follows the dispatch table, and begins with clGetKernelArgInfo.
	hasIntelsLayout bool
	quirks          []*Quirk
	equivalents     [len(equivalents)]foundEquivalent
	// validated holds the last entry of each slot that proved to be a function of the driver's.
	validated [cl.SlotCount]atomic.Uintptr
}

func newVendor(driver *Driver, key uintptr) *Vendor {
	vendor := native.Make[Vendor]()
	vendor.Driver, vendor.Key, vendor.Version, vendor.claimed = driver, key, cl.Version10, cl.ShortestTable
	return vendor
}

// Unknown returns a Vendor for the objects of drivers that the program has loaded by itself.
func Unknown() *Vendor { return newVendor(native.Make[Driver](), 0) }

// Trusted returns a Vendor that calls the given functions on any handle, and validates none.
func Trusted(functions *cl.Table) *Vendor {
	vendor := Unknown()
	vendor.Driver.Standalone, vendor.Entries = true, *functions
	for slot, function := range functions {
		vendor.validated[slot].Store(function)
	}
	return vendor
}

// IsManaged reports whether the platform speaks cl_khr_icd 2.0.
func (v *Vendor) IsManaged() bool { return v.DispatchData != nil }

// Entry is one slot of an object's table.
type Entry struct {
	// Table is the table's address, or 0 where the driver gave its functions by name.
	Table uintptr
	// Value is what the slot holds.
	Value uintptr
	// Function is what to call, or 0 if the driver lacks it.
	Function uintptr
}

// Read returns what an object's table holds now. NULL stands for the first platform.
func (v *Vendor) Read(object uintptr, slot cl.Slot) Entry {
	var table, value uintptr
	// A translation reads many entries, so the usual case calls nothing.
	if slot < v.readable && !v.IsManaged() && object >= native.SmallestPage && *native.At[uintptr](object) == v.Key {
		table, value = v.Key, native.At[cl.Table](v.Key)[slot]
	} else {
		table = v.tableOf(object)
		value = v.valueAt(table, slot)
	}
	if value == 0 && slot != cl.GetPlatformInfo || value != 0 && value == v.validated[slot].Load() {
		return Entry{table, value, value}
	}
	function, _ := v.validate(table, slot, value)
	return Entry{table, value, function}
}

// tableOf returns 0 where Entries stand for the table.
func (v *Vendor) tableOf(object uintptr) uintptr {
	if v.Driver.Standalone {
		return 0
	}
	if !HasTable(object) {
		if len(v.Platforms) == 0 {
			return 0
		}
		object = v.Platforms[0].ID
	}
	switch words := native.At[objectWords](object); {
	case !isTagged(words.table):
		return words.table
	case v.IsManaged():
		return 0
	default:
		return words.dispatchData // It is another loader's, and begins with a table as ours does.
	}
}

// valueAt returns 0 for a slot that cannot be read.
func (v *Vendor) valueAt(table uintptr, slot cl.Slot) uintptr {
	switch {
	case table == 0:
		return v.Entries[slot]
	case v.canRead(table, slot):
		return native.At[cl.Table](table)[slot]
	default:
		return 0
	}
}

// canRead asks the kernel only about a slot that may lie past the end of a short table, and of its page.
func (v *Vendor) canRead(table uintptr, slot cl.Slot) bool {
	if table == v.Key {
		return slot < v.readable
	}
	address := table + uintptr(slot)*native.WordSize
	return !crossesPage(table, slot) || slot < cl.ShortestTable && !v.HasTruncatedTable() || native.Readable(address, native.WordSize)
}

// HasTruncatedTable reports whether the platforms' table ends in unreadable memory before the functions of OpenCL 1.0 do.
func (v *Vendor) HasTruncatedTable() bool { return v.Key != 0 && v.readable < cl.ShortestTable }

// ReachesIntoNextPage reports whether a slot of the platforms' table can be read, where that of a short table at the same place could not.
func (v *Vendor) ReachesIntoNextPage(slot cl.Slot) bool {
	return slot >= cl.ShortestTable && slot < v.readable && crossesPage(v.Key, slot)
}

// crossesPage reports whether a slot may lie in another page than the start of its table.
func crossesPage(table uintptr, slot cl.Slot) bool {
	return table%native.SmallestPage+uintptr(slot+1)*native.WordSize > native.SmallestPage
}

// Has reports whether the driver's own function can be called on its platforms. It dereferences the first.
func (v *Vendor) Has(slot cl.Slot) bool { return v.HasFor(0, slot) }

// HasFor reports whether an object's table has a function that can be called.
func (v *Vendor) HasFor(object uint64, slot cl.Slot) bool {
	return v.Read(uintptr(object), slot).Function != 0
}

// ChecksArguments reports whether a slot's arguments must be checked before the driver sees them.
func (v *Vendor) ChecksArguments(slot cl.Slot) bool {
	return slices.ContainsFunc(v.quirks, func(quirk *Quirk) bool { return slices.Contains(quirk.CheckedSlots, slot) })
}

// Invoke calls a function through the table of its first argument, or else that of the platforms.
// Addresses among the arguments must not be of Go memory.
func (v *Vendor) Invoke(slot cl.Slot, args ...uint64) (result uintptr, exists bool) {
	facts, object := &cl.Functions[slot], uintptr(0)
	if facts.TakesObject {
		object = uintptr(args[0])
	}
	function := v.Read(object, slot).Function
	if function == 0 {
		return 0, false
	}
	return native.CallWide(function, facts.Wide, facts.Narrow, args...), true
}

// Call is Invoke for a function that returns an error code.
func (v *Vendor) Call(slot cl.Slot, args ...uint64) cl.Status {
	if result, exists := v.Invoke(slot, args...); exists {
		return cl.Status(result)
	}
	return cl.InvalidOperation
}
