package api

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestTableHoldsTheWholeABI(t *testing.T) {
	table, err := Load()
	require.NoError(t, err)
	// The exported names and ordinals are pinned in tests/abi and tests/windows.
	const releasedSlots = 150
	require.GreaterOrEqual(t, len(table.Functions), releasedSlots)
	assert.Equal(t, "clGetKernelSuggestedLocalWorkSize", table.Functions[releasedSlots-1].Name)
	ordinals := map[int]bool{}
	for _, f := range table.Functions {
		assert.False(t, ordinals[f.Ordinal], "%s repeats an ordinal", f.Name)
		ordinals[f.Ordinal] = f.Ordinal != 0
	}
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
