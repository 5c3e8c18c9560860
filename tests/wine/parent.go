//go:build linux

package wine

import (
	"debug/buildinfo"
	"path/filepath"

	"clmux/tests/harness"
)

// needsParent reports whether a program's Unix exit status cannot be trusted. 32-bit
// Wine 8 dies of SIGSEGV if a process exits while one of its threads is starting, after
// the exit code is recorded. Go's scheduler starts threads at any time.
func (s *Scenario) needsParent(program string) bool {
	if s.Arch != I386 {
		return false
	}
	_, err := buildinfo.ReadFile(program)
	return err == nil
}

// underParent returns a command that runs a program and exits with the code that Windows reports for it.
func (s *Scenario) underParent(program string) []string {
	s.t.Helper()
	return []string{s.CC.Compile(s.t, filepath.Join(harness.Root(), "tests/wine/testdata/parent.c")), Path(program)}
}
