package dynlib

import (
	"path/filepath"
	"strings"
	"sync/atomic"

	"golang.org/x/sys/unix"

	"clmux/internal/elfimage"
	"clmux/internal/native"
)

// findObject is the address of _dl_find_object, which glibc has had since 2.35; or noFindObject.
var findObject atomic.Uintptr

const noFindObject = 1

// findModule returns the ELF header and the name of the module that holds address. It prefers _dl_find_object,
// because dladdr takes glibc's lock and scans every symbol.
func findModule(address uintptr) (header, path uintptr) {
	if findObject.Load() == 0 {
		findObject.Store(max(GlobalSymbol("_dl_find_object"), noFindObject))
	}
	var scratch native.Scratch
	defer scratch.Release()
	// This is larger than Dl_info, and than struct dl_find_object on any processor.
	out, _ := scratch.Take(256)
	if findObject.Load() == noFindObject {
		if int32(callLinker(native.Libc().Dladdr, address, out.Address)) == 0 {
			return 0, 0
		}
		info := native.At[struct{ path, base uintptr }](out.Address)
		return info.base, info.path
	}
	if int32(native.Call(findObject.Load(), address, out.Address)) != 0 {
		return 0, 0
	}
	found := native.At[struct {
		_                   uint64
		start, _, linkEntry uintptr
	}](out.Address)
	// If a module's segments are not contiguous, start is that of one segment and not of the header.
	switch entry := native.At[linkMap](found.linkEntry); {
	case *native.At[byte](entry.path) == 0: // the program
		const atExecName = 31
		if header = elfimage.ProgramBase(entry.bias); !elfimage.StartsAt(header) {
			header = found.start
		}
		return header, native.Call(native.Libc().Getauxval, atExecName)
	case entry.bias != 0 && entry.bias != found.start && elfimage.StartsAt(entry.bias):
		return entry.bias, entry.path
	default:
		return found.start, entry.path
	}
}

// ModuleAt returns the module that holds address, or nil.
func ModuleAt(address uintptr) *Module {
	base, path := findModule(address)
	image, ok := elfimage.FromMemory(base)
	if !ok {
		return nil
	}
	module := &Module{Base: base, Name: image.Soname(), ranges: make([]addressRange, 0, 4)}
	if path != 0 {
		module.Path = strings.Clone(native.StringAt(path, unix.PathMax))
	}
	for segment := range image.Segments {
		module.ranges = append(module.ranges, addressRange{segment.Start, segment.End, segment.Executable})
	}
	return module
}

// BaseOf returns the Base of the module that holds address, or 0, and whether its file marks the address as code.
// It allocates nothing. On musl and before glibc 2.35 it takes the dynamic linker's lock.
func BaseOf(address uintptr) (base uintptr, isCode bool) {
	base, _ = findModule(address)
	if image, ok := elfimage.FromMemory(base); ok {
		for segment := range image.Segments {
			isCode = isCode || segment.Executable && address >= segment.Start && address < segment.End
		}
	}
	return base, isCode
}

// IsInLibrary reports whether address lies in a library whose file name begins with the base of name, which allows
// for a version suffix. It takes no lock, so it works while the library's constructor is running.
func IsInLibrary(address uintptr, name string) (isInside bool) {
	WithCodeAt(address, func(code Code) { isInside = strings.HasPrefix(filepath.Base(code.Path), filepath.Base(name)) })
	return isInside
}

// Pin keeps the module loaded for the rest of the process.
func (m *Module) Pin() {
	if !m.Contains(programAddress()) {
		_, _ = dlopen(m.Path, rtldLazy|rtldNoLoad)
	}
}

// programAddress returns an address inside the program: that of its segment headers.
func programAddress() uintptr {
	const atPhdr = 3
	return native.Call(native.Libc().Getauxval, atPhdr)
}

func (m *Module) symbol(name string) uintptr {
	library, err := dlopen(m.Path, rtldLazy|rtldNoLoad)
	if err != nil {
		return 0
	}
	defer library.Close()
	return library.Symbol(name)
}

// Rebind points the module's references to functions at other definitions, as linking with
// -Bsymbolic would have. definition returns 0 for a symbol that is to be left alone.
func (m *Module) Rebind(definition func(symbol string) uintptr) error {
	image, _ := elfimage.FromMemory(m.Base)
	for reference := range image.References {
		function := definition(reference.Symbol)
		if function == 0 {
			continue
		}
		// A data reference with any other value has an addend, or is not a plain address, so it is left alone.
		if bound := *native.At[uintptr](reference.Address); bound != function && (reference.IsCall || bound == GlobalSymbol(reference.Symbol)) {
			if err := image.Bind(reference, function); err != nil {
				return err
			}
		}
	}
	return nil
}

// MayCollideWith reports whether name may refer to a different file that has the same file name or SONAME as the
// module.
func (m *Module) MayCollideWith(name string) bool {
	base := filepath.Base(name)
	if base != m.Name && base != filepath.Base(m.Path) {
		return false
	}
	if base == name {
		return true // While the module is loaded, dlopen may return it for a bare name without searching.
	}
	library, err := dlopen(name, rtldLazy|rtldNoLoad)
	if err != nil {
		return true
	}
	defer library.Close()
	return !m.Contains(library.addressInside())
}

// AbsolutePath returns the module's absolute path even if the current folder has changed since it was loaded, or "".
func (m *Module) AbsolutePath() string {
	if strings.HasPrefix(m.Path, "/") {
		return m.Path
	}
	return mappedFile(m.Base)
}
