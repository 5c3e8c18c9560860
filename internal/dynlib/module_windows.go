package dynlib

import (
	"io"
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

// moduleAt asks the kernel, since GetModuleHandleEx may wait for the loader lock.
func moduleAt(address uintptr, lockFree bool) *Module {
	const memImage = 0x1000000
	var region windows.MemoryBasicInformation
	if windows.VirtualQuery(address, &region, unsafe.Sizeof(region)) != nil || region.Type != memImage {
		return nil
	}
	image, err := peimage.FromMemory(safeMemory(region.AllocationBase))
	if err != nil {
		return nil
	}
	module := &Module{Name: image.Name(), Base: region.AllocationBase}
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

func (m *Module) exports(symbol string) bool { return Library(m.Base).Symbol(symbol) != 0 }

// AbsolutePath is Path, which Windows keeps absolute.
func (m *Module) AbsolutePath() string { return m.Path }

// pageProtections remembers nothing: the system is quick to ask.
type pageProtections struct{}

func (pageProtections) executable(address uintptr) (executable, known bool) {
	return native.Executable(address), true
}
