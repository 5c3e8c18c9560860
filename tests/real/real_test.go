//go:build linux

// Package real_test runs Debian's programs and drivers on the library.
package real_test

import (
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"clmux/tests/harness"
)

func TestAKernelRunsOnEachDriverInOneProcess(t *testing.T) {
	s := with(t, harness.RealDrivers...)
	assert.ElementsMatch(t, s.eachPlatform(""), s.Run(harness.Program(t, "testdata/kernel.c")).Silent().Lines("ran on "))
}

func TestAKernelRunsThroughALayer(t *testing.T) {
	s := with(t, harness.PoCL)
	s.AddLayer(harness.Layer{Name: "spy"})
	result := s.Run(harness.Program(t, "testdata/kernel.c")).Silent()
	assert.Equal(t, []string{harness.PoCL.Platform}, result.Lines("ran on "))
	assert.Contains(t, result.Lines("layer spy "), "clEnqueueNDRangeKernel")
}

func TestEveryExportOfDebiansLoaderIsHereUnderItsNode(t *testing.T) {
	theirs := harness.ExportedSymbols(t, with(t).debianLoader())
	require.NotEmpty(t, theirs)
	assert.Subset(t, harness.ExportedSymbols(t, harness.LibraryPath(t)), theirs)
}

func TestDebiansLoaderIsNotTakenForADriver(t *testing.T) {
	s := with(t)
	s.AddDriver(harness.Driver{Name: "good"})
	file := s.Register("loader", s.debianLoader())
	s.Env["OPENCL_VENDOR_PATH"] = s.Path(harness.SystemVendors) // if it did start, it would stay in the scenario
	s.Env["CLMUX_DEBUG"] = "drivers"
	result := s.List()
	assert.Equal(t, []string{"good"}, result.Lines("platform "))
	assert.Equal(t, "a loader", result.Decision(file).Reason)
}

func TestARealDriverRegisteredTwiceIsListedOnce(t *testing.T) {
	s := with(t, harness.PoCL)
	s.Register("again", harness.NeedFile(t, "/usr/lib/*/libpocl.so.2.*"))
	assert.Equal(t, []string{harness.PoCL.Platform}, s.Platforms())
}

// Oclgrind's other build exports the whole API, to be preloaded in a loader's place, and calls those exports itself.
func TestAKernelRunsOnAWholeImplementation(t *testing.T) {
	for generation, entryPoint := range map[string]string{
		"cl_khr_icd 1":       harness.AtPlatforms,
		"without cl_khr_icd": "clIcdGetPlatformIDsKI1", // It has the same hash, so the library still loads.
	} {
		t.Run(generation, func(t *testing.T) {
			s := with(t)
			content, err := os.ReadFile(strings.Replace(s.RealLibrary(harness.Oclgrind), "-icd.so", ".so", 1))
			require.NoError(t, err)
			s.Register("board", s.Write("board/libOpenCL.so", strings.ReplaceAll(string(content), harness.AtPlatforms, entryPoint)))
			assert.Contains(t, s.Exec(harness.Built(t, "clmux"), "doctor").OK().Stdout, "1 of 1 device passed")

			s.AddLayer(harness.Layer{Name: "spy"})
			s.Env["CLMUX_DEBUG"], s.Env["CLMUX_PROBE"] = "drivers", "1"
			result := s.Run(harness.Program(t, "testdata/kernel.c")).OK()
			assert.Equal(t, []string{harness.Oclgrind.Platform}, result.Lines("ran on "))
			assert.Contains(t, result.Lines("layer spy "), "clEnqueueNDRangeKernel")
			assert.Contains(t, result.Stderr, ", "+generation+")")
		})
	}
}
