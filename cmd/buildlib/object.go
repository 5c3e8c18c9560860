package main

import (
	"bytes"
	"debug/elf"
	"debug/pe"
	"encoding/binary"
	"errors"
	"os"
)

// Every target is little-endian.
var order = binary.LittleEndian

// object is the ELF or COFF file in which Go's linker hands over all the Go.
// The sections and relocations are views of content, so writing them edits it.
type object struct {
	content  []byte
	isPE     bool
	arch     string
	wordSize int
	symbols  []symbol // as relocations number them

	text, debugFrame section
	// sectionFlags has the low 32 bits of each ELF section's flags, by name.
	sectionFlags map[string][]byte
}

type symbol struct {
	name   string
	inText bool
	offset uint64 // in its section
	size   uint64 // in ELF only
}

type section struct {
	data        []byte
	relocations []relocation
}

type relocation struct {
	offset       uint64 // in its section
	symbol, kind uint32
	addend       int64
	// retarget changes the symbol and the kind in the file.
	retarget func(symbol, kind uint32)
}

func readObject(path string) (*object, error) {
	content, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	o := &object{content: content, isPE: !bytes.HasPrefix(content, []byte(elf.ELFMAG)), arch: os.Getenv("GOARCH")}
	if o.isPE {
		return o, o.readPE()
	}
	return o, o.readELF()
}

// symbolNamed returns a symbol's number. On 32-bit Windows the name may have C's underscore before it.
func (o *object) symbolNamed(name string) (uint32, error) {
	for i, s := range o.symbols {
		if s.name == name || o.isPE && s.name == "_"+name {
			return uint32(i), nil
		}
	}
	return 0, errors.New("Go's linker left no symbol " + name)
}

// functionAt names the function that holds an offset in the text, for messages.
func (o *object) functionAt(offset uint64) string {
	var nearest symbol
	for _, s := range o.symbols {
		if s.inText && s.offset <= offset && s.offset >= nearest.offset {
			nearest = s
		}
	}
	return nearest.name
}

func (o *object) readELF() error {
	file, err := elf.NewFile(bytes.NewReader(o.content))
	if err != nil {
		return err
	}
	o.wordSize = 4 * int(file.Class)
	symbols, err := file.Symbols()
	if err != nil {
		return err
	}
	o.symbols = make([]symbol, 1) // debug/elf leaves out the null symbol.
	for _, s := range symbols {
		inText := int(s.Section) < len(file.Sections) && file.Sections[s.Section].Name == ".text"
		o.symbols = append(o.symbols, symbol{s.Name, inText, s.Value, s.Size})
	}
	// The file's header gives the place of the section headers after 24 bytes and two words. Their flags come after 8 bytes.
	headers, headerSize := int(order.Uint32(o.content[24+2*o.wordSize:])), 16+6*o.wordSize
	o.sectionFlags = map[string][]byte{}
	for i, header := range file.Sections {
		o.sectionFlags[header.Name] = o.content[headers+i*headerSize+8:][:4]
		if header.Type != elf.SHT_REL && header.Type != elf.SHT_RELA {
			continue
		}
		target := file.Sections[header.Info]
		s := o.sectionNamed(target.Name)
		s.data = o.content[target.Offset:][:target.FileSize]
		for at := uint64(0); at < header.FileSize; at += header.Entsize {
			s.relocations = append(s.relocations, o.readELFRelocation(o.content[header.Offset+at:], s.data))
		}
	}
	return nil
}

// excludeSections makes the linker leave ELF sections out. A linker script could too, but mold does not know SECTIONS.
func (o *object) excludeSections(names ...string) {
	const exclude = 0x80000000 // SHF_EXCLUDE
	for _, name := range names {
		if flags, exists := o.sectionFlags[name]; exists {
			order.PutUint32(flags, order.Uint32(flags)|exclude)
		}
	}
}

// readELFRelocation reads an Elf64_Rela or an Elf32_Rel, whose addend is in the section's data.
func (o *object) readELFRelocation(entry, data []byte) relocation {
	if o.wordSize == 8 {
		info := order.Uint64(entry[8:])
		return relocation{order.Uint64(entry), elf.R_SYM64(info), elf.R_TYPE64(info), int64(order.Uint64(entry[16:])),
			func(symbol, kind uint32) { order.PutUint64(entry[8:], elf.R_INFO(symbol, kind)) }}
	}
	offset, info := order.Uint32(entry), order.Uint32(entry[4:])
	return relocation{uint64(offset), elf.R_SYM32(info), elf.R_TYPE32(info), int64(int32(order.Uint32(data[offset:]))),
		func(symbol, kind uint32) { order.PutUint32(entry[4:], elf.R_INFO32(symbol, kind)) }}
}

func (o *object) readPE() error {
	file, err := pe.NewFile(bytes.NewReader(o.content))
	if err != nil {
		return err
	}
	o.wordSize = 8
	if file.Machine == pe.IMAGE_FILE_MACHINE_I386 {
		o.wordSize = 4
	}
	for _, s := range file.COFFSymbols {
		name, _ := s.FullName(file.StringTable) // An auxiliary record has none.
		inText := s.SectionNumber > 0 && int(s.SectionNumber) <= len(file.Sections) && file.Sections[s.SectionNumber-1].Name == ".text"
		o.symbols = append(o.symbols, symbol{name, inText, uint64(s.Value), 0})
	}
	for _, header := range file.Sections {
		if header.Characteristics&pe.IMAGE_SCN_CNT_UNINITIALIZED_DATA != 0 {
			continue
		}
		s := o.sectionNamed(header.Name)
		s.data = o.content[header.Offset:][:header.Size]
		const entrySize, countOverflows = 10, 0x01000000
		entries, count := o.content[header.PointerToRelocations:], int(header.NumberOfRelocations)
		if header.Characteristics&countOverflows != 0 { // The first entry then holds the real count.
			entries, count = entries[entrySize:], int(order.Uint32(entries))-1
		}
		for i := range count {
			s.relocations = append(s.relocations, readPERelocation(entries[i*entrySize:], s.data))
		}
	}
	return nil
}

// readPERelocation reads an IMAGE_RELOCATION, whose addend is in the section's data.
func readPERelocation(entry, data []byte) relocation {
	offset := order.Uint32(entry)
	return relocation{uint64(offset), order.Uint32(entry[4:]), uint32(order.Uint16(entry[8:])), int64(int32(order.Uint32(data[offset:]))),
		func(symbol, kind uint32) {
			order.PutUint32(entry[4:], symbol)
			order.PutUint16(entry[8:], uint16(kind))
		}}
}

// sectionNamed returns a throwaway value for a section that the link step does not use.
func (o *object) sectionNamed(name string) *section {
	switch name {
	case ".text":
		return &o.text
	case ".debug_frame":
		return &o.debugFrame
	default:
		return &section{}
	}
}
