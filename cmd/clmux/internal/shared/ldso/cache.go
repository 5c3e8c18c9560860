package ldso

import (
	"bytes"
	"encoding/binary"

	"clmux/internal/files"
)

const maxCacheSize = 64 << 20

// readCache returns the paths that ld.so.cache lists for each library name, for all architectures. Like the dynamic
// linker, it treats a damaged cache as empty.
func readCache(path string) map[string][]string {
	const headerSize, entrySize = 48, 24
	content, _ := files.ReadSmall(path, maxCacheSize)
	// Older systems put a table in the old format first.
	start := bytes.Index(content, []byte("glibc-ld.so.cache1.1"))
	if start < 0 || len(content) < start+headerSize {
		return nil
	}
	content = content[start:]
	text := func(field []byte) string {
		rest := content[min(uint64(binary.NativeEndian.Uint32(field)), uint64(len(content))):]
		found, _, _ := bytes.Cut(rest[:min(len(rest), 4096)], []byte{0})
		return string(found)
	}
	paths := map[string][]string{}
	entries := content[headerSize:]
	for count := binary.NativeEndian.Uint32(content[20:]); count > 0 && len(entries) >= entrySize; count, entries = count-1, entries[entrySize:] {
		// Entries with capability bits are builds for particular processors.
		if capabilities := binary.NativeEndian.Uint64(entries[16:]); capabilities == 0 {
			name := text(entries[4:])
			paths[name] = append(paths[name], text(entries[8:]))
		}
	}
	return paths
}
