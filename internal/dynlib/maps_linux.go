package dynlib

import (
	"bytes"
	"strconv"
	"strings"
	"unsafe"

	"golang.org/x/sys/unix"

	"clmux/internal/files"
	"clmux/internal/native"
)

// Executable reports whether address can be jumped to, if that can be known. It reads /proc, which is slow.
func Executable(address uintptr) (executable, known bool) {
	for mapping := range mappings {
		if address < mapping.end { // The list is sorted.
			return address >= mapping.start && mapping.executable, true
		}
		known = true
	}
	return false, known
}

// mappedFile returns the file that is mapped at an address, or "".
func mappedFile(address uintptr) (path string) {
	WithCodeAt(address, func(code Code) { path = strings.Clone(code.Path) })
	return path
}

// PrepareCodeAt does nothing on Linux, where WithCodeAt never takes a lock.
func PrepareCodeAt() {}

// WithCodeAt calls use with the mapping that contains address. Code.Path is valid only until use returns. It
// allocates nothing and does not take the dynamic linker's lock. It does not call use if the address is unmapped, or
// if /proc cannot be read.
func WithCodeAt(address uintptr, use func(Code)) {
	for mapping, source := range mappings {
		if address >= mapping.start && address < mapping.end {
			use(Code{mapping.start, mapping.end, source.offset, source.path})
			return
		}
	}
}

// source is the file and offset that a range is mapped from.
type source struct {
	path   string
	offset uint64
}

// mappings yields each range in /proc/self/maps with its source, whose path is valid only until the next iteration.
// It yields nothing if /proc cannot be read.
func mappings(yield func(addressRange, source) bool) {
	file, err := files.OpenOwnMaps()
	if err != nil {
		return
	}
	defer func() { _ = file.Close() }()
	var scratch native.Scratch
	defer scratch.Release()
	// The kernel escapes a newline in a path as four characters.
	block, _ := scratch.Take(5 * unix.PathMax)
	// Read in small steps, because the kernel's work grows with the size of a read and the caller may stop early.
	const step = 4096
	buffer, pending := block.Bytes(), 0
	for offset := int64(0); ; {
		n, _ := file.ReadAt(buffer[pending:min(pending+step, len(buffer))], offset)
		if n == 0 {
			return
		}
		offset, pending = offset+int64(n), pending+n
		whole := bytes.LastIndexByte(buffer[:pending], '\n') + 1
		for line := range strings.Lines(unsafe.String(&buffer[0], whole)) {
			if !yield(parseMapping(line)) {
				return
			}
		}
		pending = copy(buffer, buffer[whole:pending])
	}
}

// parseMapping reads a line such as "7f00-7f80 r-xp 0 fe:00 12 /path".
func parseMapping(line string) (mapping addressRange, file source) {
	span, rest, _ := strings.Cut(strings.TrimSuffix(line, "\n"), " ")
	from, to, _ := strings.Cut(span, "-")
	start, _ := strconv.ParseUint(from, 16, 64)
	end, _ := strconv.ParseUint(to, 16, 64)
	if slash := strings.IndexByte(rest, '/'); slash >= 0 {
		file.path = rest[slash:]
	}
	_, offset, _ := strings.Cut(rest, " ")
	offset, _, _ = strings.Cut(offset, " ")
	file.offset, _ = strconv.ParseUint(offset, 16, 64)
	return addressRange{uintptr(start), uintptr(end), len(rest) > 2 && rest[2] == 'x'}, file
}
