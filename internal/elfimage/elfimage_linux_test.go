package elfimage_test

import (
	"debug/elf"
	"encoding/binary"
	"os"
	"runtime"
	"slices"
	"strconv"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"clmux/internal/dynlib"
	"clmux/internal/elfimage"
	"clmux/internal/files"
	"clmux/internal/native"
)

func libc(t *testing.T) *dynlib.Module {
	module := dynlib.ModuleAt(dynlib.GlobalSymbol("getenv"))
	require.NotNil(t, module)
	return module
}

func TestAMappedLibraryReadsAsItsFileDoes(t *testing.T) {
	module := libc(t)
	file, err := elf.Open(module.Path)
	require.NoError(t, err)
	defer file.Close()
	image, ok := elfimage.FromMemory(module.Base)
	require.True(t, ok)

	soname, err := file.DynString(elf.DT_SONAME)
	require.NoError(t, err)
	assert.Equal(t, append(soname, "")[0], image.Soname())
	var want []elfimage.Segment
	for _, p := range file.Progs {
		if start := module.Base + uintptr(p.Vaddr); p.Type == elf.PT_LOAD {
			want = append(want, elfimage.Segment{Start: start, End: start + uintptr(p.Memsz), Executable: p.Flags&elf.PF_X != 0})
		}
	}
	assert.Equal(t, want, slices.Collect(image.Segments))

	for _, address := range []uintptr{0, module.Base + native.WordSize} {
		_, ok := elfimage.FromMemory(address)
		assert.False(t, ok, "%#x", address)
	}
	assert.False(t, elfimage.StartsAt(42))
}

func TestCheckFileNamesTheFault(t *testing.T) {
	intact, err := os.ReadFile(libc(t).Path)
	require.NoError(t, err)
	check := func(content []byte) error {
		file, err := os.CreateTemp(t.TempDir(), "")
		require.NoError(t, err)
		defer file.Close()
		_, err = file.Write(content)
		require.NoError(t, err)
		return elfimage.CheckFile(files.Descriptor(file.Fd()), int64(len(content)))
	}
	edited := func(offset int, value uint16) []byte {
		content := slices.Clone(intact)
		binary.NativeEndian.PutUint16(content[offset:], value)
		return content
	}
	const machineOffset, flagsOffset32 = 18, 36
	bits := strconv.Itoa(strconv.IntSize) + "-bit "

	require.NoError(t, check(intact))
	// With this many program headers, the later ones are not in the first read.
	const countOffset = 32 + 3*strconv.IntSize/8
	assert.Equal(t, elfimage.ErrTruncated, check(edited(countOffset, 60000)))
	assert.Equal(t, elfimage.ErrNotELF, check([]byte("text")))
	for _, size := range []int{0, 2, 20, 100, len(intact) / 4} {
		assert.Equal(t, elfimage.ErrTruncated, check(intact[:size]), size)
	}
	assert.Equal(t, &elfimage.ForeignError{Architecture: bits + "loong64"}, check(edited(machineOffset, uint16(elf.EM_LOONGARCH))))
	assert.Equal(t, &elfimage.ForeignError{Architecture: bits + "ELF machine 8"}, check(edited(machineOffset, uint16(elf.EM_MIPS))))
	if runtime.GOARCH == "arm" {
		assert.Equal(t, &elfimage.ForeignError{Architecture: "soft-float arm"}, check(edited(flagsOffset32, 0x200)))
	}
}
