package dynlib

import (
	"unicode/utf16"
	"unicode/utf8"
	"unsafe"

	"golang.org/x/sys/windows"

	"clmux/internal/native"
	"clmux/internal/winapi"
)

// PrepareCodeAt makes later calls of WithCodeAt lock-free. x/sys takes a lock to look up each function at its first
// use.
func PrepareCodeAt() { WithCodeAt(0, func(Code) {}) }

// WithCodeAt calls use with the image or other region that contains address. Code.Path is valid only until use
// returns. It allocates nothing for an image, and unlike GetModuleFileName it never waits for the loader lock.
func WithCodeAt(address uintptr, use func(Code)) {
	const longest = 2048
	var region windows.MemoryBasicInformation
	var scratch native.Scratch
	defer scratch.Release()
	block, ok := scratch.Take(2*longest + 3*longest)
	if !ok || windows.VirtualQuery(address, &region, unsafe.Sizeof(region)) != nil {
		use(Code{Start: address, End: address + 1})
		return
	}
	name, path := native.SliceAt[uint16](block.Address, longest), block.Bytes()[2*longest:][:0]
	length, _ := winapi.GetMappedFileName(windows.CurrentProcess(), address, &name[0], longest-1)
	for i := range length {
		if r := utf16.DecodeRune(rune(name[i]), rune(name[i+1])); r != utf8.RuneError {
			path = utf8.AppendRune(path, r)
		} else if !utf16.IsSurrogate(rune(name[i])) {
			path = utf8.AppendRune(path, rune(name[i]))
		}
	}
	use(Code{Start: region.AllocationBase, End: region.BaseAddress + region.RegionSize, Path: unsafe.String(unsafe.SliceData(path), len(path))})
}
