package dispatch

import (
	"slices"

	"clmux/icd"
	"clmux/internal/cl"
	"clmux/internal/native"
)

// Shortcut lets later calls reach a driver's function without Dispatch, for as long as an object's table holds Entry.
type Shortcut struct {
	// Table restricts it to one platform's table or dispatch data. With 0 it applies to any table.
	Table           uintptr
	Entry, Function uintptr
	// IsWrapped restricts it to the calls in which the translator has no interest.
	IsWrapped bool
	// IsDirect says that any table which holds Function can be jumped through, whatever Table is.
	IsDirect bool
}

// remember adds a shortcut for a call that is forwarded or amended. Only the
// platforms' own tables are ever known by their addresses, since any other may be freed.
func (d *Dispatcher) remember(set *vendorSet, vendor *vendor, object uintptr, slot cl.Slot, entry icd.Entry, way handling) {
	if !d.loaded.value.Load() {
		return
	}
	isPlatforms := entry.Table == vendor.Key
	if entry.Table == 0 && vendor.IsManaged() {
		entry.Table, entry.Value, isPlatforms = native.AddressOf(vendor.DispatchData), vendor.DispatchData[slot], true
	}
	byFunction := entry.Value == entry.Function && set.treatsAlike(vendor, slot, entry.Function, way)
	shortcut := Shortcut{Entry: entry.Value, Function: entry.Function, IsWrapped: way == amended}
	shortcut.IsDirect = byFunction && way == forwarded && vendor.Driver.Convention == native.Standard
	switch {
	case vendor.Driver.Standalone:
	case isPlatforms && (!byFunction || slot >= cl.ShortestTable && icd.CrossesPage(entry.Table, slot)):
		shortcut.Table = entry.Table
	case !byFunction:
		return
	}
	d.Router.Remember(slot, shortcut)
	if set.handlingOf(vendor, slot) != way { // Another thread has just called forgetShortcuts.
		d.Router.Forget(slot)
	}
}

// treatsAlike reports whether a function gets the same handling in every table that may hold it.
func (s *vendorSet) treatsAlike(owner *vendor, slot cl.Slot, function uintptr, way handling) bool {
	isOwners := owner.Supplies(slot, function)
	return !slices.ContainsFunc(s.vendors, func(other *vendor) bool {
		switch holds := other.Entries[slot] == function; {
		case other == owner || isOwners && !holds && other.Driver != owner.Driver:
			return false
		case other.IsManaged() && !holds && other.Driver == owner.Driver:
			return true // Its tagged table may hold the function, and does not count.
		default:
			return s.handlingOf(other, slot) != way || holds && other.Read(0, slot).Function == 0
		}
	})
}

// forgetShortcuts is called when a vendor's functions for a type of object have become amended.
func (d *Dispatcher) forgetShortcuts(objectType cl.ObjectType) {
	for slot := range cl.Slot(cl.SlotCount) {
		if cl.Functions[slot].Tracked == objectType || slot == cl.GetExtensionFunctionAddressForPlatform {
			d.Router.Forget(slot)
		}
	}
}
