package symbols

import (
	"debug/dwarf"
	"slices"
)

// unit is a compilation unit. Its scopes and lines are read when an address first falls in it.
type unit struct {
	data   *dwarf.Data
	line   lineSection
	entry  *dwarf.Entry
	ranges [][2]uint64

	loaded bool
	scopes []*scope // parents first
	rows   []row
	files  []*dwarf.LineFile
}

// scope is a function's code or, if it has a parent, a copy that is inlined in that parent.
type scope struct {
	entry  *dwarf.Entry
	ranges [][2]uint64
	parent *scope
}

// readUnits lists the compilation units. It avoids File.DWARF, which also decompresses the large sections on variables
// and macros.
func readUnits(m *image) (units []*unit) {
	line := lineSection{m.section(".debug_line"), m.order}
	data, err := dwarf.New(m.section(".debug_abbrev"), nil, nil, m.section(".debug_info"), line.data, nil, m.section(".debug_ranges"), m.section(".debug_str"))
	if err != nil {
		return nil
	}
	for _, name := range []string{".debug_addr", ".debug_line_str", ".debug_rnglists", ".debug_str_offsets"} {
		_ = data.AddSection(name, m.section(name))
	}
	const attrGNUDwoName = 0x2130
	for reader := data.Reader(); ; reader.SkipChildren() {
		entry, _ := reader.Next()
		if entry == nil || entry.Tag == 0 { // After a truncated LEB128 number, debug/dwarf returns null entries forever.
			return units
		}
		// A split unit lacks its inlined calls, so its lines would not match the function.
		if entry.Tag == dwarf.TagCompileUnit && entry.Val(attrGNUDwoName) == nil {
			ranges, _ := data.Ranges(entry)
			units = append(units, &unit{data: data, line: line, entry: entry, ranges: ranges})
		}
	}
}

func (u *unit) readScopes() (scopes []*scope, ok bool) {
	reader := u.data.Reader()
	reader.Seek(u.entry.Offset)
	_, _ = reader.Next()
	for parents := []*scope{nil}; u.entry.Children && len(parents) > 0; {
		entry, _ := reader.Next()
		if entry == nil {
			return nil, false
		}
		current := parents[len(parents)-1]
		switch entry.Tag {
		case 0:
			parents = parents[:len(parents)-1]
		case dwarf.TagSubprogram:
			current = nil // A local class's method is declared in a function, but is no part of its code.
			fallthrough
		case dwarf.TagInlinedSubroutine:
			ranges, _ := u.data.Ranges(entry)
			if current = (&scope{entry, ranges, current}); len(ranges) > 0 {
				scopes = append(scopes, current)
			}
		}
		if entry.Children {
			parents = append(parents, current)
		}
	}
	return scopes, true
}

func covers(ranges [][2]uint64, address uint64) bool {
	return slices.ContainsFunc(ranges, func(r [2]uint64) bool { return !isDiscarded(r[0]) && r[0] <= address && address < r[1] })
}

// isDiscarded reports whether an address range describes code that the linker dropped. Such a range starts at 0 or 1,
// and may overlap a library's real code.
func isDiscarded(start uint64) bool { return start <= 1 }
