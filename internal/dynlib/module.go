package dynlib

import (
	"slices"
	"strings"
	"sync/atomic"

	"clmux/internal/native"
)

// Module is a program or library as it lies in memory.
type Module struct {
	Path string
	// Name is what the module calls itself: its SONAME, or the name in its export directory.
	Name string
	// Base is the address of its first header.
	Base   uintptr
	ranges []addressRange
}

// Is reports whether two values describe the same module. They may come from different maps.
func (m *Module) Is(other *Module) bool { return other != nil && m.Base == other.Base }

type addressRange struct {
	start, end uintptr
	executable bool
}

func findRange(ranges []addressRange, address uintptr) (addressRange, bool) {
	for _, candidate := range ranges {
		if address >= candidate.start && address < candidate.end {
			return candidate, true
		}
	}
	return addressRange{}, false
}

// AddressMap says what lies at an address. It remembers its answers, so keep
// one only briefly: modules may be loaded and unloaded.
type AddressMap struct {
	afterFirstCall  bool
	modules         []*Module
	pageProtections pageProtections
}

// NewLateMap returns a map for use after the first call, when the dynamic linker's
// locks must be avoided. So on Windows the modules that it finds have no Path.
// On musl and before glibc 2.35 finding a module takes dladdr, which locks: pass
// the modules that are known and stay loaded, and it finds those without asking.
func NewLateMap(known ...*Module) AddressMap {
	return AddressMap{afterFirstCall: true, modules: slices.DeleteFunc(slices.Clone(known), func(m *Module) bool { return m == nil })}
}

// ModuleAt returns the module that holds address, or nil.
func (m *AddressMap) ModuleAt(address uintptr) *Module {
	for _, module := range m.modules {
		if _, inside := findRange(module.ranges, address); inside {
			return module
		}
	}
	found := moduleAt(address, m.afterFirstCall)
	if found == nil {
		return nil
	}
	for _, module := range m.modules {
		if module.Base == found.Base {
			return module
		}
	}
	m.modules = append(m.modules, found)
	return found
}

// ModuleOf returns the library's own module, or nil.
func (m *AddressMap) ModuleOf(library Library) *Module { return m.ModuleAt(library.addressInside()) }

// InModuleCode reports whether address lies in a part of a module that its file marks as code.
func (m *AddressMap) InModuleCode(address uintptr) bool {
	module := m.ModuleAt(address)
	if module == nil {
		return false
	}
	found, _ := findRange(module.ranges, address)
	return found.executable
}

// Executable reports whether address can be jumped to, if that can be known.
// It is costly outside a module's code: on Linux the first answer there reads /proc.
func (m *AddressMap) Executable(address uintptr) (executable, known bool) {
	if m.InModuleCode(address) {
		return true, true
	}
	return m.pageProtections.executable(address)
}

// IsCode reports whether address is known to be code. Inside a module it trusts
// the file's flags, and does not ask the kernel.
func (m *AddressMap) IsCode(address uintptr) bool {
	if m.ModuleAt(address) != nil || !native.Readable(address, 1) {
		return m.InModuleCode(address)
	}
	executable, _ := m.Executable(address)
	return executable
}

// MayBeCode reports whether address is code, or it cannot be known.
func (m *AddressMap) MayBeCode(address uintptr) bool {
	executable, known := m.Executable(address)
	return executable || !known
}

// IsLoader reports whether the module is an ICD loader, this one or another.
// Calling it to ask would make it load every driver. Some drivers take a
// loader's name, but they export the entry point of cl_khr_icd.
func (m *AddressMap) IsLoader(module *Module) bool {
	if module == nil {
		return false
	}
	name := strings.TrimPrefix(strings.ToLower(module.Name), "lib")
	if !strings.HasPrefix(name, "opencl.") && !strings.HasPrefix(name, "opencl-") {
		return false
	}
	for known := loaderCache.Load(); known != nil; known = known.next {
		if known.base == module.Base && known.name == module.Name {
			return known.isLoader
		}
	}
	// Every driver was cached when it was loaded, so this module is no driver.
	if m.afterFirstCall {
		return true
	}
	known := &loaderCacheEntry{base: module.Base, name: module.Name}
	known.isLoader = module.exports("clGetPlatformIDs") && !module.exports("clIcdGetPlatformIDsKHR")
	for known.next = loaderCache.Load(); !loaderCache.CompareAndSwap(known.next, known); {
		known.next = loaderCache.Load()
	}
	return known.isLoader
}

// loaderCacheEntry is the result of IsLoader for a module that is named like a loader.
type loaderCacheEntry struct {
	next     *loaderCacheEntry
	base     uintptr
	name     string
	isLoader bool
}

var loaderCache atomic.Pointer[loaderCacheEntry]
