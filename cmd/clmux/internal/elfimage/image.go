// Package elfimage reads what the dynamic linker reads of an ELF file. Package
// debug/elf goes by section headers, which a working program need not have.
package elfimage

import (
	"bytes"
	"debug/elf"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"strings"
)

// Bounds on what a damaged file can make us read.
const (
	maxTable   = 64 << 20
	maxName    = 4096
	maxEntries = 1 << 12
)

// Why a file cannot be read.
var (
	ErrNotELF  = errors.New("not an ELF file")
	ErrDamaged = errors.New("the ELF file is truncated or damaged")
)

// Target is what must agree between a program and its libraries.
type Target struct {
	Class   elf.Class
	Data    elf.Data
	Machine elf.Machine
}

// Bits is 32 or 64.
func (t Target) Bits() int { return 32 * int(t.Class) }

// Architecture names the target as GOARCH would.
func (t Target) Architecture() string {
	const wide, narrow, little, big = elf.ELFCLASS64, elf.ELFCLASS32, elf.ELFDATA2LSB, elf.ELFDATA2MSB
	name, known := map[Target]string{
		{wide, little, elf.EM_X86_64}: "amd64", {narrow, little, elf.EM_386}: "386",
		{wide, little, elf.EM_AARCH64}: "arm64", {narrow, little, elf.EM_ARM}: "arm",
		{wide, little, elf.EM_RISCV}: "riscv64", {wide, little, elf.EM_PPC64}: "ppc64le",
		{wide, big, elf.EM_S390}: "s390x", {wide, little, elf.EM_LOONGARCH}: "loong64",
	}[t]
	if !known {
		return fmt.Sprintf("%d-bit %v", t.Bits(), t.Machine)
	}
	return name
}

// Image is a program or library.
type Image struct {
	Target
	Interpreter, Soname string
	Needed              []string
	// RPath is empty where there is a RUNPATH, which overrides it.
	RPath, RunPath string
	HasRunPath     bool
	// Dynamic is false for a statically linked program.
	Dynamic bool
	// NoDefaultFolders is set by linking with -z nodefaultlib.
	NoDefaultFolders bool

	source   io.ReaderAt
	size     uint64
	order    binary.ByteOrder
	wordSize uint64
	loads    []segment
	tags     map[elf.DynTag]uint64
}

type segment struct{ offset, address, size uint64 }

// Read reads the headers and the dynamic section.
func Read(source io.ReaderAt, size int64) (*Image, error) {
	i := &Image{source: source, size: uint64(size), tags: map[elf.DynTag]uint64{}}
	if string(i.inFile(0, 4)) != elf.ELFMAG {
		return nil, ErrNotELF
	}
	header := i.inFile(0, 64)
	if header == nil {
		return nil, ErrDamaged
	}
	i.Class, i.Data = elf.Class(header[elf.EI_CLASS]), elf.Data(header[elf.EI_DATA])
	i.wordSize = map[elf.Class]uint64{elf.ELFCLASS32: 4, elf.ELFCLASS64: 8}[i.Class]
	i.order = map[elf.Data]binary.ByteOrder{elf.ELFDATA2LSB: binary.LittleEndian, elf.ELFDATA2MSB: binary.BigEndian}[i.Data]
	if i.wordSize == 0 || i.order == nil {
		return nil, ErrDamaged
	}
	i.Machine = elf.Machine(i.order.Uint16(header[18:]))
	dynamic, ok := i.readSegments(header)
	if !ok {
		return nil, ErrDamaged
	}
	i.readDynamic(dynamic)
	return i, nil
}

func (i *Image) readSegments(header []byte) (dynamic []byte, ok bool) {
	w := i.wordSize
	entrySize, count := 8+6*w, uint64(i.order.Uint16(header[32+3*w:]))
	table := i.inFile(i.word(header[24+w:]), count*entrySize)
	if len(table) == 0 || count > maxEntries {
		return nil, false
	}
	var dynamicPart, interpreterPart segment
	for ; len(table) > 0; table = table[entrySize:] {
		part := segment{offset: i.word(table[w:]), address: i.word(table[2*w:]), size: i.word(table[4*w:])}
		switch elf.ProgType(i.order.Uint32(table)) {
		case elf.PT_LOAD:
			if part.size > 0 && (part.offset > i.size || part.size > i.size-part.offset) {
				return nil, false
			}
			i.loads = append(i.loads, part)
		case elf.PT_DYNAMIC:
			dynamicPart, i.Dynamic = part, true
		case elf.PT_INTERP:
			interpreterPart = part
		}
	}
	i.Interpreter = cString(i.inFile(interpreterPart.offset, min(interpreterPart.size, maxName)))
	dynamic = i.inFile(dynamicPart.offset, min(dynamicPart.size, maxEntries*2*w))
	return dynamic, dynamic != nil
}

func (i *Image) readDynamic(table []byte) {
	var needed []uint64
	for w := i.wordSize; uint64(len(table)) >= 2*w && i.word(table) != 0; table = table[2*w:] {
		tag, value := elf.DynTag(i.word(table)), i.word(table[w:])
		if i.tags[tag] = value; tag == elf.DT_NEEDED {
			needed = append(needed, value)
		}
	}
	for _, offset := range needed {
		i.Needed = append(i.Needed, i.text(offset, maxName))
	}
	textOf := func(tag elf.DynTag) string {
		const longestSearchPath = 64 << 10
		if offset, present := i.tags[tag]; present {
			return i.text(offset, longestSearchPath)
		}
		return ""
	}
	i.Soname, i.RunPath = textOf(elf.DT_SONAME), textOf(elf.DT_RUNPATH)
	if _, i.HasRunPath = i.tags[elf.DT_RUNPATH]; !i.HasRunPath {
		i.RPath = textOf(elf.DT_RPATH)
	}
	i.NoDefaultFolders = i.tags[elf.DT_FLAGS_1]&uint64(elf.DF_1_NODEFLIB) != 0
}

// IsMusl reports whether the program is run by musl's dynamic linker.
func (i *Image) IsMusl() bool { return strings.Contains(i.Interpreter, "ld-musl-") }

func (i *Image) word(bytes []byte) uint64 {
	if i.wordSize == 4 {
		return uint64(i.order.Uint32(bytes))
	}
	return i.order.Uint64(bytes)
}

// inFile returns size bytes at an offset, or nil.
func (i *Image) inFile(offset, size uint64) []byte {
	if size > maxTable || offset > i.size || size > i.size-offset {
		return nil
	}
	content := make([]byte, size)
	if n, _ := i.source.ReadAt(content, int64(offset)); n < len(content) {
		return nil
	}
	return content
}

// upTo returns the bytes at an address, as many of size as its segment holds.
func (i *Image) upTo(address, size uint64) []byte {
	for _, load := range i.loads {
		if inside := address - load.address; address >= load.address && inside < load.size {
			return i.inFile(load.offset+inside, min(size, load.size-inside))
		}
	}
	return nil
}

// at returns exactly size bytes at an address, or nil.
func (i *Image) at(address, size uint64) []byte {
	if content := i.upTo(address, size); uint64(len(content)) == size {
		return content
	}
	return nil
}

func (i *Image) text(offset, limit uint64) string {
	return cString(i.upTo(i.tags[elf.DT_STRTAB]+offset, limit))
}

func cString(content []byte) string {
	text, _, _ := bytes.Cut(content, []byte{0})
	return string(text)
}
