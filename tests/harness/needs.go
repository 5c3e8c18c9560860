package harness

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

// Slow skips a test unless CLMUX_TEST_SLOW is 1, as it is in make test-all. It is for
// tests that take long, or need what make test does not install or build.
func Slow(t testing.TB) {
	t.Helper()
	if os.Getenv("CLMUX_TEST_SLOW") != "1" {
		t.Skip("left to make test-all")
	}
}

// Needs skips a test under go test -short, as in make check, which uses nothing
// but Go, the C compiler and the OpenCL headers, whatever else is installed.
func Needs(t testing.TB, what string) {
	t.Helper()
	if testing.Short() {
		t.Skipf("left to make test: it needs %s", what)
	}
}

// Missing ends a test for want of something: it fails in CI and skips elsewhere. See also Needs.
func Missing(t testing.TB, what string) {
	t.Helper()
	Needs(t, what)
	if os.Getenv("CI") == "true" {
		t.Fatalf("missing: %s", what)
	}
	t.Skipf("missing: %s", what)
}

// NeedTool returns the path of a program, or calls Missing. See also Needs.
func NeedTool(t testing.TB, name string) string {
	t.Helper()
	if name != Local().CC[0] {
		Needs(t, name)
	}
	path, err := exec.LookPath(name)
	if err != nil {
		Missing(t, name)
	}
	return path
}

// NeedFile returns the first file that matches a glob, or calls Missing. See also Needs.
func NeedFile(t testing.TB, pattern string) string {
	t.Helper()
	Needs(t, pattern)
	matches := must(filepath.Glob(pattern))
	if len(matches) == 0 {
		Missing(t, pattern)
	}
	return matches[0]
}

// PrivateMounts returns the words that run a command as root in a mount namespace of its own.
func (s *Scenario) PrivateMounts() []string {
	command := []string{NeedTool(s.t, "unshare"), "--mount", "--propagation", "private"}
	if os.Geteuid() != 0 && os.Getenv("CI") == "true" {
		command = append([]string{NeedTool(s.t, "sudo"), "-n"}, command...)
	}
	if s.Exec(append(command, "true")...).Code != 0 {
		Missing(s.t, "the right to make a mount namespace")
	}
	return command
}
