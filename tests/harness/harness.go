// Package harness runs C programs against the built library, a process per
// scenario, each in a scratch root with a clean environment. Run make first.
//
//	func TestOldDriver(t *testing.T) {
//		s := harness.New(t) // marks the test parallel
//		old := s.AddDriver(harness.Driver{Name: "old", Version: "1.1", Length: harness.SlotsOf("1.1"), Log: true})
//		s.AddLayer(harness.Layer{Name: "spy"})
//		s.Env["CLMUX_DEBUG"] = "drivers"
//
//		assert.Equal(t, []string{"old"}, s.Platforms())
//		assert.NotContains(t, old.Calls(), "clGetDeviceIDs")
//		assert.Equal(t, harness.Intact, s.Sweep()["old"]["clFinish"])
//
//		result := s.Run(harness.Program(t, "testdata/mine.c"), "argument").OK()
//		assert.Contains(t, result.Stderr, "loaded")
//	}
//
// C programs may include "check.h" from tests/fake, for assertions and the
// OpenCL headers. Each one that Program links checks before main, with no OpenCL
// call, that it loaded the library under test. RunTool checks the same of
// installed programs.
//
// For another system, build with a Toolchain of your own: Toolchain.Driver and
// Toolchain.Layer write a configured fake to any path, Toolchain.Sweeper builds
// the sweep, and ParseSweep reads its output.
//
// These variables change what is tested:
//
//	CLMUX_TEST_BUILD  the library's folder; build by default
//	CLMUX_TEST_CC     the C compiler, with any flags; cc by default
//	CLMUX_TEST_EXEC   a launcher for what it builds, such as qemu-aarch64 -L DIR
//	CI                if true, a missing tool fails a test instead of skipping it
package harness

import (
	"cmp"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"

	"clmux/cmd/clgen/api"
)

// Root returns the project's root folder.
var Root = sync.OnceValue(func() string {
	dir := must(os.Getwd())
	for ; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(dir, "go.mod")); err == nil {
			return dir
		}
	}
	panic("the working folder is outside the project")
})

// API returns the project's table of OpenCL facts.
var API = sync.OnceValue(func() *api.Table { return must(api.Load()) })

// BuildDir returns the folder of the library under test.
func BuildDir() string {
	dir := cmp.Or(os.Getenv("CLMUX_TEST_BUILD"), "build")
	if filepath.IsAbs(dir) {
		return dir
	}
	return filepath.Join(Root(), dir)
}

// LibraryPath returns the library under test, and fails if it is not built.
func LibraryPath(t testing.TB) string {
	t.Helper()
	path := filepath.Join(BuildDir(), "libOpenCL.so.1")
	require.FileExists(t, path, "run make first")
	return path
}

// Missing ends a test for want of something: it fails in CI and skips elsewhere.
func Missing(t testing.TB, what string) {
	t.Helper()
	if os.Getenv("CI") == "true" {
		t.Fatalf("missing: %s", what)
	}
	t.Skipf("missing: %s", what)
}

// NeedTool returns the path of a program, or calls Missing.
func NeedTool(t testing.TB, name string) string {
	t.Helper()
	path, err := exec.LookPath(name)
	if err != nil {
		Missing(t, name)
	}
	return path
}

// NeedFile returns the first file that matches a glob, or calls Missing.
func NeedFile(t testing.TB, pattern string) string {
	t.Helper()
	matches := must(filepath.Glob(pattern))
	if len(matches) == 0 {
		Missing(t, pattern)
	}
	return matches[0]
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}
