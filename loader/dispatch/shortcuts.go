package dispatch

import (
	"slices"

	"clmux/icd"
	"clmux/internal/cl"
	"clmux/internal/native"
)

// Shortcut lets later calls modes a driver's function without Dispatch, for as long as an object's table holds Entry.
type Shortcut struct {
	// Table restricts it to one platform's table or dispatch data. With 0 it applies to any table.
	Table           uintptr
	Entry, Function uintptr
	// IsWrapped restricts it to the calls whose arguments the translator does not need to see.
	IsWrapped bool
}

// KnownFunction is a shortcut that entry points take themselves, through any table that holds the function.
type KnownFunction struct {
	Function uintptr
	// ReadableTable is 0, or a platform's table whose slot can be read although it lies in the table's second page.
	ReadableTable uintptr
	IsWrapped     bool
}

// remember adds shortcuts for a call that is forwarded or wrapped. Only the
// platforms' own tables are ever known by their addresses, since any other may be freed.
func (d *Dispatcher) remember(set *vendorSet, vendor *vendor, slot cl.Slot, entry icd.Entry, way handling) {
	// A call that began before the drivers were loaded may have mistaken the object for an unknown driver's.
	if !d.loaded.value.Load() || set != d.vendorSet() || !d.shortcutsEnabled.Load() && !d.enableShortcuts(set) {
		return
	}
	if d.showsRetrier(set, slot) {
		return
	}
	shortcut := Shortcut{Entry: entry.Value, Function: entry.Function, IsWrapped: way == wrapped}
	if vendor.Driver.Standalone {
		d.Router.AddShortcut(slot, shortcut)
	} else {
		d.rememberByEntry(vendor, slot, entry.Table, shortcut, entry.Value == entry.Function && set.treatsAlike(vendor, slot, entry.Function, way))
	}
	if set.handlingOf(vendor, slot) != way || d.showsRetrier(set, slot) { // Another thread has just dropped the shortcuts.
		d.Router.Forget(slot)
	}
}

// enableShortcuts runs at the first call on an object, since a program that only counts platforms needs no shortcuts.
func (d *Dispatcher) enableShortcuts(set *vendorSet) bool {
	// C would read past the end of a truncated table.
	if slices.ContainsFunc(set.own, (*icd.Vendor).HasTruncatedTable) {
		return false
	}
	switch {
	case set.isStandalone():
		d.Router.EnableShortcuts(WithoutHandles)
	case d.BuiltInStack() != nil || d.chain.Load().hasLayers():
		d.Router.EnableShortcuts(FromRoutes)
	default:
		d.Router.EnableShortcuts(FromEntryPoints)
	}
	d.shortcutsEnabled.Store(true)
	if d.layersEnding.Load() {
		d.Router.DisableShortcuts()
	}
	return true
}

func (d *Dispatcher) rememberByEntry(vendor *vendor, slot cl.Slot, table uintptr, shortcut Shortcut, isUnambiguous bool) {
	if isUnambiguous && vendor.Driver.Convention == native.Standard {
		known := KnownFunction{Function: shortcut.Function, IsWrapped: shortcut.IsWrapped}
		if vendor.ReachesIntoNextPage(slot) {
			known.ReadableTable = vendor.Table
		}
		d.Router.AddKnown(slot, known)
	}
	switch {
	case table == 0: // The object has cl_khr_icd 2.0, and C reads its dispatch data.
		shortcut.Table, shortcut.Entry = native.AddressOf(vendor.DispatchData), vendor.DispatchData[slot]
	case table == vendor.Table && (!isUnambiguous || vendor.ReachesIntoNextPage(slot)):
		shortcut.Table = table
	case !isUnambiguous:
		return
	}
	d.Router.AddShortcut(slot, shortcut)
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
			return s.handlingOf(other, slot) != way || other.IsFaulty(slot, function)
		}
	})
}

// forgetShortcuts is called when a vendor's functions for a type of object have become wrapped.
func (d *Dispatcher) forgetShortcuts(objectType cl.ObjectType) {
	for slot := range cl.Slot(cl.SlotCount) {
		if cl.Functions[slot].Tracked == objectType || slot == cl.GetExtensionFunctionAddressForPlatform {
			d.Router.Forget(slot)
		}
	}
}
