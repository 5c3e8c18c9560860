package registry

import (
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"

	"clmux/internal/textfile/textfiletest"
)

func TestAFileExtensionMayBeInCapitals(t *testing.T) {
	folder := textfiletest.WriteTemp(t, "VENDOR.ICD", "lib.so")
	path := filepath.Join(folder, "VENDOR.ICD")
	p := Process{LookupEnv: func(name string) (string, bool) {
		value, set := map[string]string{"OCL_ICD_VENDORS": folder}[name]
		return value, set
	}}
	assert.Equal(t, []Entry{{Origin: path, File: "VENDOR.ICD", Library: "lib.so"}}, Drivers(p))
}
