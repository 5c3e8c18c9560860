//go:build linux

package wine

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// Without the parent process, Wine prints a message in about one run in eight, and on 386 one run in ten ends with
// SIGSEGV.
func TestAnExitWhileThreadsStartKeepsItsCodeAndItsOutput(t *testing.T) {
	Each(t, func(t *testing.T, s *Scenario) {
		program := s.Copy(s.CC.Compile(t, "testdata/early_exit.c"), Programs+"/early_exit.exe")
		assert.False(t, needsParent(program))
		assert.True(t, needsParent(s.Arch.Built(t, "clmux.exe")))
		s.Arch.boot(t)
		for range 30 {
			result := s.runUnderParent(program)
			require.Equal(t, 7, result.Code, result)
			require.Equal(t, "mine", result.Stderr)
		}
	})
}
