package native

import (
	"strconv"
	"strings"

	"golang.org/x/sys/unix"

	"clmux/internal/files"
)

// isGeneratedCode reports whether an address outside every module is executable.
func isGeneratedCode(address uintptr) bool {
	mapping, _ := mappingAt(address)
	return mapping.executable
}

// mappingAt returns the kernel's record of an address, and the file mapped there if any.
func mappingAt(address uintptr) (addressRange, string) {
	file, _, err := files.OpenRegular("/proc/self/maps")
	if err != nil {
		return addressRange{}, ""
	}
	defer func() { _ = file.Close() }()
	buffer, pending := make([]byte, unix.PathMax), ""
	for offset := int64(0); ; {
		n, _ := file.ReadAt(buffer, offset)
		if n == 0 {
			return addressRange{}, ""
		}
		offset, pending = offset+int64(n), pending+string(buffer[:n])
		whole := strings.LastIndexByte(pending, '\n') + 1
		for line := range strings.Lines(pending[:whole]) {
			if mapping, path := parseMapping(line); address >= mapping.start && address < mapping.end {
				return mapping, path
			}
		}
		pending = pending[whole:]
	}
}

// parseMapping reads a line such as "7f00-7f80 r-xp 0 fe:00 12 /path".
func parseMapping(line string) (mapping addressRange, path string) {
	span, rest, _ := strings.Cut(strings.TrimSuffix(line, "\n"), " ")
	from, to, _ := strings.Cut(span, "-")
	start, _ := strconv.ParseUint(from, 16, 64)
	end, _ := strconv.ParseUint(to, 16, 64)
	if slash := strings.IndexByte(rest, '/'); slash >= 0 {
		path = rest[slash:]
	}
	return addressRange{uintptr(start), uintptr(end), len(rest) > 2 && rest[2] == 'x'}, path
}
