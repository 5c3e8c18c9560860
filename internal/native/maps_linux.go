package native

import (
	"strconv"
	"strings"

	"golang.org/x/sys/unix"

	"clmux/internal/files"
)

// protections holds the kernel's list of executable memory, from its first use on.
type protections struct {
	asked bool
	code  []addressRange
}

func (p *protections) executable(address uintptr) (executable, known bool) {
	if !p.asked {
		p.asked = true
		for mapping := range mappings {
			if mapping.executable {
				p.code = append(p.code, mapping)
			}
		}
	}
	_, executable = findRange(p.code, address)
	return executable, len(p.code) > 0
}

// mappedFile returns the file that is mapped at an address, or "".
func mappedFile(address uintptr) string {
	for mapping, path := range mappings {
		if address >= mapping.start && address < mapping.end {
			return path
		}
	}
	return ""
}

// mappings yields the kernel's record of each range, and the file mapped there
// if any. It yields nothing where /proc cannot be read.
func mappings(yield func(addressRange, string) bool) {
	file, _, err := files.OpenRegular("/proc/self/maps")
	if err != nil {
		return
	}
	defer func() { _ = file.Close() }()
	buffer, pending := make([]byte, unix.PathMax), ""
	for offset := int64(0); ; {
		n, _ := file.ReadAt(buffer, offset)
		if n == 0 {
			return
		}
		offset, pending = offset+int64(n), pending+string(buffer[:n])
		whole := strings.LastIndexByte(pending, '\n') + 1
		for line := range strings.Lines(pending[:whole]) {
			if !yield(parseMapping(line)) {
				return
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
