package symbols

import (
	"bytes"
	"encoding/hex"
	"hash/crc32"
	"io"
	"math"
	"path/filepath"
)

var debugRoot = "/usr/lib/debug"

// openDebugFile returns the separate debug file of the image at path, or nil.
func openDebugFile(path string, m *image) *image {
	if id := buildID(m); len(id) > 2 {
		name := filepath.Join(debugRoot, ".build-id", id[:2], id[2:]+".debug")
		if debug := openIf(name, func(debug *image) bool { return buildID(debug) == id }); debug != nil {
			return debug
		}
	}
	name, rest, _ := bytes.Cut(m.section(".gnu_debuglink"), []byte{0})
	if len(rest) < crc32.Size {
		return nil
	}
	sum := m.order.Uint32(rest[len(rest)-crc32.Size:])
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		path = resolved
	}
	folder, _ := filepath.Abs(filepath.Dir(path))
	for _, folder := range []string{folder, filepath.Join(folder, ".debug"), filepath.Join(debugRoot, folder)} {
		candidate := filepath.Join(folder, filepath.Base(string(name)))
		if debug := openIf(candidate, func(debug *image) bool { return checksum(debug) == sum }); debug != nil {
			return debug
		}
	}
	return nil
}

func openIf(path string, matches func(*image) bool) *image {
	m, err := openImage(path)
	if err == nil && !matches(m) {
		_ = m.file.Close()
		return nil
	}
	return m
}

func buildID(m *image) string {
	const headerSize = 16 // two sizes, the type and "GNU\0"
	note := m.section(".note.gnu.build-id")
	return hex.EncodeToString(note[min(headerSize, len(note)):])
}

func checksum(m *image) uint32 {
	hash := crc32.NewIEEE()
	_, _ = io.Copy(hash, io.NewSectionReader(m.file, 0, math.MaxInt64))
	return hash.Sum32()
}
