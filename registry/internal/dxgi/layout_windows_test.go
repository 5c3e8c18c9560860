package dxgi

import (
	"testing"
	"unsafe"

	"github.com/stretchr/testify/assert"
)

func TestLayouts(t *testing.T) {
	const word = unsafe.Sizeof(uintptr(0))
	var about description
	assert.Equal(t, []uintptr{272 + 3*word, 280 + 3*word}, []uintptr{unsafe.Offsetof(about.luid), unsafe.Sizeof(about)})
}
