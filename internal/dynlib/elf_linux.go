package dynlib

import (
	"cmp"
	"errors"
	"io/fs"
	"runtime"
	"strconv"
	"unsafe"

	"clmux/internal/arch"
	"clmux/internal/files"
	"clmux/internal/native"
	"clmux/internal/skip"
)

// The ELF structures of this architecture. Package debug/elf would add its
// tables to the load time of every process that links us.
type elfHeader struct {
	magic                    [4]byte
	class                    byte
	_                        [11]byte
	_, machine               uint16
	_                        uint32
	_, segmentsOffset, _     uintptr
	_                        uint32
	_, _, segmentCount, _, _ uint16
	_                        uint16
}

type elfSegment struct {
	kind                                   uint32
	flags64                                [native.WordSize / 8]uint32
	offset, address, _, fileSize, loadSize uintptr
	flags32                                [2 - native.WordSize/4]uint32
	_                                      uintptr
}

const (
	segmentLoad    = 1
	segmentDynamic = 2
	elfMagic       = "\x7fELF"
)

func (s *elfSegment) executable() bool {
	return append(s.flags64[:], s.flags32[:]...)[0]&1 != 0
}

func bytesOf[T any](values []T) []byte {
	var value T
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(values))), len(values)*int(unsafe.Sizeof(value)))
}

// inspectFile finds the faults that dlopen would crash on (a truncated file),
// hang on (a pipe) or misreport (another machine's code).
func inspectFile(path string) error {
	file, size, err := files.OpenRegular(path)
	if errors.Is(err, fs.ErrNotExist) {
		return &skip.Error{Reason: skip.MissingLibrary, Detail: path + " does not exist", Missing: path}
	}
	if err != nil {
		fault := skip.From(err, skip.Unreadable)
		return skip.Because(fault.Reason, path+": "+fault.Detail)
	}
	defer func() { _ = file.Close() }()
	truncated := skip.Because(skip.Truncated, path+" ends early, after "+strconv.FormatInt(size, 10)+" bytes")

	var headers [1]elfHeader
	header := &headers[0]
	n, err := file.ReadAt(bytesOf(headers[:]), 0)
	if seen := min(n, len(elfMagic)); string(header.magic[:seen]) != elfMagic[:seen] {
		return skip.Because(skip.NotLibrary, path+" is not an ELF file")
	}
	if err != nil {
		return truncated
	}
	if own := arch.Named(runtime.GOARCH); header.machine != own.ELFMachine || 32*int(header.class) != own.Bits {
		name := cmp.Or(arch.OfELF(header.machine).Name, "ELF machine "+strconv.Itoa(int(header.machine)))
		return skip.Because(skip.WrongArchitecture,
			path+" is for "+strconv.Itoa(32*int(header.class))+"-bit "+name+", and this process is "+runtime.GOARCH)
	}
	segments := make([]elfSegment, header.segmentCount)
	if _, err := file.ReadAt(bytesOf(segments), int64(header.segmentsOffset)); err != nil {
		return truncated
	}
	for _, segment := range segments {
		if segment.kind == segmentLoad && uint64(segment.offset)+uint64(segment.fileSize) > uint64(size) {
			return truncated
		}
	}
	return nil
}
