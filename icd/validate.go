package icd

import (
	"clmux/internal/cl"
	"clmux/internal/native"
)

// Verdict says whether a slot's entry may be called.
type Verdict uint8

// The verdicts. The first three mean that the slot has no usable function.
const (
	Null       Verdict = iota // NULL, a stub, or not code
	PastEnd                   // the table ends before the slot
	Fatal                     // known to abort the process
	Present                   // the entry can be called
	Redirected                // the driver's exported symbol is called instead of the entry
)

// Verdict classifies the current entry in a slot of the platforms' table.
func (v *Vendor) Verdict(slot cl.Slot) Verdict {
	table := v.tableOf(0)
	_, verdict := v.validate(table, slot, v.valueAt(table, slot))
	if verdict == Null && table != 0 && (!v.canRead(table, slot) || v.endsBefore(table, slot)) {
		return PastEnd
	}
	return verdict
}

// validate returns the function to call for the value in a slot. It allocates nothing.
func (v *Vendor) validate(table uintptr, slot cl.Slot, value uintptr) (function uintptr, verdict Verdict) {
	if value != 0 {
		// The value may be whatever follows the table in memory.
		native.Unchecked(func() { function, verdict = v.classify(table, slot, value) })
	}
	switch {
	case verdict == Present:
		v.validated[slot].Store(value)
	case function == 0 && slot == cl.GetPlatformInfo && v.platformInfo != 0:
		return v.platformInfo, Redirected
	}
	return function, verdict
}

func (v *Vendor) classify(table uintptr, slot cl.Slot, value uintptr) (uintptr, Verdict) {
	if verdict, isFaulty := v.knownFault(slot, value); isFaulty {
		return 0, verdict
	}
	if table == 0 {
		return v.Driver.redirect(slot, value)
	}
	entries := native.SliceAt[uintptr](table, int(slot)+1)
	switch {
	case slot < v.minSlots && v.isData(value):
		return 0, Null
	case v.endsBefore(table, slot):
		return 0, PastEnd
	case !v.claims(slot) && v.repeatsAnotherFunction(entries):
		return 0, Null
	}
	function, verdict := v.Driver.redirect(slot, value)
	// An extension's slot may have been bound to a loader under the name of its core equivalent.
	if core, hasCore := cl.CoreOf(slot); function == 0 && hasCore && v.valueAt(table, core) == value {
		return v.Driver.redirect(core, value)
	}
	return function, verdict
}

func (v *Vendor) claims(slot cl.Slot) bool { return cl.Functions[slot].Since <= v.Version }

// shortestTableOf returns the fewest slots that a driver of a version can have. Trailing extension slots do not
// count, because some were appended after drivers of that version had shipped.
func shortestTableOf(version cl.Version) cl.Slot {
	length := cl.Slot(cl.SlotCount)
	for cl.Functions[length-1].Since > version || cl.Functions[length-1].Extension {
		length--
	}
	return length
}

// endsBefore reports whether the table ends at or before last, judging by whether that slot or an earlier one holds
// unrelated memory. All slots up to last must be readable.
func (v *Vendor) endsBefore(table uintptr, last cl.Slot) bool {
	for slot := v.minSlots; slot <= last; slot++ {
		entries := native.SliceAt[uintptr](table, int(slot)+1)
		if value := entries[slot]; value != 0 && value != v.validated[slot].Load() {
			if !v.looksLikeCode(table, value, v.claims(slot)) || !v.claims(slot) && v.beginsAnotherTable(entries) {
				return true
			}
		}
	}
	return false
}

// repeatsAnotherFunction reports whether the last entry also appears in an earlier slot with a different signature.
// It is then either a stub that unimplemented functions share, or memory past the table's end.
func (v *Vendor) repeatsAnotherFunction(entries []uintptr) bool {
	_, count := v.earlierDuplicates(entries)
	return count > 0
}

// beginsAnotherTable reports whether the last entry is the start of a second table that follows in memory. It is if
// it repeats exactly one earlier slot, and that slot's function is known not to be a stub.
func (v *Vendor) beginsAnotherTable(entries []uintptr) bool {
	duplicate, count := v.earlierDuplicates(entries)
	return count == 1 && (duplicate == cl.GetPlatformInfo || duplicate == cl.GetKernelArgInfo && v.hasIntelsLayout)
}

// earlierDuplicates counts the earlier slots with a different signature that hold the same value as the last entry,
// or that held it at the handshake, before a tool hooked them. It returns one of those slots.
func (v *Vendor) earlierDuplicates(entries []uintptr) (duplicate cl.Slot, count int) {
	last := len(entries) - 1
	for slot, value := range entries[:last] {
		if (value == entries[last] || v.Entries[slot] == entries[last]) && cl.Functions[slot].Signature != cl.Functions[last].Signature {
			duplicate, count = cl.Slot(slot), count+1
		}
	}
	return duplicate, count
}
