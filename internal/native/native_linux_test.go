//go:build !freestanding

package native

import (
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"
)

func TestReadingStopsAtAGuardPage(t *testing.T) {
	page := os.Getpagesize()
	memory, err := unix.Mmap(-1, 0, 2*page, unix.PROT_READ, unix.MAP_PRIVATE|unix.MAP_ANONYMOUS)
	require.NoError(t, err)
	defer func() { require.NoError(t, unix.Munmap(memory)) }()
	require.NoError(t, unix.Mprotect(memory[page:], unix.PROT_NONE))
	guard := AddressOf(&memory[0]) + uintptr(page)

	assert.Len(t, ReadableWords(guard-3*WordSize, 150), 3)
	assert.Len(t, ReadableWords(guard-WordSize-1, 150), 1)
	assert.Empty(t, ReadableWords(guard, 150))
	assert.Empty(t, ReadableWords(0, 150))
	assert.Empty(t, ReadableWords(^uintptr(7), 150))
}

func TestCallsAllocateNothing(t *testing.T) {
	abs, result := find("labs"), uintptr(0)
	assert.Zero(t, testing.AllocsPerRun(100, func() { result = CallWide(abs, 0, 0, ^uint64(6)) + Call(abs, 1) }))
	assert.Equal(t, uintptr(8), result)
}
