package dynlib

import (
	"bytes"
	"slices"

	"clmux/internal/native"
)

// Module is a program or library as it lies in memory.
type Module struct {
	Path string
	// Name is the module's SONAME, or the name in its export directory.
	Name string
	// Base is the address of its first header.
	Base   uintptr
	ranges []addressRange
}

// Module returns the library's own module, or nil.
func (l Library) Module() *Module { return ModuleAt(l.addressInside()) }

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

// CodeAround returns the bounds of the module's part that holds address, or zeros if that is not code.
func (m *Module) CodeAround(address uintptr) (start, end uintptr) {
	if found, _ := findRange(m.ranges, address); found.executable {
		return found.start, found.end
	}
	return 0, 0
}

// Size is the span of addresses that the module takes.
func (m *Module) Size() uintptr { return m.ranges[len(m.ranges)-1].end - m.Base }

// Defines reports whether the module itself exports a symbol. It asks the dynamic linker.
func (m *Module) Defines(symbol string) bool { return m.Contains(m.symbol(symbol)) }

// ContainsText reports whether text occurs anywhere in the module's memory. It may read the whole module.
func (m *Module) ContainsText(text string) bool {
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
