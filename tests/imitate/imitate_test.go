//go:build linux

// Package imitate tests running as another device.
package imitate

import (
	"encoding/binary"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"clmux/internal/cl"
	"clmux/tests/harness"
)

// scenario runs testdata/steps.c.
type scenario struct {
	*harness.Scenario
	t *testing.T
}

// newScenario returns a scenario in which the library can run the tool, even under an emulator.
func newScenario(t *testing.T) scenario {
	s := scenario{harness.New(t), t}
	if launcher := harness.Launcher(); len(launcher) > 0 {
		s.Env["CLMUX_TEST_LIBRARY"] = s.Copy(harness.LibraryPath(t), "emulated/libOpenCL.so.1")
		s.Env["LD_LIBRARY_PATH"] = s.Path("emulated") + ":" + s.Env["LD_LIBRARY_PATH"]
		script := s.Write("script", "#!/bin/sh\nexec "+strings.Join(launcher, " ")+" '"+harness.Built(t, "clmux")+"' \"$@\"\n")
		require.NoError(t, os.Chmod(s.Copy(script, "emulated/clmux"), 0o755))
	}
	return s
}

// sizes is the answer to a query for a list of size_t.
func sizes(t *testing.T, numbers ...uint64) (answer []byte) {
	header, err := os.ReadFile(harness.LibraryPath(t))
	require.NoError(t, err)
	const class = 4 // 1 in a 32-bit ELF file, and 2 in a 64-bit one
	for _, number := range numbers {
		answer = binary.LittleEndian.AppendUint64(answer, number)[:len(answer)+4*int(header[class])]
	}
	return answer
}

// lenient is the driver of testdata/lenient.c, with one generous CPU.
func lenient(t *testing.T, version string) harness.Driver {
	const doubleConfig = 0x1032
	return harness.Driver{
		Name: "lenient", Version: version, Behaviour: "testdata/lenient.c", Extensions: "cl_khr_icd cl_khr_fp64",
		Functions: map[string]string{"clCreateCommandBufferKHR": "", "clCommandFillBufferKHR": "", "clSecretINTEL": "", "clSetContentSizeBufferPoCL": ""},
		Devices: []harness.Device{{
			Type: harness.CPU, Extensions: "cl_khr_fp64 cl_khr_3d_image_writes cl_khr_command_buffer cl_intel_secret cl_pocl_content_size ",
			Info: map[uint32][]byte{
				cl.DeviceOpenCLCVersion: harness.Text("OpenCL C 1.2 fake"), cl.DeviceCompilerAvailable: harness.Uint(1), doubleConfig: harness.Ulong(63),
				cl.DeviceMaxComputeUnits: harness.Uint(8), cl.DeviceMaxWorkGroupSize: sizes(t, 1024), cl.DeviceMaxWorkItemSizes: sizes(t, 1024, 1024, 1024),
				cl.DeviceGlobalMemSize: harness.Ulong(1 << 30), cl.DeviceMaxMemAllocSize: harness.Ulong(1 << 28), cl.DeviceLocalMemSize: harness.Ulong(1 << 20),
				cl.DeviceImageSupport: harness.Uint(1), cl.DeviceImage2DMaxWidth: sizes(t, 8192), cl.DeviceSVMCapabilities: harness.Ulong(3),
				cl.DeviceMemBaseAddrAlign: harness.Uint(1024), cl.DeviceQueueProperties: harness.Ulong(3),
				cl.DeviceMaxConstantBufferSize: harness.Ulong(1 << 20), cl.DeviceMaxConstantArgs: harness.Uint(8),
			},
		}},
	}
}

func onLenient(t *testing.T, version string) scenario {
	s := newScenario(t)
	s.AddDriver(lenient(t, version))
	return s
}

// onDrivers runs a test on the fake driver, and on real ones.
func onDrivers(t *testing.T, drivers []harness.RealDriver, test func(s scenario)) {
	t.Parallel()
	t.Run("fake", func(t *testing.T) { test(onLenient(t, "3.0")) })
	for _, driver := range drivers {
		t.Run(driver.Name, func(t *testing.T) {
			if driver.Name == harness.CondaPoCL.Name || driver.Name == harness.IntelCPU.Name {
				harness.Slow(t)
			}
			s := newScenario(t)
			s.AddReal(driver)
			test(s)
		})
	}
}

var (
	// complete holds the drivers that have OpenCL 3.0 with images and SVM.
	complete    = []harness.RealDriver{harness.PoCL, harness.CondaPoCL, harness.IntelCPU}
	everyDriver = append([]harness.RealDriver{harness.Rusticl, harness.Clover, harness.Oclgrind}, complete...)
)

// as chooses a built-in device, or else describes one named "small" by the members of a JSON object.
func (s scenario) as(device string) scenario {
	if strings.Contains(device, ":") {
		device = s.Write("small", "{"+device+"}")
	}
	s.Env["CLMUX_AS"] = device
	return s
}

// expect runs steps, each written as it should be printed, and returns the lines of standard error.
func (s scenario) expect(printed ...string) []string {
	s.t.Helper()
	var steps []string
	for _, line := range printed {
		step, _, _ := strings.Cut(line, ":")
		steps = append(steps, step)
	}
	result := s.run(steps...)
	var got []string
	for line := range strings.Lines(result.Stdout) {
		got = append(got, strings.TrimSuffix(strings.TrimSuffix(line, "\n"), ": "))
	}
	assert.Equal(s.t, printed, got, result.Stderr)
	assert.NotContains(s.t, result.Stderr, "lenient: ")
	return strings.FieldsFunc(strings.ReplaceAll(result.Stderr, "clmux: as small: ", ""), func(r rune) bool { return r == '\n' })
}

func (s scenario) run(steps ...string) harness.Result {
	s.t.Helper()
	return s.Run(harness.Program(s.t, "testdata/steps.c", "-g", "-pthread"), steps...).OK()
}
