package native

import (
	"strings"

	"github.com/ebitengine/purego"
	"golang.org/x/sys/unix"
)

func moduleAt(address uintptr) *Module {
	info := New[struct{ path, base, _, _ uintptr }]()
	defer Free(info)
	if int32(Call(dladdr(), address, AddressOf(info))) == 0 {
		return nil
	}
	module := &Module{base: info.base}
	if info.path != 0 {
		module.Path = strings.Clone(StringAt(info.path, unix.PathMax))
	}
	header := At[elfHeader](info.base)
	if !Readable(info.base, smallestPage) || string(header.magic[:]) != elfMagic {
		return nil
	}
	segments := SliceAt[elfSegment](info.base+header.segmentsOffset, int(header.segmentCount))
	if !Readable(info.base+header.segmentsOffset, uintptr(len(bytesOf(segments)))) {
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
	library, err := dlopen(m.Path, purego.RTLD_LAZY|rtldNoLoad)
	if err != nil {
		return false
	}
	defer library.Close()
	return library.Symbol(symbol) != 0
}

const rtldNoLoad = 4

// AbsolutePath is Path, whatever the current folder was when the module was loaded; or "".
func (m *Module) AbsolutePath() string {
	if strings.HasPrefix(m.Path, "/") {
		return m.Path
	}
	return mappedFile(m.base)
}
