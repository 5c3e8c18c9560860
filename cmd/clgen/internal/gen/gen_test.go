package gen

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestGeneratedFilesAreFresh(t *testing.T) {
	require.NoError(t, Check("../../../.."))
}

func TestCheckNamesAnEditedFile(t *testing.T) {
	root := t.TempDir()
	require.NoError(t, Write(root))
	require.NoError(t, Check(root))
	require.NoError(t, os.WriteFile(filepath.Join(root, "exports", "zapi.h"), []byte("edited"), 0o644))
	require.ErrorContains(t, Check(root), "zapi.h is out of date")
}
