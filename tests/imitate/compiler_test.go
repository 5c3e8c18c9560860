//go:build linux

package imitate

import (
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"clmux/internal/cl"
	"clmux/tests/harness"
)

// What real compilers make of a prelude is tested in tests/real.

const withoutDoubles = `"CL_DEVICE_EXTENSIONS": "cl_khr_icd"`

// onCompiler has the driver of testdata/compiler_driver.c, whose two devices have doubles.
func onCompiler(t *testing.T, version string) scenario {
	s := newScenario(t)
	device := harness.Device{Extensions: "cl_khr_icd cl_khr_fp64", Info: map[uint32][]byte{
		cl.DeviceOpenCLCVersion: harness.Text("OpenCL C " + version + " fake"), cl.DeviceCompilerAvailable: harness.Uint(1),
	}}
	s.AddDriver(harness.Driver{Name: "compiler", Version: version, Behaviour: "testdata/compiler_driver.c", Devices: []harness.Device{device, device}})
	s.Env["SOURCE"] = "some| source"
	return s
}

// build runs the steps of tests/builds, and checks that every object was released.
func (s scenario) build(steps ...string) harness.Result {
	s.t.Helper()
	result := s.Run(harness.Program(s.t, "../builds/testdata/steps.c", "-rdynamic"), steps...).OK()
	assert.NotContains(s.t, result.Stderr, "compiler: ")
	return result
}

func TestAProgramReadsBackItsOwnSourceAndOptions(t *testing.T) {
	t.Parallel()
	seen := func(result harness.Result) (lines []string) {
		for line := range strings.Lines(result.Stdout) {
			if !strings.HasPrefix(line, "compiler: ") {
				lines = append(lines, line)
			}
		}
		return lines
	}
	for name, source := range map[string]string{
		"parts": "some| source", "a byte order mark": "\xEF\xBB|\xBFsource|", "a pragma": "#pragma OPENCL EXTENSION cl_khr|_fp16 : enable\n#include <a>",
	} {
		t.Run(name, func(t *testing.T) {
			s := onCompiler(t, "1.2")
			s.Env["SOURCE"] = source
			steps := []string{
				"show", "build", "show", "build=-cl-kernel-arg-info", "show", "build= -D double=float  -Ddouble4=float4 -I", "show",
				"compile=-cl-std=CL1.1", "show", "link", "show", "from-binary", "build=-w", "show", "create", "callback=releases", "build=-w",
			}
			want := seen(s.build(steps...))
			assert.Equal(t, want, seen(s.as(withoutDoubles).build(steps...)))
			assert.Equal(t, want, seen(s.as(`"CL_DEVICE_NAME": "other"`).build(steps...)))
		})
	}
}

func TestTheSameCompilerOnlyKeepsArgumentInformation(t *testing.T) {
	t.Parallel()
	for version, want := range map[string]string{"1.1": "-w", "1.2": "-cl-kernel-arg-info -w"} {
		t.Run(version, func(t *testing.T) {
			s := onCompiler(t, version).as(`"CL_DEVICE_NAME": "other"`)
			s.Env["COMPILER_SHOWS"] = "1"
			result := s.build("build=-w").Silent()
			assert.Equal(t, []string{want}, result.Lines("compiler: compiles "))
			assert.Equal(t, []string{strconv.Itoa(len("some source"))}, result.Lines("size: "))
		})
	}
}

func TestALanguageThatTheDeviceLacksFails(t *testing.T) {
	s := onCompiler(t, "2.0").as(`"CL_DEVICE_VERSION": "OpenCL 1.2 small"`)
	s.Env["COMPILER_REFUSES"] = "CL3.0"
	result := s.build("build=-cl-std=CL2.0", "compile=-cl-std=CL2.0", "build=-cl-std=CL3.0", "build=-cl-std=CLC++", "build=-cl-std=CL2.0 -cl-std=CL1.2")
	assert.Equal(t, []string{"-11", "-15", "-11", "-11", "0"}, result.Lines("result: "))
	assert.Equal(t, `clmux: as small: the build needs OpenCL C 2.0 (-cl-std), and the device has only 1.0, 1.1, 1.2
clmux: as small: the build needs OpenCL C 3.0 (-cl-std), and the device has only 1.0, 1.1, 1.2
clmux: as small: the build needs C++ for OpenCL, and the device lacks cl_ext_cxx_for_opencl
`, result.Stderr)
}

