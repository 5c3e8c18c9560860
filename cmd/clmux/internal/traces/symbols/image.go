package symbols

import (
	"debug/elf"
	"encoding/binary"
	"errors"

	"clmux/internal/files"
)

// image is what ELF and PE files have in common.
type image struct {
	file     files.File
	order    binary.ByteOrder
	code     []segment
	thumbBit uint64                   // set in the addresses of Thumb code
	section  func(name string) []byte // decompressed; nil if absent or damaged
	symbols  func() []symbol          // the functions; earlier entries take precedence

	machine       elf.Machine // also for PE
	unwindAddress uint64      // of unwindSection
	// isWalkedByTables is set for 64-bit Windows, where the recorder does not depend on frame pointers.
	isWalkedByTables bool
}

const unwindSection = ".eh_frame"

// segment maps offsets (RVAs for PE) to link-time addresses.
type segment struct{ offset, size, address uint64 }

func (m *image) readHeaders() error {
	var magic [4]byte
	_, _ = m.file.ReadAt(magic[:], 0)
	switch {
	case string(magic[:]) == elf.ELFMAG:
		return m.readELF()
	case string(magic[:2]) == "MZ":
		return m.readPE()
	}
	return errors.New("neither an ELF nor a PE file")
}

// callAddress returns a link-time address inside the call instruction, since the return address itself may belong to
// another line or function.
func (m *image) callAddress(returnOffset uint64) (uint64, bool) {
	offset := returnOffset&^m.thumbBit - 1
	for _, s := range m.code {
		if offset >= s.offset && offset-s.offset < s.size {
			return s.address + offset - s.offset, true
		}
	}
	return 0, false
}

// codeAt returns up to size bytes from a link-time address in an ELF file.
func (m *image) codeAt(address, size uint64) []byte {
	for _, s := range m.code {
		if address-s.address < s.size {
			code := make([]byte, size)
			n, _ := m.file.ReadAt(code, int64(s.offset+address-s.address))
			return code[:n]
		}
	}
	return nil
}
