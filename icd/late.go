package icd

import (
	"bytes"
	"slices"

	"clmux/internal/cl"
	"clmux/internal/dynlib"
	"clmux/internal/native"
)

// VetAnother vets a table first met on an object. It takes the version and
// quirks of the driver whose code the table points at.
func VetAnother(key uintptr, drivers []*Driver) *Vendor {
	vendor := newVendor(&Driver{}, key)
	var owner *Vendor
	native.Unchecked(func() { owner = ownerOf(native.ReadableWords(key, int(coreEnd(cl.Version10))), drivers) })
	if owner != nil {
		vendor.Driver, vendor.Platforms, vendor.Version = owner.Driver, owner.Platforms, owner.Version
	}
	newLateVetter(vendor.Driver).vetTable(vendor)
	vendor.applyQuirks()
	return vendor
}

// VetAgain vets a table that is never freed, and has changed. It takes no function away.
func (v *Vendor) VetAgain() *Vendor {
	vendor := newVendor(v.Driver, v.Key)
	vendor.Platforms, vendor.Version = v.Platforms, v.Version
	newLateVetter(v.Driver).vetTable(vendor)
	for slot := range cl.Slot(cl.SlotCount) {
		if !vendor.Has(slot) {
			vendor.fill(slot, v.Functions[slot])
		}
	}
	vendor.applyQuirks()
	return vendor
}

// KeysOf returns the first word of what may be an object and, under cl_khr_icd 2.0, its dispatch data.
// Each is 0 if it cannot be read.
func KeysOf(object uintptr) (key, data uintptr) {
	native.Unchecked(func() {
		if key = wordAt(object); wordAt(key) == managedTag {
			data = wordAt(object + native.WordSize)
		}
	})
	return key, data
}

// Serves reports whether a slot of what may be a table holds one of the driver's functions. It never faults.
func (d *Driver) Serves(key uintptr, slot cl.Slot) (serves bool) {
	native.Unchecked(func() {
		function := wordAt(key + uintptr(slot)*native.WordSize)
		serves = function != 0 && (d.module != nil && d.module.HasCodeAt(function) ||
			slices.ContainsFunc(d.Platforms, func(p *Platform) bool { return p.Vendor.Functions[slot] == function }))
	})
	return serves
}

// wordAt returns 0 where there is no word to read.
func wordAt(address uintptr) (word uintptr) {
	if address%native.WordSize == 0 {
		word, _ = native.Peek(address)
	}
	return word
}

// IsStatic reports whether the table lies in its driver's own library, and so is never freed.
func (v *Vendor) IsStatic() bool { return v.Driver.module != nil && v.Driver.module.Contains(v.Key) }

// HasChanged reports whether the table differs from what was vetted: in a given slot,
// or in any other before its end. It allocates nothing.
func (v *Vendor) HasChanged(slot cl.Slot) (changed bool) {
	if v.words == nil {
		return false
	}
	// The page where the table begins is in use. Another may have gone with an earlier table.
	words := native.SliceAt[uintptr](v.Key, max(v.length, int(slot)+1))
	if v.Key%native.SmallestPage+uintptr(len(words))*native.WordSize > native.SmallestPage {
		words = native.ReadableWords(v.Key, len(words))
	}
	native.Unchecked(func() { changed = v.differsFrom(words, slot) })
	return changed
}

func (v *Vendor) differsFrom(words []uintptr, slot cl.Slot) bool {
	// Every refused call asks, and bytes compare faster than words in a loop.
	if bytes.Equal(native.BytesOf(words), native.BytesOf(v.words[:len(words)])) {
		return false
	}
	for i, word := range words {
		if word == v.words[i] {
			continue
		}
		// An empty slot may in truth be whatever follows the table in memory, and change all the time.
		isCalled, isWithin := cl.Slot(i) == slot, v.Verdicts[i] != PastEnd
		if v.Has(cl.Slot(i)) || isCalled && isWithin || (isCalled || isWithin) && dynlib.InModule(word) {
			return true
		}
	}
	return false
}

// ownerOf returns the known table that has the most in common with words:
// the same function in a slot, or failing that one from the same module.
func ownerOf(words []uintptr, drivers []*Driver) *Vendor {
	var modules []*dynlib.Module
	for _, driver := range drivers {
		modules = append(modules, driver.module)
	}
	addresses := dynlib.NewLateMap(modules...)
	var owner *Vendor
	best := 0
	for _, driver := range drivers {
		for _, vendor := range driver.Vendors() {
			home, score := addresses.ModuleAt(vendor.Functions[cl.GetPlatformInfo]), 0
			for slot, word := range words {
				switch {
				case word == 0:
				case word == vendor.Functions[slot]:
					score += 2
				case home != nil && addresses.ModuleAt(word) == home:
					score++
				}
			}
			if score > best {
				owner, best = vendor, score
			}
		}
	}
	return owner
}
