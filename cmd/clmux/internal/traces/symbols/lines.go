package symbols

import (
	"bytes"
	"debug/dwarf"
	"encoding/binary"
	"path"
	"regexp"
)

type row struct {
	start, end uint64
	file       *dwarf.LineFile
	line       int
}

// readLines keeps every row, because LineReader.SeekPC misses in a table whose sequences are out of order.
func (u *unit) readLines() (rows []row, files []*dwarf.LineFile) {
	if offset, ok := u.entry.Val(dwarf.AttrStmtList).(int64); !ok || !u.line.hasSaneCounts(offset) {
		return nil, nil
	}
	reader, _ := u.data.LineReader(u.entry)
	if reader == nil {
		return nil, nil
	}
	var next dwarf.LineEntry
	var discarded bool
	for last := (dwarf.LineEntry{EndSequence: true}); reader.Next(&next) == nil; last = next {
		if last.EndSequence {
			discarded = isDiscarded(next.Address)
		} else if !discarded && last.Address < next.Address {
			rows = append(rows, row{last.Address, next.Address, last.File, last.Line})
		}
	}
	return rows, reader.Files()
}

var absolute = regexp.MustCompile(`^([A-Za-z]:)?[/\\]`) // on either system

// pathOf mends debug/dwarf's paths for DWARF 5: it leaves a relative folder so, and puts a folder before an absolute name.
func (u *unit) pathOf(file *dwarf.LineFile) string {
	folder, _ := u.entry.Val(dwarf.AttrCompDir).(string)
	source, _ := u.entry.Val(dwarf.AttrName).(string)
	switch {
	case file == nil:
		return ""
	case absolute.MatchString(source) && path.Clean(file.Name) == path.Join(folder, source):
		return source
	case absolute.MatchString(folder) && !absolute.MatchString(file.Name):
		return path.Join(folder, file.Name)
	}
	return file.Name
}

type lineSection struct {
	data  []byte
	order binary.ByteOrder
}

// hasSaneCounts checks the numbers of folders and files in a DWARF 5 header. debug/dwarf
// allocates for them unchecked, and to run out of memory is no panic that guard could stop.
func (s lineSection) hasSaneCounts(offset int64) bool {
	const formString, formStrp, formLineStrp = 0x08, 0x0e, 0x1f
	header, offsetSize := bytes.NewBuffer(s.data[offset:]), 4
	if s.order.Uint32(header.Next(4)) == 0xffffffff {
		offsetSize = len(header.Next(8))
	}
	if s.order.Uint16(header.Next(2)) < 5 {
		return true
	}
	number := func() uint64 {
		n, err := binary.ReadUvarint(header)
		if err != nil {
			return 1 << 63
		}
		return n
	}
	header.Next(2 + offsetSize + 5)         // to opcode_base
	header.Next(int(header.Next(1)[0]) - 1) // the opcodes' lengths
	fields, _, form, folders := header.Next(1)[0], number(), number(), number()
	if fields != 1 || folders > uint64(header.Len()) || form != formString && form != formStrp && form != formLineStrp {
		return false // Compilers give a folder a path and nothing else.
	}
	for range folders {
		if form == formString {
			_, _ = header.ReadBytes(0)
		} else {
			header.Next(offsetSize)
		}
	}
	for range 2 * int(header.Next(1)[0]) { // the format of a file
		if number() > 0xffff {
			return false
		}
	}
	return number() <= uint64(header.Len())
}
