// Package peimage reads the headers, imports and exports of a Windows library,
// from its file or from memory. Package debug/pe reads no exports, and would
// bring DWARF and zlib into every process that links us.
package peimage

import (
	"cmp"
	"encoding/binary"
	"errors"
	"io"
	"strconv"

	"clmux/internal/arch"
)

// Why an image cannot be read.
var (
	ErrNotPE     = errors.New("not a PE file")
	ErrTruncated = errors.New("the file ends early")
)

// Image is a program or library.
type Image struct {
	Machine  uint16
	IsDLL    bool
	Sections []Section
	// LoadSize is how much address space the image takes, and FileSize how much of its file the sections need.
	LoadSize uint32
	FileSize int64

	source                   io.ReaderAt
	mapped                   bool
	wordSize                 uint32
	exportTable, importTable uint32
	directories              []byte
	scratch                  []byte
}

// Section is a part of an Image. Address is relative to the image's start in memory.
type Section struct {
	Address, Size        uint32
	Executable           bool
	fileOffset, fileSize uint32
}

var le = binary.LittleEndian

// FromFile reads the headers of an image as it lies in a file.
func FromFile(source io.ReaderAt) (*Image, error) {
	return readHeaders(&Image{source: &bufferedFile{source, map[int64][]byte{}}})
}

// FromMemory reads the headers of an image as Windows has mapped it.
func FromMemory(source io.ReaderAt) (*Image, error) {
	return readHeaders(&Image{source: source, mapped: true})
}

func readHeaders(image *Image) (*Image, error) {
	const fileHeaderSize, dllFlag = 24, 0x2000
	stub, err := image.header(0, 64, "MZ")
	if err != nil {
		return nil, err
	}
	start := int64(le.Uint32(stub[60:]))
	header, err := image.header(start, fileHeaderSize, "PE\x00\x00")
	if err != nil {
		return nil, err
	}
	image.Machine, image.IsDLL = le.Uint16(header[4:]), le.Uint16(header[22:])&dllFlag != 0
	optionalSize, sectionCount := int(le.Uint16(header[20:])), int(le.Uint16(header[6:]))
	rest, err := image.header(start+fileHeaderSize, optionalSize+sectionCount*sectionHeaderSize, "")
	if err != nil {
		return nil, err
	}
	if !image.readOptionalHeader(rest[:optionalSize]) {
		return nil, ErrNotPE
	}
	image.readSections(rest[optionalSize:])
	return image, nil
}

// header reads size bytes that must begin with magic.
func (i *Image) header(offset int64, size int, magic string) ([]byte, error) {
	content := make([]byte, size)
	n, _ := i.source.ReadAt(content, offset)
	if seen := min(n, len(magic)); string(content[:seen]) != magic[:seen] {
		return nil, ErrNotPE
	}
	if n < size {
		return nil, ErrTruncated
	}
	return content, nil
}

func (i *Image) readOptionalHeader(header []byte) bool {
	const magic32, magic64, directories32, directories64 = 0x10B, 0x20B, 96, 112
	var directories []byte
	switch {
	case len(header) >= directories32 && le.Uint16(header) == magic32:
		i.wordSize, directories = 4, header[directories32:]
	case len(header) >= directories64 && le.Uint16(header) == magic64:
		i.wordSize, directories = 8, header[directories64:]
	default:
		return false
	}
	i.LoadSize = le.Uint32(header[56:])
	count := le.Uint32(header[len(header)-len(directories)-4:])
	i.directories = directories[:directorySize*min(count, uint32(len(directories)/directorySize))]
	i.exportTable, i.importTable = i.directory(exportDirectory), i.directory(importDirectory)
	return true
}

// The indexes of the data directories, and the size of each.
const (
	exportDirectory, importDirectory, configurationDirectory, delayDirectory = 0, 1, 10, 13

	directorySize = 8
)

// directory returns the address of a data directory, or 0.
func (i *Image) directory(index int) uint32 {
	if index*directorySize >= len(i.directories) {
		return 0
	}
	return le.Uint32(i.directories[index*directorySize:])
}

const sectionHeaderSize = 40

func (i *Image) readSections(table []byte) {
	const executeFlag = 0x20000000
	for ; len(table) > 0; table = table[sectionHeaderSize:] {
		section := Section{
			Size: le.Uint32(table[8:]), Address: le.Uint32(table[12:]),
			fileSize: le.Uint32(table[16:]), fileOffset: le.Uint32(table[20:]),
			Executable: le.Uint32(table[36:])&executeFlag != 0,
		}
		if section.Size == 0 {
			section.Size = section.fileSize
		}
		if section.fileSize != 0 {
			i.FileSize = max(i.FileSize, int64(section.fileOffset)+int64(min(section.fileSize, section.Size)))
		}
		i.Sections = append(i.Sections, section)
	}
}

// Architecture names the image's machine as GOARCH would.
func (i *Image) Architecture() string {
	return cmp.Or(arch.OfPE(i.Machine).Name, "PE machine 0x"+strconv.FormatUint(uint64(i.Machine), 16))
}

// Bits is 32 or 64.
func (i *Image) Bits() int { return 8 * int(i.wordSize) }

// read fills buffer from an address of the image. What the image lacks reads
// as zeros, which end every list and string.
func (i *Image) read(buffer []byte, address uint32) []byte {
	clear(buffer)
	for _, section := range i.Sections {
		offset, start, size := address-section.Address, section.fileOffset, section.fileSize
		if i.mapped {
			start, size = section.Address, section.Size
		}
		if address >= section.Address && offset < size {
			_, _ = i.source.ReadAt(buffer[:min(uint32(len(buffer)), size-offset)], int64(start)+int64(offset))
			break
		}
	}
	return buffer
}

// view is like read, but the result is valid only until the next call. The buffer is reused because the library never
// frees memory.
func (i *Image) view(address uint32, size int) []byte {
	if len(i.scratch) < size {
		i.scratch = make([]byte, size)
	}
	return i.read(i.scratch[:size], address)
}
