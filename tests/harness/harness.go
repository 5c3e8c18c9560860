// Package harness runs C programs against the built library, a process per
// scenario, each in a scratch root with a clean environment. It builds no product:
// a test fails if what it would run is missing or older than its sources.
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
//	CLMUX_TEST_CC     the C compiler for another target, with any flags
//	CC                this machine's C compiler; cc by default
//	CLMUX_TEST_EXEC   a launcher for what it builds, such as qemu-aarch64 -L DIR
//	CLMUX_TEST_SLOW   if 1, the tests that call Slow run too
//	CI                if true, a missing tool fails a test instead of skipping it
//
// With -short, a test that needs more than Go, CC and the OpenCL headers is skipped.
package harness

import (
	"os"
	"path/filepath"
	"sync"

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

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}
