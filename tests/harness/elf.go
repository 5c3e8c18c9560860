package harness

import (
	"debug/elf"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// nm runs the toolchain's nm.
func (c Toolchain) nm(t testing.TB, args ...string) []byte {
	t.Helper()
	nm, err := exec.Command(c.CC[0], "-print-prog-name=nm").Output()
	require.NoError(t, err)
	if c.Windows && strings.HasPrefix(filepath.Base(c.CC[0]), "aarch64") {
		nm = []byte("llvm-nm") // GNU's cannot read files for Windows on Arm.
	}
	listing, err := exec.Command(strings.TrimSpace(string(nm)), args...).Output()
	require.NoError(t, err)
	return listing
}

// GlobalSymbols returns the global symbols that an archive defines.
func (c Toolchain) GlobalSymbols(t testing.TB, archive string) []string {
	t.Helper()
	return strings.Fields(string(c.nm(t, "--extern-only", "--defined-only", "--format=just-symbols", archive)))
}

// HeapOffset returns how far the freestanding runtime's heap pointer lies from clGetPlatformIDs, for tests/host/testdata/faults.c.
func HeapOffset(t testing.TB, c Toolchain, library string) string {
	t.Helper()
	listing := c.nm(t, library)
	address := func(pattern string) int64 {
		match := regexp.MustCompile(`(?m)^(\w+) \w _?` + pattern + `$`).FindSubmatch(listing)
		require.NotNil(t, match, "%s has no symbol %s", library, pattern)
		return int64(must(strconv.ParseUint(string(match[1]), 16, 64)))
	}
	return strconv.FormatInt(address(`runtime\.freestandingHeap`)-address(`clGetPlatformIDs(@12)?`), 10)
}

// ExportedSymbols returns the symbols that a shared library defines, each as NAME@VERSION.
func ExportedSymbols(t testing.TB, library string) []string {
	t.Helper()
	file, err := elf.Open(library)
	require.NoError(t, err)
	defer func() { require.NoError(t, file.Close()) }()
	symbols, err := file.DynamicSymbols()
	require.NoError(t, err)
	var exported []string
	for _, symbol := range symbols {
		isNode := symbol.Section == elf.SHN_ABS && symbol.Name == symbol.Version
		if symbol.Section != elf.SHN_UNDEF && elf.ST_BIND(symbol.Info) != elf.STB_LOCAL && !isNode {
			exported = append(exported, symbol.Name+"@"+symbol.Version)
		}
	}
	return exported
}
