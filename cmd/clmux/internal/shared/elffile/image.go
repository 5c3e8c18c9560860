// Package elffile reads the parts of an ELF file that the dynamic linker uses, for any architecture. It uses debug/elf
// only for the file and program headers. That package finds everything else through section headers, which a working
// program need not have, so this one uses the dynamic section, as the linker does.
package elffile

import (
	"bytes"
	"debug/elf"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"strings"
	"unsafe"

	"clmux/internal/arch"
	"clmux/internal/elfimage"
)

// Bounds on what a damaged file can make us read.
const (
	maxTable   = 64 << 20
	maxName    = 4096
	maxEntries = 1 << 12
)

// The errors for a file that cannot be read.
var (
	ErrNotELF  = errors.New("not an ELF file")
	ErrDamaged = errors.New("the ELF file is truncated or damaged")
)

// Target holds the properties that must match between a program and its libraries.
type Target struct {
	Class   elf.Class
	Data    elf.Data
	Machine elf.Machine
	// SoftFloat is set for the soft-float ABI of 32-bit Arm.
	SoftFloat bool
}

// Bits is 32 or 64.
func (t Target) Bits() int { return 32 * int(t.Class) }

// Architecture names the target as GOARCH would.
func (t Target) Architecture() string {
	switch facts := arch.OfELF(uint16(t.Machine)); {
	case facts.Bits != t.Bits() || facts.BigEndian != (t.Data == elf.ELFDATA2MSB):
		return fmt.Sprintf("%d-bit %v", t.Bits(), t.Machine)
	case t.SoftFloat:
		return "soft-float " + facts.Name
	default:
		return facts.Name
	}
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

	order    binary.ByteOrder
	wordSize uint64
	loads    []*elf.Prog
	tags     map[elf.DynTag]uint64
}

// Read reads the headers and the dynamic section.
func Read(source io.ReaderAt, size int64) (*Image, error) {
	var header [unsafe.Sizeof(elf.Header64{})]byte
	n, _ := source.ReadAt(header[:], 0)
	if !bytes.HasPrefix(header[:n], []byte(elf.ELFMAG)) {
		return nil, ErrNotELF
	}
	clearSectionHeaders(header[:])
	file, err := elf.NewFile(withHeader{source, header[:n]})
	if err != nil || len(file.Progs) == 0 || len(file.Progs) > maxEntries {
		return nil, ErrDamaged
	}
	i := &Image{Target: Target{Class: file.Class, Data: file.Data, Machine: file.Machine}, order: file.ByteOrder, tags: map[elf.DynTag]uint64{}}
	i.wordSize = uint64(i.Bits() / 8)
	i.SoftFloat = arch.OfELF(uint16(i.Machine)).IsSoftFloat(i.order.Uint32(header[unsafe.Offsetof(elf.Header32{}.Flags):]))
	var dynamic []byte
	for _, segment := range file.Progs {
		switch segment.Type {
		case elf.PT_LOAD:
			if segment.Filesz > 0 && segment.Off+segment.Filesz > uint64(size) {
				return nil, ErrDamaged
			}
			i.loads = append(i.loads, segment)
		case elf.PT_DYNAMIC:
			if dynamic, i.Dynamic = readFrom(segment, 0, maxEntries*2*i.wordSize), true; dynamic == nil {
				return nil, ErrDamaged
			}
		case elf.PT_INTERP:
			i.Interpreter = cString(readFrom(segment, 0, maxName))
		}
	}
	i.readDynamic(dynamic)
	return i, nil
}

// clearSectionHeaders edits a copy of a header to say that there are no section headers.
// The linker ignores them, and debug/elf would refuse a file in which they are damaged.
func clearSectionHeaders(header []byte) {
	var narrow elf.Header32
	var wide elf.Header64
	if elf.Class(header[elf.EI_CLASS]) == elf.ELFCLASS32 {
		clear(header[unsafe.Offsetof(narrow.Shoff):unsafe.Offsetof(narrow.Flags)])
		clear(header[unsafe.Offsetof(narrow.Shnum):unsafe.Sizeof(narrow)])
	} else {
		clear(header[unsafe.Offsetof(wide.Shoff):unsafe.Offsetof(wide.Flags)])
		clear(header[unsafe.Offsetof(wide.Shnum):])
	}
}

// withHeader is a file whose first bytes are replaced.
type withHeader struct {
	file   io.ReaderAt
	header []byte
}

func (w withHeader) ReadAt(buffer []byte, offset int64) (int, error) {
	n, err := w.file.ReadAt(buffer, offset)
	if offset >= 0 && offset < int64(len(w.header)) {
		copy(buffer[:n], w.header[offset:])
	}
	return n, err
}

func (i *Image) readDynamic(section []byte) {
	words := make([]uint64, uint64(len(section))/i.wordSize)
	for n := range words {
		words[n] = i.word(section[uint64(n)*i.wordSize:])
	}
	var needed []uint64
	for tag, value := range elfimage.DynamicEntries(words) {
		if i.tags[elf.DynTag(tag)] = value; elf.DynTag(tag) == elf.DT_NEEDED {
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

// readFrom returns the bytes at an offset in a segment, as many of size as it holds; or nil if they cannot be read.
func readFrom(segment *elf.Prog, offset, size uint64) []byte {
	if size = min(size, segment.Filesz-offset); size > maxTable {
		return nil
	}
	content := make([]byte, size)
	if n, _ := segment.ReadAt(content, int64(offset)); n < len(content) {
		return nil
	}
	return content
}

// upTo returns the bytes at an address, as many of size as its segment holds.
func (i *Image) upTo(address, size uint64) []byte {
	for _, load := range i.loads {
		if offset := address - load.Vaddr; address >= load.Vaddr && offset < load.Filesz {
			return readFrom(load, offset, size)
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
