//go:build linux

package wine

import (
	"debug/buildinfo"
	"os"
	"path/filepath"

	"github.com/stretchr/testify/require"

	"clmux/tests/harness"
)

// needsParent reports whether a program's Unix exit status and standard error cannot be trusted. If a process
// exits while one of its threads is starting, Wine 8 may print a "client error" of its own there, and on 32 bits
// die of SIGSEGV after the exit code is recorded. On arm64, Wine 10 may die so if another thread is running at all.
// Go's scheduler starts and runs threads at any time.
func needsParent(program string) bool {
	_, err := buildinfo.ReadFile(program)
	return err == nil
}

// runUnderParent returns the exit code that Windows reports for a program, and what the program itself wrote to standard error.
func (s *Scenario) runUnderParent(program string, args ...string) harness.Result {
	s.t.Helper()
	parent, stderr := s.CC.Compile(s.t, filepath.Join(harness.Root(), "tests/wine/testdata/parent.c")), s.Write("stderr", "")
	s.Env["TEST_STDERR"] = Path(stderr)
	result := s.Exec(commandLine(append([]string{parent, Path(program)}, args...)...)...)
	if result.Stderr != "" {
		s.t.Log("Wine printed:", result.Stderr)
	}
	written, err := os.ReadFile(stderr)
	require.NoError(s.t, err)
	result.Stderr = string(written)
	return result
}
