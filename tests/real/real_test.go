// Package real_test runs Debian's programs and drivers on the library.
package real_test

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"clmux/tests/harness"
)

func with(t *testing.T, drivers ...harness.RealDriver) *harness.Scenario {
	s := harness.New(t)
	s.AddReal(drivers...)
	return s
}

func absolute(t *testing.T, path string) string {
	path, err := filepath.Abs(path)
	require.NoError(t, err)
	return path
}

// debianLoader returns the path of ocl-icd for the native architecture.
func debianLoader(t *testing.T, s *harness.Scenario) string {
	libraries := strings.TrimSpace(s.Exec(harness.NeedTool(t, "cc"), "-print-multiarch").OK().Stdout)
	return harness.NeedFile(t, filepath.Join("/usr/lib", libraries, "libOpenCL.so.1.0.0"))
}

func TestAKernelRunsOnEachDriverInOneProcess(t *testing.T) {
	var want []string
	for _, driver := range harness.RealDrivers {
		want = append(want, driver.Platform)
	}
	result := with(t, harness.RealDrivers...).Run(harness.Program(t, "testdata/kernel.c")).Silent()
	assert.ElementsMatch(t, want, result.Lines("ran on "))
}

func TestAKernelRunsThroughALayer(t *testing.T) {
	s := with(t, harness.PoCL)
	s.AddLayer(harness.Layer{Name: "spy"})
	result := s.Run(harness.Program(t, "testdata/kernel.c")).Silent()
	assert.Equal(t, []string{harness.PoCL.Platform}, result.Lines("ran on "))
	assert.Contains(t, result.Lines("layer spy "), "clEnqueueNDRangeKernel")
}

func TestClinfoDescribesPoCLAndTheLoader(t *testing.T) {
	report := with(t, harness.PoCL).RunTool("clinfo").Silent().Stdout
	assert.Regexp(t, `Platform Name +`+harness.PoCL.Platform, report)
	assert.Regexp(t, `Preferred work group size multiple \(kernel\) +\d`, report, "it builds a kernel for this")
	assert.Regexp(t, `clCreateContext\(NULL, \.\.\.\) \[default\] +Success`, report)
	assert.Regexp(t, `ICD loader Name +clmux`, report)
}

func TestPyopenclRunsAKernel(t *testing.T) {
	harness.NeedFile(t, "/usr/lib/python3/dist-packages/pyopencl")
	for _, c := range []struct{ mode, rusticl string }{{"plain", ""}, {"fork", ""}, {"fork", "llvmpipe"}} {
		t.Run(c.mode+" "+c.rusticl, func(t *testing.T) {
			// A child would hang if sorting these had started PoCL's or rusticl's threads.
			s := with(t, harness.PoCL, harness.Rusticl, harness.Clover)
			delete(s.Env, "LP_CL") // with its CPU device, Clover hangs a child on the Khronos loader too
			s.Env["RUSTICL_ENABLE"], s.Env["PYOPENCL_NO_CACHE"] = c.rusticl, "1"
			result := s.RunTool("/usr/bin/python3", absolute(t, "testdata/kernel.py"), c.mode).Silent()
			assert.Equal(t, "[0, 1, 4, 9, 16, 25]\n", result.Stdout)
		})
	}
}

func TestFFmpegFiltersOnPoCLAsOnTheCPU(t *testing.T) {
	s := with(t, harness.PoCL)
	checksums := func(filters string, options ...string) []string {
		return s.RunTool("ffmpeg", slices.Concat(options, []string{
			"-nostdin", "-v", "error", "-f", "lavfi", "-i", "testsrc2=size=64x48", "-frames:v", "2", "-vf", filters, "-f", "framemd5", "-",
		})...).Silent().Lines("0,")
	}
	want := checksums("format=yuv420p,transpose=clock")
	require.Len(t, want, 2)
	assert.Equal(t, want, checksums("format=yuv420p,hwupload,transpose_opencl=clock,hwdownload,format=yuv420p",
		"-init_hw_device", "opencl=cl:0.0", "-filter_hw_device", "cl"))
}

func TestEveryExportOfDebiansLoaderIsHereUnderItsNode(t *testing.T) {
	theirs := harness.ExportedSymbols(t, debianLoader(t, harness.New(t)))
	require.NotEmpty(t, theirs)
	assert.Subset(t, harness.ExportedSymbols(t, harness.LibraryPath(t)), theirs)
}

func TestDebiansLoaderIsNotTakenForADriver(t *testing.T) {
	s := harness.New(t)
	s.AddDriver(harness.Driver{Name: "good"})
	file := s.Register("loader", debianLoader(t, s))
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
