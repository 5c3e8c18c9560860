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

// Is reports whether two values, perhaps of two maps, are of one module.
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

// AddressMap says what lies at an address. It remembers its answers, so use
// one for a short while only: modules come and go.
type AddressMap struct {
	isLate      bool
	modules     []*Module
	protections protections
}

// NewLateMap is for use after the first call. It keeps from the dynamic linker's
// locks, so on Windows the modules that it finds have no Path. Only dladdr can
// find one on musl and before glibc 2.35, so give it those that stay loaded.
func NewLateMap(known ...*Module) AddressMap {
	return AddressMap{isLate: true, modules: slices.DeleteFunc(slices.Clone(known), func(m *Module) bool { return m == nil })}
}

// ModuleAt returns the module that holds address, or nil.
func (m *AddressMap) ModuleAt(address uintptr) *Module {
	for _, module := range m.modules {
		if _, inside := findRange(module.ranges, address); inside {
			return module
		}
	}
	found := moduleAt(address, m.isLate)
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
func (m *AddressMap) ModuleOf(library Library) *Module { return m.ModuleAt(library.anchor()) }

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
	return m.protections.executable(address)
}

// IsCode reports whether address is known to be code. It takes a module's data for data without asking.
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
	for known := loaderNames.Load(); known != nil; known = known.next {
		if known.base == module.Base && known.name == module.Name {
			return known.isLoader
		}
	}
	// Every driver was looked at as it was loaded, so this is not one.
	if m.isLate {
		return true
	}
	known := &loaderName{base: module.Base, name: module.Name}
	known.isLoader = module.exports("clGetPlatformIDs") && !module.exports("clIcdGetPlatformIDsKHR")
	for known.next = loaderNames.Load(); !loaderNames.CompareAndSwap(known.next, known); {
		known.next = loaderNames.Load()
	}
	return known.isLoader
}

// loaderName is what IsLoader found of a module that is named like one.
type loaderName struct {
	next     *loaderName
	base     uintptr
	name     string
	isLoader bool
}

var loaderNames atomic.Pointer[loaderName]
