package icd

import (
	"slices"
	"sync/atomic"

	"clmux/internal/cl"
	"clmux/internal/dynlib"
	"clmux/internal/native"
)

// addressCache remembers the last few addresses that were added, since asking the kernel about one is slow.
type addressCache [64]atomic.Uintptr

func (c *addressCache) place(address uintptr) *atomic.Uintptr {
	return &c[uint32(address>>3)*0x9E3779B1>>26]
}

func (c *addressCache) has(address uintptr) bool { return c.place(address).Load() == address }
func (c *addressCache) add(address uintptr)      { c.place(address).Store(address) }

// dataAddresses are known not to be code, and codePages hold functions that were generated at run time.
var dataAddresses, codePages addressCache

// moduleAt returns the driver's library, or another that its table pointed into, if it holds address.
func (d *Driver) moduleAt(address uintptr) *dynlib.Module {
	for _, module := range d.modules {
		if module.Contains(address) {
			return module
		}
	}
	return nil
}

// baseOf is dynlib.BaseOf, which may take a lock, but answers for the driver's modules and for loaders without it.
func (d *Driver) baseOf(address uintptr) (base uintptr, isCode bool) {
	module := d.moduleAt(address)
	if module == nil {
		module = loaderAt(address)
	}
	if module != nil {
		return module.Base, module.HasCodeAt(address)
	}
	if address < native.SmallestPage || dataAddresses.has(address) {
		return 0, false
	}
	return dynlib.BaseOf(address)
}

// isExecutable asks the kernel, which may not say.
func isExecutable(address uintptr) (executable, known bool) {
	page := address &^ (native.SmallestPage - 1)
	switch {
	case page == 0 || dataAddresses.has(address):
		return false, true
	case codePages.has(page):
		return true, true
	}
	if executable, known = dynlib.Executable(address); executable {
		codePages.add(page)
	} else if known {
		dataAddresses.add(address)
	}
	return executable, known
}

// mayBeCode reports whether address is code, or that cannot be known.
func (d *Driver) mayBeCode(address uintptr) bool {
	if _, isCode := d.baseOf(address); isCode {
		return true
	}
	executable, known := isExecutable(address)
	return executable || !known
}

// isData is the test of an entry that is surely part of the table: whether a jump to it would fault.
func (v *Vendor) isData(address uintptr) bool {
	// Readable memory outside every module gets the benefit of the doubt, which is costly to settle.
	if base, isCode := v.Driver.baseOf(address); isCode || base == 0 && !dataAddresses.has(address) && native.Readable(address, 1) {
		return false
	}
	// A driver whose working function does not look like code is taken at its word.
	working := v.Entries[cl.GetPlatformInfo]
	return !v.Driver.mayBeCode(address) && (working == 0 || v.Driver.mayBeCode(working))
}

// looksLikeCode is the test of a word that may lie past the table's end. Data follows most tables, so only a
// driver that claims the slot, or whose other functions were generated at run time, gets the benefit of any doubt.
func (v *Vendor) looksLikeCode(table, word uintptr, isClaimed bool) bool {
	base, isCode := v.Driver.baseOf(word)
	switch {
	case isCode:
		return true
	case dataAddresses.has(word):
		return false
	case !isClaimed && (base != 0 && !v.generatesCode(table) || !native.Readable(word, 1)):
		dataAddresses.add(word)
		return false
	}
	executable, known := isExecutable(word)
	return executable || !known && (isClaimed || v.generatesCode(table))
}

// generatesCode reports whether an entry that is surely part of the table lies outside every module's code.
func (v *Vendor) generatesCode(table uintptr) bool {
	return slices.ContainsFunc(native.SliceAt[uintptr](table, int(v.claimed)), func(value uintptr) bool {
		_, isCode := v.Driver.baseOf(value)
		return value != 0 && !isCode
	})
}
