package elfimage

import (
	"cmp"
	"errors"
	"runtime"
	"strconv"
	"unsafe"

	"clmux/internal/arch"
	"clmux/internal/files"
	"clmux/internal/native"
)

// Errors that CheckFile returns.
var (
	ErrNotELF    = errors.New("not an ELF file")
	ErrTruncated = errors.New("the file ends early")
)

// ForeignError is the error for a file that was built for another architecture.
type ForeignError struct{ Architecture string }

func (e *ForeignError) Error() string { return "the file is for " + e.Architecture }

const (
	magic    = "\x7fELF"
	wordSize = unsafe.Sizeof(uintptr(0))
)

// header is Elf32_Ehdr or Elf64_Ehdr. Their layouts agree up to the field machine, so that can be read in a file of either class.
type header struct {
	magic                    [4]byte
	class                    byte
	_                        [11]byte
	_, machine               uint16
	_                        uint32
	_, segmentsOffset, _     uintptr
	flags                    uint32
	_, _, segmentCount, _, _ uint16
	_                        uint16
}

// segment is Elf32_Phdr or Elf64_Phdr, which keep their flags in different places.
// The array for this word size has one element, and the other has none.
type segment struct {
	kind                                     uint32
	flags64                                  [wordSize / 8]uint32
	offset, address, _, fileSize, memorySize uintptr
	flags32                                  [2 - wordSize/4]uint32
	_                                        uintptr
}

const (
	ptLoad    = 1
	ptDynamic = 2
)

func (s *segment) flags() uint32    { return append(s.flags64[:], s.flags32[:]...)[0] }
func (s *segment) executable() bool { return s.flags()&1 != 0 }
func (s *segment) writable() bool   { return s.flags()&2 != 0 }

// CheckFile returns ErrNotELF, ErrTruncated or a *ForeignError if this process could not map the file.
func CheckFile(file files.Descriptor, size int64) error {
	// One read also gets the program headers if they directly follow the ELF header, as they nearly always do.
	var buffer [1]struct {
		header
		segments [16]segment
	}
	start, h := &buffer[0], &buffer[0].header
	n, _ := file.ReadAt(native.BytesOf(buffer[:]), 0)
	if seen := min(n, len(magic)); string(h.magic[:seen]) != magic[:seen] {
		return ErrNotELF
	}
	if n < int(unsafe.Sizeof(*h)) {
		return ErrTruncated
	}
	if err := h.checkArchitecture(); err != nil {
		return err
	}
	segments := start.segments[:(uintptr(n)-unsafe.Sizeof(*h))/unsafe.Sizeof(segment{})]
	if h.segmentsOffset == unsafe.Sizeof(*h) && int(h.segmentCount) <= len(segments) {
		segments = segments[:h.segmentCount]
	} else {
		segments = make([]segment, h.segmentCount)
		if _, err := file.ReadAt(native.BytesOf(segments), int64(h.segmentsOffset)); err != nil {
			return ErrTruncated
		}
	}
	for _, s := range segments {
		if s.kind == ptLoad && uint64(s.offset)+uint64(s.fileSize) > uint64(size) {
			return ErrTruncated
		}
	}
	return nil
}

func (h *header) checkArchitecture() error {
	own, bits := arch.Named(runtime.GOARCH), 32*int(h.class)
	if h.machine != own.ELFMachine || bits != own.Bits {
		name := cmp.Or(arch.OfELF(h.machine).Name, "ELF machine "+strconv.Itoa(int(h.machine)))
		return &ForeignError{strconv.Itoa(bits) + "-bit " + name}
	}
	if own.IsSoftFloat(h.flags) {
		return &ForeignError{"soft-float " + own.Name}
	}
	return nil
}
