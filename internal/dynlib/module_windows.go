package dynlib

import (
	"io"
	"path/filepath"
	"strings"
	"unsafe"

	"golang.org/x/sys/windows"

	"clmux/internal/native"
	"clmux/internal/peimage"
)

// safeMemory reads a module's memory without faulting.
type safeMemory uintptr

func (m safeMemory) ReadAt(buffer []byte, offset int64) (int, error) {
	start := uintptr(m) + uintptr(offset)
	if len(buffer) > 0 && !native.Readable(start, uintptr(len(buffer))) {
		return 0, io.EOF
	}
	return copy(buffer, native.SliceAt[byte](start, len(buffer))), nil
}

// moduleBase asks the kernel, since GetModuleHandleEx may wait for the loader lock.
func moduleBase(address uintptr) uintptr {
	const memImage = 0x1000000
	var region windows.MemoryBasicInformation
	if windows.VirtualQuery(address, &region, unsafe.Sizeof(region)) != nil || region.Type != memImage {
		return 0
	}
	return region.AllocationBase
}

func moduleAt(address uintptr, lockFree bool) *Module {
	base := moduleBase(address)
	if base == 0 {
		return nil
	}
	image, err := peimage.FromMemory(safeMemory(base))
	if err != nil {
		return nil
	}
	module := &Module{Name: image.Name(), Base: base}
	if !lockFree {
		module.Path = Library(module.Base).Path()
	}
	for _, section := range image.Sections {
		start := module.Base + uintptr(section.Address)
		module.ranges = append(module.ranges, addressRange{start, start + uintptr(section.Size), section.Executable})
	}
	// findRange returns the first match, so this last range covers only the headers and the gaps.
	module.ranges = append(module.ranges, addressRange{module.Base, module.Base + uintptr(image.LoadSize), false})
	return module
}

// InModule reports whether address lies in any module. It allocates nothing.
func InModule(address uintptr) bool { return moduleBase(address) != 0 }

func (m *Module) symbol(name string) uintptr { return Library(m.Base).Symbol(name) }

// Rebind has nothing to do: on Windows every import names its library.
func (m *Module) Rebind(func(symbol string) uintptr) error { return nil }

// IsNamesake reports whether name may stand for another file that has the module's name.
// Package registry spells every name of one file alike.
func (m *Module) IsNamesake(name string) bool {
	base, own := filepath.Base(name), filepath.Base(m.Path)
	return strings.EqualFold(base, own) || strings.EqualFold(base+".dll", own)
}

// AbsolutePath is Path, which Windows keeps absolute.
func (m *Module) AbsolutePath() string { return m.Path }

// pageProtections remembers nothing: the system is quick to ask.
type pageProtections struct{}

func (pageProtections) executable(address uintptr) (executable, known bool) {
	return native.Executable(address), true
}
