//go:build linux

package real_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"clmux/tests/harness"
)

// checkCompiler runs checks of testdata/imitate_compiler.c, or all of them, and returns the names of those that are wrong.
func (s setup) checkCompiler(checks ...string) (wrong []string, _ harness.Result) {
	result := s.Run(harness.Program(s.t, "testdata/imitate_compiler.c"), checks...)
	for _, line := range result.Lines("WRONG ") {
		name, _, _ := strings.Cut(line, ":")
		wrong = append(wrong, name)
	}
	assert.Equal(s.t, []string{"end"}, result.Lines("the "), result.Stderr)
	return wrong, result
}

func TestABuildFailsAsOnTheImitatedDeviceAndSaysWhy(t *testing.T) {
	t.Parallel()
	for _, driver := range []harness.RealDriver{harness.PoCL, harness.Oclgrind} {
		t.Run(driver.Name, func(t *testing.T) {
			s := with(t, driver)
			s.Env["CLMUX_AS"] = "1.2"
			checks := []string{"macros", "language 3.0", "its own fault", "double variable", "half variable", "half in a header", "arguments after a link"}
			_, result := s.checkCompiler(checks...)
			assert.ElementsMatch(t, checks, result.Lines("ok "), result.Stdout)
			assert.Equal(t, 4, strings.Count(result.Stderr, "the build "), result.Stderr)
			assert.Contains(t, result.Stderr, "the build needs OpenCL C 3.0 (-cl-std), and the device has only 1.0, 1.1, 1.2\n")
			assert.Contains(t, result.Stderr, "the build uses double, and the device lacks cl_khr_fp64: line 4, in kernel scale: double x = p[1];\n")
			assert.Contains(t, result.Stderr, "the build uses half, and the device lacks cl_khr_fp16: line 3, in kernel k: half x = p[1];\n")
			assert.Regexp(t, `the build uses half, and the device lacks cl_khr_fp16: line 2 of \S+/imitated.h\n`, result.Stderr)
		})
	}
}

func TestEachCompilerAgreesWithEachImitatedDevice(t *testing.T) {
	harness.Slow(t)
	t.Parallel()
	for _, driver := range append([]harness.RealDriver{harness.CondaPoCL, harness.IntelCPU}, harness.RealDrivers...) {
		for _, device := range []string{"1.1", "1.2", "3.0", "3.0-embedded"} {
			t.Run(driver.Name+" as "+device, func(t *testing.T) {
				s := with(t, driver)
				s.Env["CLMUX_AS"] = device
				var want []string
				if driver.Name == harness.Oclgrind.Name && device != "1.1" {
					want = []string{"double literals"} // It ignores -cl-single-precision-constant.
				}
				wrong, result := s.checkCompiler()
				assert.Equal(t, want, wrong, result.Stdout)
			})
		}
	}
}

// rusticl has neither type, so this shows that the checks expect what such a device does.
func TestTheChecksOfDoublesAndHalvesHoldOnADeviceWithoutThem(t *testing.T) {
	harness.Slow(t)
	_, result := with(t, harness.Rusticl).checkCompiler()
	assert.Contains(t, result.Lines("ok "), "double literals")
	assert.NotRegexp(t, `WRONG (double|half|guarded)`, result.Stdout)
}
