package registry_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"clmux/registry"
)

func TestTheReleasedKeysKeepTheirNames(t *testing.T) {
	is[func(string) string](registry.KeyOrigin)
	assert.Equal(t, `SOFTWARE\Khronos\OpenCL\Vendors`, registry.VendorsKey)
	assert.Equal(t, `SOFTWARE\Khronos\OpenCL\Layers`, registry.LayersKey)
}
