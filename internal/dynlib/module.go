package dynlib

import (
	"bytes"
	"slices"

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

// Contains reports whether address lies in the module.
func (m *Module) Contains(address uintptr) bool {
	_, inside := findRange(m.ranges, address)
	return inside
}

// HasCodeAt reports whether address lies in a part of the module that its file marks as code.
func (m *Module) HasCodeAt(address uintptr) bool {
	found, _ := findRange(m.ranges, address)
	return found.executable
}

// Size is the span of addresses that the module takes.
func (m *Module) Size() uintptr { return m.ranges[len(m.ranges)-1].end - m.Base }

// Defines reports whether the module itself exports a symbol. It asks the dynamic linker.
func (m *Module) Defines(symbol string) bool { return m.Contains(m.symbol(symbol)) }

// Mentions reports whether text occurs anywhere in the module. It reads all of it.
func (m *Module) Mentions(text string) bool {
	return slices.ContainsFunc(m.ranges, func(r addressRange) bool {
		return native.Readable(r.start, r.end-r.start) && bytes.Contains(native.SliceAt[byte](r.start, int(r.end-r.start)), []byte(text))
	})
}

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

// IsLate reports whether the map came from NewLateMap.
func (m *AddressMap) IsLate() bool { return m.afterFirstCall }

// ModuleAt returns the module that holds address, or nil.
func (m *AddressMap) ModuleAt(address uintptr) *Module {
	for _, module := range m.modules {
		if module.Contains(address) {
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
	return module != nil && module.HasCodeAt(address)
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
