package registry

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestAFileExtensionMayBeInCapitals(t *testing.T) {
	folder := t.TempDir()
	path := filepath.Join(folder, "VENDOR.ICD")
	require.NoError(t, os.WriteFile(path, []byte("lib.so"), 0o644))
	p := Process{LookupEnv: func(name string) (string, bool) {
		value, set := map[string]string{"OCL_ICD_VENDORS": folder}[name]
		return value, set
	}}
	assert.Equal(t, []Entry{{Origin: path, File: "VENDOR.ICD", Library: "lib.so"}}, Drivers(p))
}
