package harness

import (
	"debug/elf"
	"testing"

	"github.com/stretchr/testify/require"
)

// ExportedSymbols returns what a shared library defines, each as NAME@NODE.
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