func TestWhatOnlyTheRealDeviceLacksIsLeftToItsCompiler(t *testing.T) {
	s := onCompiler(t, "1.2").as(`"CL_DEVICE_VERSION": "OpenCL 2.0 ", "CL_DEVICE_EXTENSIONS": "cl_khr_subgroups"`)
	s.Env["COMPILER_LOG"], s.Env["SOURCE"] = "a:1:1: error: unknown 'device_lacks_cl_khr_subgroups_for_sub_group_all'", "source"
	assert.Equal(t, []string{"0"}, s.build("build=-cl-std=CL2.0").Lines("result: "))
	s.Env["SOURCE"] = "mistake"
	assert.NotContains(t, s.build("build").Stderr, "the build uses")
}

func TestAnOldCompilerThatIsShownAsNewTakesItsLanguage(t *testing.T) {
	s := onCompiler(t, "1.2").as(`"CL_DEVICE_VERSION": "OpenCL 3.0 small"`)
	s.Env["COMPILER_REFUSES"] = "CL3.0"
	result := s.build("build=-cl-std=CL1.1 -cl-std=CL3.0 -DA=-cl-std=CL1.1", "show")
	assert.Equal(t, []string{"0"}, result.Lines("result: "))
	assert.Contains(t, result.Lines("options: "), "-cl-std=CL1.1 -cl-std=CL3.0 -DA=-cl-std=CL1.1")
}

func TestADeviceWithoutACompilerBuildsOnlyBinaries(t *testing.T) {
	result := onCompiler(t, "1.2").as(`"CL_DEVICE_COMPILER_AVAILABLE": false`).build("build", "compile", "from-binary", "build")
	assert.Equal(t, []string{"-3", "-3", "0"}, result.Lines("result: "))
	assert.Equal(t, "clmux: as small: the program is built from source, and the device has no compiler\n", result.Stderr)
}

const doubleInLog = "<kernel>:2:3: error: unknown type name 'device_lacks_cl_khr_fp64_for_double'\n"

func TestOnlyAFailureThatIsDueToTheDeviceGetsAReason(t *testing.T) {
	s := onCompiler(t, "1.2").as(withoutDoubles)
	s.Env["SOURCE"] = "kernel void scale() {\n\tdouble mistake;\x1b\n}"
	assert.Equal(t, []string{"-11"}, s.build("build").Silent().Lines("result: "))

	s.Env["COMPILER_LOG"] = doubleInLog
	assert.Equal(t, `clmux: as small: the build uses double, and the device lacks cl_khr_fp64: line 2, in kernel scale: double mistake;\x1b`+"\n",
		s.build("build", "callback=releases", "build").Stderr)
}

func TestTheCacheKeepsImitationsApart(t *testing.T) {
	s := onCompiler(t, "1.2")
	s.Env["CLMUX_CACHE"] = "1"
	for _, action := range []string{"compiles", "loads"} {
		for _, device := range []string{"", withoutDoubles, `"CL_DEVICE_EXTENSIONS": ""`, `"CL_DEVICE_PROFILE": "EMBEDDED_PROFILE"`} {
			result := s.as(device).build("build=-w", "show")
			assert.Len(t, result.Lines("compiler: "+action), 1, device)
			assert.Equal(t, []string{"-w", "-w"}, result.Lines("options: "), device)
		}
	}
}

func TestBuildsAllocateNothing(t *testing.T) {
	s := onCompiler(t, "1.2").as(withoutDoubles)
	s.Env["COMPILER_IS_QUIET"] = "1"
	assert.Less(t, s.build("threads=-w", "growth=-w").Figure("growth"), 100)
}
