//go:build linux

package loader_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"clmux/internal/cl"
	"clmux/internal/native"
	"clmux/loader"
	"clmux/registry"
	"clmux/tests/harness"
	"clmux/tests/inprocess"
)

func TestTheDevicesSettingHidesDevicesAndEmptiedPlatforms(t *testing.T) {
	// The second is listed first, so its devices are numbers 0 to 2.
	entries := register(t,
		harness.Driver{Name: "host", Devices: []harness.Device{{Name: "cpu", Type: harness.CPU, Extensions: "cl_khr_fp64"}}},
		harness.Driver{Name: "cards", Devices: []harness.Device{{Name: "small"}, {Name: "fpga", Type: harness.Accelerator}, {Name: "big", Extensions: "cl_khr_fp16 cl_khr_fp64"}}})
	// A star marks the default device.
	for filter, want := range map[string]map[string][]string{
		"":                {"cards": nil, "host": nil},
		"type:gpu":        {"cards": {"small*", "big"}},
		"name:*pg*":       {"cards": {"fpga*"}},
		"ext:cl_khr_fp64": {"cards": {"big*"}, "host": {"cpu*"}},
		"index:3":         {"host": {"cpu*"}},
		"name:absent":     {},
	} {
		t.Run(filter, func(t *testing.T) {
			l, _ := newLoader(t, variables{"CLMUX_DEVICES": filter})
			snapshot, got := l.LoadDrivers(entries), map[string][]string{}
			for _, platform := range snapshot.Platforms {
				got[platform.Name] = nil
				for _, device := range platform.Visible {
					if device.Type&cl.DeviceTypeDefault != 0 {
						device.Name += "*"
					}
					got[platform.Name] = append(got[platform.Name], device.Name)
				}
			}
			require.Equal(t, want, got)
			if len(want) == 0 {
				assert.Nil(t, snapshot.Default)
			} else {
				assert.Same(t, snapshot.Platforms[0].Platform, snapshot.Default)
			}
		})
	}
}

func TestCustomDevicesAreListedFromOpenCL12(t *testing.T) {
	for version, want := range map[string][]bool{"1.1": {true}, "1.2": {true, false}} {
		d := withDevices("mixed", harness.GPU, harness.Custom)
		d.Version = version
		fake := inprocess.Load(t, d)
		l, _ := newLoader(t, nil)
		platform := l.LoadDrivers([]registry.Entry{fake.Entry}).Default
		gpu, custom := platform.Devices(cl.DeviceTypeGPU)[0], platform.Devices(cl.DeviceTypeCustom)[0]
		// As the specification has it, "all" leaves out custom devices.
		fake.On(cl.GetDeviceIDs, func(call *inprocess.Call) {
			device := gpu
			if call.Args[1] == cl.DeviceTypeCustom {
				device = custom
			}
			if list := uintptr(call.Args[3]); list != 0 {
				*native.At[uintptr](list) = device
			} else {
				*native.At[uint32](uintptr(call.Args[4])) = 1
			}
		})
		var inAll []bool
		for i, device := range loader.ListDevices(platform, 5) {
			assert.Equal(t, 5+i, device.Index)
			inAll = append(inAll, device.InAll)
		}
		assert.Equal(t, want, inAll, version)
	}
}
