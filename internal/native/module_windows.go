package native

import (
	"io"
	"unsafe"

	"golang.org/x/sys/windows"

	"clmux/internal/peimage"
)

// mappedImage reads a module's memory without faulting.
type mappedImage uintptr

func (m mappedImage) ReadAt(buffer []byte, offset int64) (int, error) {
	start := uintptr(m) + uintptr(offset)
	if len(buffer) > 0 && !Readable(start, uintptr(len(buffer))) {
		return 0, io.EOF
	}
	return copy(buffer, SliceAt[byte](start, len(buffer))), nil
}

// moduleAt asks the kernel, since GetModuleHandleEx may wait for the loader lock.
func moduleAt(address uintptr, lockFree bool) *Module {
	const memImage = 0x1000000
	var region windows.MemoryBasicInformation
	if windows.VirtualQuery(address, &region, unsafe.Sizeof(region)) != nil || region.Type != memImage {
		return nil
	}
	image, err := peimage.FromMemory(mappedImage(region.AllocationBase))
	if err != nil {
		return nil
	}
	module := &Module{Name: image.Name(), base: region.AllocationBase}
	if !lockFree {
		module.Path = modulePath(module.base)
	}
	for _, section := range image.Sections {
		start := module.base + uintptr(section.Address)
		module.ranges = append(module.ranges, addressRange{start, start + uintptr(section.Size), section.Executable})
	}
	// The first range that fits counts, so this one stands for the headers and the gaps.
	module.ranges = append(module.ranges, addressRange{module.base, module.base + uintptr(image.LoadSize), false})
	return module
}

func modulePath(base uintptr) string {
	for size := uint32(windows.MAX_PATH); ; size *= 4 {
		path := make([]uint16, size)
		if n, _ := windows.GetModuleFileName(windows.Handle(base), &path[0], size); n < size {
			return windows.UTF16ToString(path[:n])
		}
	}
}

func (m *Module) exports(symbol string) bool { return Library(m.base).Symbol(symbol) != 0 }

// AbsolutePath is Path, which Windows keeps absolute.
func (m *Module) AbsolutePath() string { return m.Path }
