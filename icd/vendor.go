package icd

import (
	"slices"
	"sync/atomic"

	"clmux/internal/cl"
	"clmux/internal/native"
)

// Vendor represents the platforms of one driver that share a dispatch table. It reads an object's own table at every
// call, and caches nothing by a table's address. Its methods are safe for concurrent use.
type Vendor struct {
	Driver *Driver
	// Platforms is empty for the objects of a driver that was not loaded.
	Platforms []*Platform
	// Version is the highest that those platforms claim.
	Version cl.Version
	// Table is the address of the platforms' table, or 0 for a standalone driver.
	Table uintptr
	// Entries is a copy of that table, taken at the handshake. For a standalone driver or a platform of cl_khr_icd
	// 2.0, it holds the functions that were looked up by name.
	Entries cl.Table
	// DispatchData is nil without cl_khr_icd 2.0. With it, each object holds this address in its second word.
	DispatchData *cl.Table
	// RacyDeviceStart marks a driver whose first clGetDeviceIDs is not thread-safe.
	RacyDeviceStart bool

	// readableSlots is how many slots at Table lie in readable memory.
	readableSlots cl.Slot
	// minSlots is the length of the shortest table that a driver of Version can have.
	minSlots cl.Slot
	// platformInfo is the driver's symbol for clGetPlatformInfo, where its table lacked the function.
	platformInfo uintptr
	// hasIntelsLayout marks Intel's drivers, where the dispatch table is followed by a private table that begins with
	// clGetKernelArgInfo.
	hasIntelsLayout bool
	quirks          []*Quirk
	equivalents     [len(cl.Equivalents)]foundEquivalent
	// validated caches, for each slot, the last entry that passed validation.
	validated [cl.SlotCount]atomic.Uintptr
}

func newVendor(driver *Driver, table uintptr) *Vendor {
	vendor := native.Make[Vendor]()
	vendor.Driver, vendor.Table, vendor.Version, vendor.minSlots = driver, table, cl.Version10, cl.ShortestTable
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

// IsManaged reports whether the platform uses the loader-managed dispatch of cl_khr_icd 2.0.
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

// Read returns the current entry in a slot of an object's table. A NULL object means the first platform.
func (v *Vendor) Read(object uintptr, slot cl.Slot) Entry {
	var table, value uintptr
	// A translation reads many entries, so the common case is handled inline.
	if slot < v.readableSlots && !v.IsManaged() && object >= native.SmallestPage && *native.At[uintptr](object) == v.Table {
		table, value = v.Table, native.At[cl.Table](v.Table)[slot]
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

// tableOf returns the address of an object's table, or 0 if v.Entries is to be used instead.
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
		return words.dispatchData // Another loader set this dispatch data. Like ours, it begins with a plain table.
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

// canRead reports whether a slot lies in readable memory. It makes a system call only if the slot may be past the end
// of a short table and is also in the next page.
func (v *Vendor) canRead(table uintptr, slot cl.Slot) bool {
	if table == v.Table {
		return slot < v.readableSlots
	}
	address := table + uintptr(slot)*native.WordSize
	return !crossesPage(table, slot) || slot < cl.ShortestTable && !v.HasTruncatedTable() || native.Readable(address, native.WordSize)
}

// HasTruncatedTable reports whether the platforms' table runs into unreadable memory before the last slot of OpenCL
// 1.0.
func (v *Vendor) HasTruncatedTable() bool { return v.Table != 0 && v.readableSlots < cl.ShortestTable }

// ReachesIntoNextPage reports whether a slot of the platforms' table is readable, but lies past the OpenCL 1.0 slots
// and in the page after the table's start. In an unknown table, such a slot might not be readable.
func (v *Vendor) ReachesIntoNextPage(slot cl.Slot) bool {
	return slot >= cl.ShortestTable && slot < v.readableSlots && crossesPage(v.Table, slot)
}

// crossesPage reports whether a slot may lie in another page than the start of its table.
func crossesPage(table uintptr, slot cl.Slot) bool {
	return table%native.SmallestPage+uintptr(slot+1)*native.WordSize > native.SmallestPage
}

// Has reports whether the platforms' table has a usable function in a slot. It dereferences the first platform.
func (v *Vendor) Has(slot cl.Slot) bool { return v.HasFor(0, slot) }

// HasFor reports whether an object's table has a function that can be called.
func (v *Vendor) HasFor(object uint64, slot cl.Slot) bool {
	return v.Read(uintptr(object), slot).Function != 0
}

// ChecksArguments reports whether a slot's arguments must be checked before the driver sees them.
func (v *Vendor) ChecksArguments(slot cl.Slot) bool {
	return slices.ContainsFunc(v.quirks, func(quirk *Quirk) bool { return slices.Contains(quirk.CheckedSlots, slot) })
}

// Invoke calls a function through the table of its first argument, or through the platforms' table if the function
// takes no object. No argument may point to Go memory.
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
