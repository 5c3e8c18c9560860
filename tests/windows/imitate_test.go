//go:build linux

package windows

import (
	"bytes"
	"testing"

	"github.com/stretchr/testify/assert"

	"clmux/internal/cl"
	"clmux/tests/harness"
	"clmux/tests/wine"
)

func TestAProgramRunsAsAnotherDeviceAndWaits(t *testing.T) {
	wine.Either(t, func(t *testing.T, s *wine.Scenario) {
		// These sizes are large, whether a size_t has four bytes or eight.
		large := harness.Device{Info: map[uint32][]byte{cl.DeviceMaxWorkItemSizes: bytes.Repeat([]byte{1}, 24)}}
		lenient := harness.Driver{Name: "lenient", Behaviour: "../imitate/testdata/lenient.c", Devices: []harness.Device{large}}
		s.Register(wine.Path(s.CC.Driver(t, s.Path("lenient.dll"), lenient).Path))
		program := wine.Path(s.Copy(s.CC.Program(t, "-static", "-pthread", "../imitate/testdata/steps.c", "testdata/mock.c"), "elsewhere/steps.exe"))
		s.Set(`Mock\0`, "Integrity", wine.DWORD(medium))
		device := wine.Path(s.Write("a device", `{"CL_DEVICE_NAME": "small", "CL_DEVICE_MAX_WORK_GROUP_SIZE": 16, "CL_DEVICE_GLOBAL_MEM_SIZE": 4096}`))
		result := s.Run(s.Arch.Built(t, "clmux.exe"), "run", "--as", device, "--sync", "--", program, "text=0x102B", "kernel", "launch=1,64", "launch=1,64,32", "buffer=4096").OK()
		for step, want := range map[string]string{"text=0x102B": "small", "launch=1,64": "16x1x1", "launch=1,64,32": "-54", "buffer=4096": "-4"} {
			assert.Equal(t, []string{want}, result.Lines(step+": "), result.Stderr)
		}
		assert.Contains(t, result.Stderr, "clmux: as small: kernel blur has a work-group of 32, which is 16 more than the device's 16")
	})
}
