package native

import "strings"

// Module is a program or library as it lies in memory.
type Module struct {
	Path string
	// Name is what the module calls itself: its SONAME, or the name in its export directory.
	Name   string
	base   uintptr
	ranges []addressRange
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

// AddressMap says what lies at an address. It remembers its answers, so use
// one for a short while only: modules come and go.
type AddressMap struct {
	modules []*Module
	loaders map[*Module]bool
}

// ModuleAt returns the module that holds address, or nil.
func (m *AddressMap) ModuleAt(address uintptr) *Module {
	for _, module := range m.modules {
		if _, inside := findRange(module.ranges, address); inside {
			return module
		}
	}
	found := moduleAt(address)
	if found == nil {
		return nil
	}
	for _, module := range m.modules {
		if module.base == found.base {
			return module
		}
	}
	m.modules = append(m.modules, found)
	return found
}

// ModuleOf returns the library's own module, or nil.
func (m *AddressMap) ModuleOf(library Library) *Module { return m.ModuleAt(library.anchor()) }

// IsCode reports whether address can be jumped to.
func (m *AddressMap) IsCode(address uintptr) bool {
	if module := m.ModuleAt(address); module != nil {
		found, _ := findRange(module.ranges, address)
		return found.executable
	}
	return Readable(address, 1) && isGeneratedCode(address)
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
	isLoader, known := m.loaders[module]
	if !known {
		isLoader = module.exports("clGetPlatformIDs") && !module.exports("clIcdGetPlatformIDsKHR")
		if m.loaders == nil {
			m.loaders = map[*Module]bool{}
		}
		m.loaders[module] = isLoader
	}
	return isLoader
}
