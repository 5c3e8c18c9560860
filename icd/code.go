package icd

import (
	"slices"
	"sync/atomic"

	"clmux/internal/cl"
	"clmux/internal/dynlib"
	"clmux/internal/native"
)

// addressCache is a direct-mapped cache of addresses. It saves asking the kernel about the same address twice.
type addressCache [64]atomic.Uintptr

func (c *addressCache) cell(address uintptr) *atomic.Uintptr {
	return &c[uint32(address>>3)*0x9E3779B1>>26]
}

func (c *addressCache) has(address uintptr) bool { return c.cell(address).Load() == address }
func (c *addressCache) add(address uintptr)      { c.cell(address).Store(address) }

// dataAddresses are known not to be code, and codePages hold functions that were generated at run time.
var dataAddresses, codePages addressCache

// moduleAt returns the module in d.modules that contains address, or nil.
func (d *Driver) moduleAt(address uintptr) *dynlib.Module {
	for _, module := range d.modules {
		if module.Contains(address) {
			return module
		}
	}
	return nil
}

// baseOf is like dynlib.BaseOf, but first tries the driver's modules and the known loaders, because dynlib.BaseOf may
// take the dynamic linker's lock.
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

// isExecutable asks the kernel whether address is executable, and caches the answer. known is false if the kernel
// cannot be asked, as when /proc is not mounted.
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

// mayBeCode reports whether address is code. It also returns true if that cannot be determined.
func (d *Driver) mayBeCode(address uintptr) bool {
	if _, isCode := d.baseOf(address); isCode {
		return true
	}
	executable, known := isExecutable(address)
	return executable || !known
}

// isData reports whether a jump to address would fault. It is for entries that are certainly inside the table.
func (v *Vendor) isData(address uintptr) bool {
	// Readable memory outside every module is assumed to be generated code, because finding out is slow.
	if base, isCode := v.Driver.baseOf(address); isCode || base == 0 && !dataAddresses.has(address) && native.Readable(address, 1) {
		return false
	}
	// clGetPlatformInfo is known to work. If even that does not look like code, the test is useless for this driver.
	working := v.Entries[cl.GetPlatformInfo]
	return !v.Driver.mayBeCode(address) && (working == 0 || v.Driver.mayBeCode(working))
}

// looksLikeCode reports whether a word that may lie past the table's end is a function. Most tables are followed by
// data, so a doubtful word counts as code only if the driver's version includes the slot (isClaimed), or if the
// driver's other functions were generated at run time.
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

// generatesCode reports whether any entry that is certainly inside the table points outside every module's code.
func (v *Vendor) generatesCode(table uintptr) bool {
	return slices.ContainsFunc(native.SliceAt[uintptr](table, int(v.minSlots)), func(value uintptr) bool {
		_, isCode := v.Driver.baseOf(value)
		return value != 0 && !isCode
	})
}
