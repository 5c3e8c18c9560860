package symbols

import (
	"bytes"
	"cmp"
	"compress/zlib"
	"debug/elf"
	"debug/pe"
	"encoding/binary"
	"io"
	"slices"
	"strings"
)

func (m *image) readPE() error {
	f, err := pe.NewFile(m.file)
	if err != nil {
		return err
	}
	var base uint64
	switch header := f.OptionalHeader.(type) {
	case *pe.OptionalHeader32:
		base, m.machine = uint64(header.ImageBase), elf.EM_386
	case *pe.OptionalHeader64:
		base, m.isWalkedByTables = header.ImageBase, true
	}
	if s := f.Section(unwindSection); s != nil {
		m.unwindAddress = base + uint64(s.VirtualAddress)
	}
	for _, s := range f.Sections {
		if s.Characteristics&pe.IMAGE_SCN_MEM_EXECUTE != 0 {
			m.code = append(m.code, segment{uint64(s.VirtualAddress), uint64(s.VirtualSize), base + uint64(s.VirtualAddress)})
		}
	}
	m.order = binary.LittleEndian
	m.section = func(name string) []byte { return peSection(cmp.Or(f.Section(name), f.Section(".z"+name[1:]))) }
	m.symbols = func() []symbol { return coffSymbols(f, base) }
	return nil
}

func peSection(s *pe.Section) []byte {
	if s == nil {
		return nil
	}
	content := io.LimitReader(s.Open(), int64(s.VirtualSize)) // The rest is padding.
	data, err := io.ReadAll(content)
	const headerSize = 12 // the magic and the full size
	if len(data) > headerSize && string(data[:4]) == "ZLIB" {
		if content, err = zlib.NewReader(bytes.NewReader(data[headerSize:])); err == nil {
			data, err = io.ReadAll(content)
		}
	}
	if err != nil {
		return nil
	}
	return data
}

// coffSymbols returns the functions in the COFF symbol table. COFF records no sizes, so each function is taken to end
// where the next one, or another object file's code, begins.
func coffSymbols(f *pe.File, base uint64) (functions []symbol) {
	const functionType = 0x20
	var starts []uint64
	for _, s := range f.Symbols {
		if s.SectionNumber < 1 || int(s.SectionNumber) > len(f.Sections) || s.Type != functionType && !strings.HasPrefix(s.Name, ".text") {
			continue
		}
		section, name := f.Sections[s.SectionNumber-1], s.Name
		address := base + uint64(section.VirtualAddress)
		starts = append(starts, address+uint64(s.Value))
		if f.Machine == pe.IMAGE_FILE_MACHINE_I386 {
			name = strings.TrimPrefix(name, "_")
		}
		if s.Type == functionType {
			functions = append(functions, symbol{name, address + uint64(s.Value), address + uint64(section.VirtualSize)})
		}
	}
	slices.Sort(starts)
	for i, s := range functions {
		if next, _ := slices.BinarySearch(starts, s.start+1); next < len(starts) {
			functions[i].end = min(s.end, starts[next])
		}
	}
	return functions
}
