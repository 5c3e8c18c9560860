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

// readLines reads the whole line table, because LineReader.SeekPC can miss an address if the table's sequences are out
// of order.
func (u *unit) readLines() (rows []row, files []*dwarf.LineFile) {
	if offset, ok := u.entry.Val(dwarf.AttrStmtList).(int64); !ok || !u.line.hasPlausibleCounts(offset) {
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

var absolute = regexp.MustCompile(`^([A-Za-z]:)?[/\\]`) // on Linux or Windows

// pathOf returns a file's path. It corrects two faults of debug/dwarf with DWARF 5, which leaves a relative folder
// unresolved, and puts a folder before a name that is already absolute.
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

// hasPlausibleCounts checks the numbers of folders and files in a DWARF 5 line header. debug/dwarf allocates for them
// unchecked, and running out of memory is a fatal error that ignorePanic cannot recover from.
func (s lineSection) hasPlausibleCounts(offset int64) bool {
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
		return false // Compilers write only one field, the path, for a folder.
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
