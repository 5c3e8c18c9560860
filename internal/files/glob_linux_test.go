package files_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"clmux/internal/files"
)

func TestGlob(t *testing.T) {
	root := filepath.Join(t.TempDir(), "a[b]{c}")
	for _, folder := range []string{"rocm/lib", "rocm-5.7/lib", "rocm-6.2/lib64", "rocm-6.10/lib", "rocm-10.0/lib", "other/lib"} {
		require.NoError(t, os.MkdirAll(filepath.Join(root, "opt", folder), 0o755))
	}
	for pattern, want := range map[string][]string{
		"/opt/rocm*/lib":            {"rocm-10.0/lib", "rocm-6.10/lib", "rocm-5.7/lib", "rocm/lib"},
		"opt/rocm-6*/lib{,64}":      {"rocm-6.10/lib", "rocm-6.2/lib64"},
		"opt/{other,rocm}/{lib,no}": {"other/lib", "rocm/lib"},
		"*/rocm-[56].?":             {"rocm-6.2", "rocm-5.7"},
		"opt/absent/*":              nil,
		"opt/absent":                nil,
	} {
		for i := range want {
			want[i] = filepath.Join(root, "opt", want[i])
		}
		assert.Equal(t, want, files.Glob(root, pattern), pattern)
	}
}
