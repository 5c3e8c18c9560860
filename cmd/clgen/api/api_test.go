package api

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestTableHoldsTheWholeABI(t *testing.T) {
	table, err := Load()
	require.NoError(t, err)
	elf, ordinals := 0, map[int]bool{}
	for _, f := range table.Functions {
		if f.ELF != "" {
			elf++
		}
		if f.Ordinal != 0 {
			ordinals[f.Ordinal] = true
		}
	}
	assert.Len(t, table.Functions, 150)
	assert.Equal(t, 134, elf)
	assert.Len(t, ordinals, 124)
	assert.Equal(t, 12, table.Functions[0].StackBytes())
	assert.Equal(t, 24, table.Functions[2].StackBytes(), "cl_device_type takes two words")
}

func TestBadRowsAreRefused(t *testing.T) {
	for column, reason := range map[string]string{"slot": "position", "route": "unknown route", "flags": "unknown flag", "returns": "types.tsv"} {
		row := map[string]string{"slot": "0", "name": "clX", "route": "object", "returns": "void"}
		row[column] = "nonsense"
		assert.ErrorContains(t, (&Table{}).addFunction(row), reason)
	}
}
