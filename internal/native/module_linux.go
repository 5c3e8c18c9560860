package native

import (
	"strings"
	"sync/atomic"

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
	var scratch Scratch
	defer scratch.Release()
	// This is larger than Dl_info, and than struct dl_find_object on any processor.
	out, _ := scratch.Take(256)
	if findObject.Load() == noFindObject {
		if int32(Call(libc.dladdr, address, out.Address)) == 0 {
			return 0, 0
		}
		info := At[struct{ path, base uintptr }](out.Address)
		return info.base, info.path
	}
	if int32(Call(findObject.Load(), address, out.Address)) != 0 {
		return 0, 0
	}
	found := At[struct {
		_                   uint64
		start, _, linkEntry uintptr
	}](out.Address)
	// For a module with gaps, start is that of one segment.
	switch entry := At[linkMap](found.linkEntry); {
	case *At[byte](entry.path) == 0: // the program
		const atExecName = 31
		return entry.bias + programsLinkedAddress(), Call(libc.getauxval, atExecName)
	case entry.bias != 0 && hasELFHeader(entry.bias):
		return entry.bias, entry.path
	default:
		return found.start, entry.path
	}
}

// programsLinkedAddress is where the program's file says that its ELF header lies.
func programsLinkedAddress() uintptr {
	const atProgramHeaders, atProgramHeaderCount = 3, 5
	for _, segment := range SliceAt[elfSegment](Call(libc.getauxval, atProgramHeaders), int(Call(libc.getauxval, atProgramHeaderCount))) {
		if segment.kind == segmentLoad {
			return segment.address - segment.offset
		}
	}
	return 0
}

func hasELFHeader(address uintptr) bool {
	return Readable(address, smallestPage) && string(At[elfHeader](address).magic[:]) == elfMagic
}

func moduleAt(address uintptr, _ bool) *Module {
	base, path := locate(address)
	if base == 0 || !hasELFHeader(base) {
		return nil
	}
	module, header := &Module{base: base}, At[elfHeader](base)
	if path != 0 {
		module.Path = strings.Clone(StringAt(path, unix.PathMax))
	}
	segments := SliceAt[elfSegment](base+header.segmentsOffset, int(header.segmentCount))
	if !Readable(base+header.segmentsOffset, uintptr(len(bytesOf(segments)))) {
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
	for ; ; dynamic += 2 * WordSize {
		if _, inside := findRange(m.ranges, dynamic); !inside || *At[uintptr](dynamic) == 0 {
			break
		}
		switch entry := At[[2]uintptr](dynamic); entry[0] {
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
	return strings.Clone(StringAt(table+offset, unix.PathMax))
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
