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

// ModuleAt returns the module that holds address, or nil.
func ModuleAt(address uintptr) *Module {
	base := moduleBase(address)
	if base == 0 {
		return nil
	}
	image, err := peimage.FromMemory(safeMemory(base))
	if err != nil {
		return nil
	}
	module := &Module{Path: Library(base).Path(), Name: image.Name(), Base: base}
	for _, section := range image.Sections {
		start := module.Base + uintptr(section.Address)
		module.ranges = append(module.ranges, addressRange{start, start + uintptr(section.Size), section.Executable})
	}
	// findRange returns the first match, so this last range covers only the headers and the gaps.
	module.ranges = append(module.ranges, addressRange{module.Base, module.Base + uintptr(image.LoadSize), false})
	return module
}

// BaseOf returns the Base of the module that holds address, or 0, and whether the address is its code. It allocates nothing.
func BaseOf(address uintptr) (base uintptr, isCode bool) {
	base = moduleBase(address)
	return base, base != 0 && native.Executable(address)
}

// IsInLibrary reports whether address lies in a library with the same file name as name. It takes no lock.
func IsInLibrary(address uintptr, name string) (isInside bool) {
	WithCodeAt(address, func(code Code) { isInside = sameFileName(code.Path, name) })
	return isInside
}

// sameFileName compares the last elements of two paths. name may omit ".dll".
func sameFileName(path, name string) bool {
	file, wanted := filepath.Base(path), filepath.Base(name)
	extension := filepath.Ext(file)
	return strings.EqualFold(file, wanted) || strings.EqualFold(extension, ".dll") && strings.EqualFold(strings.TrimSuffix(file, extension), wanted)
}

// Pin keeps the module loaded for the rest of the process.
func (m *Module) Pin() {
	var pinned windows.Handle
	_ = windows.GetModuleHandleEx(windows.GET_MODULE_HANDLE_EX_FLAG_PIN|windows.GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS, native.At[uint16](m.Base), &pinned)
}

func (m *Module) symbol(name string) uintptr { return Library(m.Base).Symbol(name) }

// Rebind has nothing to do: on Windows every import names its library.
func (m *Module) Rebind(func(symbol string) uintptr) error { return nil }

// MayCollideWith reports whether name may refer to a different file that has the same file name as the module.
// Comparing names is enough, because package registry gives all registrations of one file the same spelling.
func (m *Module) MayCollideWith(name string) bool { return sameFileName(m.Path, name) }

// AbsolutePath is Path, which Windows keeps absolute.
func (m *Module) AbsolutePath() string { return m.Path }

// Executable reports whether address can be jumped to. On Windows, known is always true.
func Executable(address uintptr) (executable, known bool) { return native.Executable(address), true }
