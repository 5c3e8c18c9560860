package cachestore

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sys/windows"

	"clmux/internal/files"
)

func TestWhatEveryoneCanWriteIsNotUsed(t *testing.T) {
	descriptor, err := windows.SecurityDescriptorFromString("D:P(A;;FA;;;WD)")
	require.NoError(t, err)
	list, _, err := descriptor.DACL()
	require.NoError(t, err)
	openToAll := func(path string) {
		require.NoError(t, windows.SetNamedSecurityInfo(path, windows.SE_FILE_OBJECT, windows.DACL_SECURITY_INFORMATION, nil, nil, list, nil))
	}
	s := newStore(t, 1<<20)
	s.write(1, 1)
	openToAll(s.file(1))
	assert.False(t, s.has(1))
	s.write(1, 1)
	assert.True(t, s.has(1))
	openToAll(s.folder)
	assert.False(t, s.has(1))
	require.ErrorIs(t, s.Write(keyOf(1), nil), files.ErrNotPrivate)
}
