package native

import (
	"io"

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

var getModuleHandleEx = kernel32.NewProc("GetModuleHandleExW")

func moduleAt(address uintptr) *Module {
	// Address 0 would stand for the program.
	if address < smallestPage {
		return nil
	}
	// The call in x/sys takes a pointer, and address may be any number.
	const flags = windows.GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS | windows.GET_MODULE_HANDLE_EX_FLAG_UNCHANGED_REFCOUNT
	base := New[uintptr]()
	defer Free(base)
	if int32(Call(getModuleHandleEx.Addr(), flags, address, AddressOf(base))) == 0 {
		return nil
	}
	image, err := peimage.FromMemory(mappedImage(*base))
	if err != nil {
		return nil
	}
	module := &Module{Path: modulePath(*base), Name: image.Name(), base: *base}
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
