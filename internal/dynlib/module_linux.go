package dynlib

import (
	"strings"
	"sync/atomic"

	"clmux/internal/native"

	"golang.org/x/sys/unix"
)

// findObject is the address of _dl_find_object, which glibc has had since 2.35; or noFindObject.
var findObject atomic.Uintptr

const noFindObject = 1

// locate returns the ELF header and the name of the module that holds address.
// It avoids dladdr where it can, which takes glibc's lock and reads every symbol.
func locate(address uintptr) (header, path uintptr) {
	if findObject.Load() == 0 {
		findObject.Store(max(GlobalSymbol("_dl_find_object"), noFindObject))
	}
	var scratch native.Scratch
	defer scratch.Release()
	// This is larger than Dl_info, and than struct dl_find_object on any processor.
	out, _ := scratch.Take(256)
	if findObject.Load() == noFindObject {
		if int32(native.Call(native.Libc().Dladdr, address, out.Address)) == 0 {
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
	// For a module with gaps, start is that of one segment.
	switch entry := native.At[linkMap](found.linkEntry); {
	case *native.At[byte](entry.path) == 0: // the program
		const atExecName = 31
		return entry.bias + programsLinkedAddress(), native.Call(native.Libc().Getauxval, atExecName)
	case entry.bias != 0 && hasELFHeader(entry.bias):
		return entry.bias, entry.path
	default:
		return found.start, entry.path
	}
}

// programsLinkedAddress is where the program's file says that its ELF header lies.
func programsLinkedAddress() uintptr {
	const atProgramHeaders, atProgramHeaderCount = 3, 5
	for _, segment := range native.SliceAt[elfSegment](native.Call(native.Libc().Getauxval, atProgramHeaders), int(native.Call(native.Libc().Getauxval, atProgramHeaderCount))) {
		if segment.kind == segmentLoad {
			return segment.address - segment.offset
		}
	}
	return 0
}

func hasELFHeader(address uintptr) bool {
	return native.Readable(address, native.SmallestPage) && string(native.At[elfHeader](address).magic[:]) == elfMagic
}

func moduleAt(address uintptr, _ bool) *Module {
	base, path := locate(address)
	if base == 0 || !hasELFHeader(base) {
		return nil
	}
	module, header := &Module{base: base}, native.At[elfHeader](base)
	if path != 0 {
		module.Path = strings.Clone(native.StringAt(path, unix.PathMax))
	}
	segments := native.SliceAt[elfSegment](base+header.segmentsOffset, int(header.segmentCount))
	if !native.Readable(base+header.segmentsOffset, uintptr(len(bytesOf(segments)))) {
		return nil
	}
	module.readSegments(segments)
	return module
}

func (m *Module) readSegments(segments []elfSegment) {
	var bias, dynamic uintptr
	for i := range segments {
		switch segment := &segments[i]; segment.kind {
		case segmentLoad:
			if len(m.ranges) == 0 {
				bias = m.base - (segment.address - segment.offset)
			}
			start := bias + segment.address
			m.ranges = append(m.ranges, addressRange{start, start + segment.loadSize, segment.executable()})
		case segmentDynamic:
			dynamic = segment.address
		}
	}
	if dynamic != 0 {
		m.Name = m.readSoname(bias, bias+dynamic)
	}
}

func (m *Module) readSoname(bias, dynamic uintptr) string {
	const tagStrings, tagSoname = 5, 14
	var table, offset uintptr
	for ; ; dynamic += 2 * native.WordSize {
		if _, inside := findRange(m.ranges, dynamic); !inside || *native.At[uintptr](dynamic) == 0 {
			break
		}
		switch entry := native.At[[2]uintptr](dynamic); entry[0] {
		case tagStrings:
			table = entry[1]
		case tagSoname:
			offset = entry[1]
		}
	}
	// glibc relocates this entry in place, and musl does not.
	if table < m.base {
		table += bias
	}
	if _, inside := findRange(m.ranges, table+offset); !inside || offset == 0 {
		return ""
	}
	return strings.Clone(native.StringAt(table+offset, unix.PathMax))
}

func (m *Module) exports(symbol string) bool {
	library, err := dlopen(m.Path, rtldLazy|rtldNoLoad)
	if err != nil {
		return false
	}
	defer library.Close()
	return library.Symbol(symbol) != 0
}

// AbsolutePath is Path, whatever the current folder was when the module was loaded; or "".
func (m *Module) AbsolutePath() string {
	if strings.HasPrefix(m.Path, "/") {
		return m.Path
	}
	return mappedFile(m.base)
}

// Destructors returns the library's DT_FINI_ARRAY.
func (l Library) Destructors() []uintptr {
	const tagArray, tagArraySize = 26, 28
	dynamic := l.anchor()
	module := moduleAt(dynamic, false)
	if module == nil {
		return nil
	}
	tags := map[uintptr]uintptr{}
	for ; *native.At[uintptr](dynamic) != 0; dynamic += 2 * native.WordSize {
		tags[*native.At[uintptr](dynamic)] = *native.At[uintptr](dynamic + native.WordSize)
	}
	// Only a prelinked library does not begin at address 0, and then this falls outside it.
	array := module.base + tags[tagArray]
	if _, inside := findRange(module.ranges, array); !inside {
		return nil
	}
	return native.SliceAt[uintptr](array, int(tags[tagArraySize]/native.WordSize))
}
