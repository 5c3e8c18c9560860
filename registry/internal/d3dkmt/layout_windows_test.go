package d3dkmt

import (
	"testing"
	"unsafe"

	"github.com/stretchr/testify/assert"
)

const word = unsafe.Sizeof(uintptr(0))

// The figures are those of the declarations in d3dkmthk.h and d3dukmdt.h.
func TestLayouts(t *testing.T) {
	var adapter Adapter
	assert.Equal(t, []uintptr{4, 20}, []uintptr{unsafe.Offsetof(adapter.LUID), unsafe.Sizeof(adapter)})

	var list adapterList
	assert.Equal(t, []uintptr{word, 2 * word}, []uintptr{unsafe.Offsetof(list.adapters), unsafe.Sizeof(list)})

	var query adapterQuery
	assert.Equal(t, []uintptr{4, 8, 8 + word, 8 + 2*word},
		[]uintptr{unsafe.Offsetof(query.kind), unsafe.Offsetof(query.data), unsafe.Offsetof(query.size), unsafe.Sizeof(query)})

	var value registryQuery
	assert.Equal(t, []uintptr{4, 8, 528, 536, 540, 544, 552}, []uintptr{
		unsafe.Offsetof(value.flags), unsafe.Offsetof(value.name), unsafe.Offsetof(value.valueType),
		unsafe.Offsetof(value.outputSize), unsafe.Offsetof(value.status), unsafe.Offsetof(value.output), unsafe.Sizeof(value),
	})
}
