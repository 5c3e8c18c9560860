// Package abi_test checks what programs link against.
package abi_test

import (
	"debug/elf"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"clmux/tests/harness"
)

func TestExportsAreExactlyTheCommittedList(t *testing.T) {
	text, err := os.ReadFile("testdata/exports.txt")
	require.NoError(t, err)
	_, list, _ := strings.Cut(string(text), "\n")
	want := strings.Fields(list)
	require.NotEmpty(t, want)
	assert.ElementsMatch(t, want, harness.ExportedSymbols(t, harness.LibraryPath(t)))
}

func TestTheLibraryHasTheUsualNameAndNeedsOnlyLibc(t *testing.T) {
	file, err := elf.Open(harness.LibraryPath(t))
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, file.Close()) })

	soname, err := file.DynString(elf.DT_SONAME)
	require.NoError(t, err)
	assert.Equal(t, []string{"libOpenCL.so.1"}, soname)

	needed, err := file.ImportedLibraries()
	require.NoError(t, err)
	for _, library := range needed {
		assert.Regexp(t, `^(libc|libdl|libpthread|ld-linux.*)\.so`, library)
	}
}

// Programs that open libOpenCL.so would otherwise get a second loader.
func TestTheUnversionedNameIsALink(t *testing.T) {
	target, err := os.Readlink(filepath.Join(harness.BuildDir(), "libOpenCL.so"))
	require.NoError(t, err)
	assert.Equal(t, "libOpenCL.so.1", target)
}

func TestTheAPITableAgreesWithTheKhronosHeaders(t *testing.T) {
	assert.FileExists(t, harness.Native().Compile(t, "-c", "testdata/zheaders.c"))
}
