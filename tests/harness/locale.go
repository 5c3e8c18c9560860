package harness

import (
	"encoding/binary"
	"os"
	"slices"
	"strconv"

	"github.com/stretchr/testify/require"
)

// loadMessages are the texts that glibc or musl can translate in the message of a failed dlopen.
var loadMessages = []string{
	"Exec format error", "No such file or directory", "Permission denied",
	"cannot dynamically load executable", "cannot dynamically load position-independent executable",
	"cannot open shared object file", "file too short", "invalid ELF header",
	"wrong ELF class: ELFCLASS32", "wrong ELF class: ELFCLASS64",
}

// Localise installs a locale "xx" for the C library, in which each of loadMessages reads "xx NUMBER". It returns the
// C file that switches a process to that locale.
func (s *Scenario) Localise() string {
	s.t.Helper()
	catalog := messageCatalog(slices.Sorted(slices.Values(loadMessages)))
	s.Write("language/musl/xx", catalog)
	s.Write("language/catalogs/xx/LC_MESSAGES/libc.mo", catalog)
	// glibc also needs a locale of that name, and any will do.
	require.NoError(s.t, os.Symlink(NeedFile(s.t, "/usr/lib/locale/C.[uU]*8"), s.Mkdir("language/glibc")+"/xx"))
	s.Env["MUSL_LOCPATH"], s.Env["LOCPATH"], s.Env["TEST_CATALOGS"] = s.Path("language/musl"), s.Path("language/glibc"), s.Path("language/catalogs")
	s.Env["LANG"], s.Env["LANGUAGE"] = "xx", "xx"
	return FakeSource("locale.c")
}

// messageCatalog returns the content of a .mo file.
func messageCatalog(sorted []string) string {
	const magic, headerSize, entrySize = 0x950412de, 28, 8
	texts, count := slices.Clone(sorted), uint32(len(sorted))
	for i := range sorted {
		texts = append(texts, "xx "+strconv.Itoa(i))
	}
	words, pool := []uint32{magic, 0, count, headerSize, headerSize + entrySize*count, 0, 0}, ""
	for _, text := range texts {
		words = append(words, uint32(len(text)), headerSize+2*entrySize*count+uint32(len(pool)))
		pool += text + "\x00"
	}
	return string(must(binary.Append(nil, binary.NativeEndian, words))) + pool
}
