//go:build linux

package wine

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// Without the parent, about one run in ten ends with SIGSEGV.
func TestAnExitWhileThreadsStartKeepsItsCode(t *testing.T) {
	s := New(t, I386)
	program := s.Copy(s.CC.Compile(t, "testdata/hasty.c"), Programs+"/hasty.exe")
	assert.False(t, s.needsParent(program))
	assert.True(t, s.needsParent(I386.Built(t, "clmux.exe")))
	boot(t)
	for range 30 {
		result := s.Exec(commandLine(s.underParent(program)...)...)
		require.Equal(t, 7, result.Code, result)
	}
}
