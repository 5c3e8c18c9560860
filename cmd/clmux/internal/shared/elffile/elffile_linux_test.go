package elffile

import (
	"bytes"
	"debug/elf"
	"encoding/binary"
	"os"
	"runtime"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"clmux/internal/dynlib"
)

func read(t *testing.T, content []byte) *Image {
	image, err := Read(bytes.NewReader(content), int64(len(content)))
	require.NoError(t, err)
	return image
}

// The test reads the C library, and compares the result with what debug/elf finds through the section headers.
func TestALibraryReadsTheSameWhateverItsSectionHeadersSay(t *testing.T) {
	content, err := os.ReadFile(dynlib.ModuleAt(dynlib.GlobalSymbol("getenv")).Path)
	require.NoError(t, err)
	reference, err := elf.NewFile(bytes.NewReader(content))
	require.NoError(t, err)
	needed, err := reference.ImportedLibraries()
	require.NoError(t, err)
	all, err := reference.DynamicSymbols()
	require.NoError(t, err)
	var symbols []Symbol
	for _, s := range all {
		if binding := elf.ST_BIND(s.Info); strings.HasPrefix(s.Name, "_") && binding != elf.STB_LOCAL {
			symbols = append(symbols, Symbol{Name: s.Name, Version: s.Version, Library: s.Library,
				Defined: s.Section != elf.SHN_UNDEF, Weak: binding == elf.STB_WEAK, Hidden: s.VersionIndex.IsHidden()})
		}
	}
	require.NotEmpty(t, symbols)

	const sectionsOffset = 24 + 2*strconv.IntSize/8 // e_shoff
	for name, edit := range map[string]func(field []byte){
		"intact": func([]byte) {}, "absent": func(field []byte) { clear(field) }, "past the end": func(field []byte) { copy(field, "\x7f\x7f\x7f\x7f") },
	} {
		edited := bytes.Clone(content)
		edit(edited[sectionsOffset:][:4])
		image := read(t, edited)
		assert.Equal(t, runtime.GOARCH, image.Architecture(), name)
		assert.Equal(t, needed, image.Needed, name)
		found, err := image.Symbols("_")
		require.NoError(t, err, name)
		assert.Equal(t, symbols, found, name)
	}
}

func TestArchitectureNames(t *testing.T) {
	for want, header := range map[string]elf.Header32{
		"arm":             {Machine: uint16(elf.EM_ARM), Flags: 0x5000400},
		"soft-float arm":  {Machine: uint16(elf.EM_ARM), Flags: 0x5000200},
		"386":             {Machine: uint16(elf.EM_386), Flags: 0x200},
		"32-bit EM_RISCV": {Machine: uint16(elf.EM_RISCV)},
		"32-bit EM_MIPS":  {Machine: uint16(elf.EM_MIPS)},
	} {
		copy(header.Ident[:], elf.ELFMAG+"\x01\x01\x01") // 32 bits, little-endian, version 1
		header.Version, header.Phoff, header.Phentsize, header.Phnum = 1, 52, 32, 1
		content, err := binary.Append(nil, binary.LittleEndian, header)
		require.NoError(t, err)
		assert.Equal(t, want, read(t, append(content, make([]byte, header.Phentsize)...)).Architecture())
	}
}
