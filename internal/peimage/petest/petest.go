// Package petest writes PE images for tests, including the ARM64EC and ARM64X ones that only a recent linker can make.
// They hold no code.
package petest

import (
	"encoding/binary"
	"slices"

	"clmux/internal/arch"
)

// Image describes a 64-bit program or DLL.
type Image struct {
	// Kind is amd64, arm64, arm64ec or arm64x.
	Kind  string
	IsDLL bool
	Half
	// X64Half is what an x64 process sees of an ARM64X image.
	X64Half Half
}

// Half holds the functions that an image exports, and those that it imports from one Library.
type Half struct {
	Exports, Imports []string
	Library          string
}

// The image has one section. These are offsets in the file, but for sectionAddress.
const (
	machineField   = 0x44
	directories    = 0xC8
	sectionStart   = 0x200
	sectionAddress = 0x1000
)

var le = binary.LittleEndian

// Bytes returns the image's file.
func (i Image) Bytes() []byte {
	var s section
	machine := arch.Named(map[string]string{"amd64": "amd64", "arm64ec": "amd64", "arm64": "arm64", "arm64x": "arm64"}[i.Kind]).PEMachine
	exports, imports := s.exports(i.Exports), s.imports(i.Half)
	configuration := make([]byte, 0x140)
	le.PutUint32(configuration, uint32(len(configuration)))
	if i.Kind == "arm64ec" || i.Kind == "arm64x" {
		le.PutUint64(configuration[200:], uint64(s.add(words(2))))
	}
	if i.Kind == "arm64x" {
		le.PutUint32(configuration[224:], s.fixUps(i.X64Half, imports)-sectionAddress)
		le.PutUint16(configuration[228:], 1)
	}
	configurationAddress := s.add(configuration)

	flags := uint32(0x22)
	if i.IsDLL {
		flags |= 0x2000
	}
	file, size := make([]byte, sectionStart), uint32(len(s))
	copy(file, "MZ")
	copy(file[60:], words(0x40, 0x4550, 1<<16|uint32(machine), 0, 0, 0, flags<<16|240, 0x20B))
	copy(file[directories-4:], words(16, exports, 40, imports, 40))
	copy(file[directories+10*8:], words(configurationAddress, uint32(len(configuration))))
	copy(file[directories+16*8+8:], words(size, sectionAddress, size, sectionStart))
	return append(file, s...)
}

func words(values ...uint32) (data []byte) {
	for _, value := range values {
		data = le.AppendUint32(data, value)
	}
	return data
}

type section []byte

// add appends data, and returns its address.
func (s *section) add(data []byte) uint32 {
	address := sectionAddress + uint32(len(*s))
	*s = slices.Concat(*s, data, make([]byte, 8-len(data)%8))
	return address
}

func (s *section) exports(functions []string) uint32 {
	var names []uint32
	for _, name := range slices.Sorted(slices.Values(functions)) {
		names = append(names, s.add([]byte(name)))
	}
	list, count := s.add(words(names...)), uint32(len(names))
	return s.add(words(0, 0, 0, 0, 1, count, count, list, list, 0))
}

func (s *section) imports(half Half) uint32 {
	var list []byte
	for _, name := range half.Imports {
		list = le.AppendUint64(list, uint64(s.add([]byte("\x00\x00"+name))))
	}
	return s.add(words(s.add(list), 0, 0, s.add([]byte(half.Library)), 0, 0, 0, 0, 0, 0))
}

// fixUps adds the table that makes the header amd64's and points it to the other half. It uses each type of fix-up.
func (s *section) fixUps(other Half, firstImports uint32) uint32 {
	const zeroFill, assign, add, twoBytes, fourBytes = 0 << 12, 1 << 12, 2 << 12, 1 << 14, 2 << 14
	exports, imports := s.exports(other.Exports), s.imports(other)
	records, _ := binary.Append(nil, le, []uint16{
		machineField | assign | twoBytes, arch.Named("amd64").PEMachine,
		(directories + 4) | zeroFill | fourBytes,
		directories | assign | fourBytes, uint16(exports), uint16(exports >> 16),
		(directories + 8) | add, uint16(imports-firstImports) / 4,
	})
	block := append(words(0, uint32(8+len(records))), records...)
	return s.add(append(words(1, uint32(12+len(block)), 6, 0, uint32(len(block))), block...))
}
