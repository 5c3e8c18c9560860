package icd

import (
	"clmux/internal/cl"
	"clmux/internal/native"
)

// Verdict says whether a slot's entry may be called.
type Verdict uint8

// The verdicts. A slot with one of the first three has no function.
const (
	Null       Verdict = iota // NULL, or holding nothing that does the work
	PastEnd                   // the table ends before it
	Fatal                     // filled, but known to end the process
	Present                   // the driver's own
	Redirected                // the driver's symbol, in place of what the table holds
)

// Verdict judges a slot of the platforms' table as it is now.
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
		native.Unchecked(func() { function, verdict = v.judge(table, slot, value) })
	}
	switch {
	case verdict == Present:
		v.validated[slot].Store(value)
	case function == 0 && slot == cl.GetPlatformInfo && v.platformInfo != 0:
		return v.platformInfo, Redirected
	}
	return function, verdict
}

func (v *Vendor) judge(table uintptr, slot cl.Slot, value uintptr) (uintptr, Verdict) {
	if verdict, isFaulty := v.knownFault(slot, value); isFaulty {
		return 0, verdict
	}
	if table == 0 {
		return v.Driver.redirect(slot, value)
	}
	entries := native.SliceAt[uintptr](table, int(slot)+1)
	switch {
	case slot < v.claimed && v.isData(value):
		return 0, Null
	case v.endsBefore(table, slot):
		return 0, PastEnd
	case !v.claims(slot) && v.repeatsAnotherFunction(entries):
		return 0, Null
	}
	function, verdict := v.Driver.redirect(slot, value)
	// An extension's slot may have been bound to a loader under the name of its core equivalent.
	if core, hasCore := coreSlotOf(slot); function == 0 && hasCore && v.valueAt(table, core) == value {
		return v.Driver.redirect(core, value)
	}
	return function, verdict
}

func (v *Vendor) claims(slot cl.Slot) bool { return cl.Functions[slot].Since <= v.Version }

// shortestTableOf returns the least number of slots that a driver of a version can
// have. Extension slots were appended after some versions' drivers had shipped.
func shortestTableOf(version cl.Version) cl.Slot {
	length := cl.Slot(cl.SlotCount)
	for cl.Functions[length-1].Since > version || cl.Functions[length-1].Extension {
		length--
	}
	return length
}

// endsBefore reports whether a readable slot, or one before it, holds what follows the table in memory.
func (v *Vendor) endsBefore(table uintptr, last cl.Slot) bool {
	for slot := v.claimed; slot <= last; slot++ {
		entries := native.SliceAt[uintptr](table, int(slot)+1)
		if value := entries[slot]; value != 0 && value != v.validated[slot].Load() {
			if !v.looksLikeCode(table, value, v.claims(slot)) || !v.claims(slot) && v.beginsAnotherTable(entries) {
				return true
			}
		}
	}
	return false
}

// repeatsAnotherFunction reports whether the last entry also stands in an earlier slot of
// another signature. It is then a stub that unimplemented functions share, or no slot at all.
func (v *Vendor) repeatsAnotherFunction(entries []uintptr) bool {
	_, count := v.earlierHolders(entries)
	return count > 0
}

// beginsAnotherTable reports whether the last entry repeats a function that is known to work, and so is no stub, and nothing else.
func (v *Vendor) beginsAnotherTable(entries []uintptr) bool {
	holder, count := v.earlierHolders(entries)
	return count == 1 && (holder == cl.GetPlatformInfo || holder == cl.GetKernelArgInfo && v.hasIntelsLayout)
}

// earlierHolders counts the slots of another signature that hold the same as the last entry,
// or did before a tool hooked them. It returns one of them.
func (v *Vendor) earlierHolders(entries []uintptr) (holder cl.Slot, count int) {
	last := len(entries) - 1
	for slot, value := range entries[:last] {
		if (value == entries[last] || v.Entries[slot] == entries[last]) && cl.Functions[slot].Signature != cl.Functions[last].Signature {
			holder, count = cl.Slot(slot), count+1
		}
	}
	return holder, count
}
