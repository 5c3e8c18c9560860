//go:build linux

package loader_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"clmux/internal/cl"
	"clmux/registry"
	"clmux/tests/harness"
	"clmux/tests/inprocess"
)

func TestPlatformOrder(t *testing.T) {
	const cpu, gpu, accelerator = harness.CPU, harness.GPU, harness.Accelerator
	entries := register(t, withDevices("none"), withDevices("fpga", accelerator), withDevices("fpgas", accelerator, accelerator),
		withDevices("cpu", cpu), withDevices("gpu", gpu), withDevices("both", gpu, cpu), withDevices("gpus", gpu, gpu))
	byKind := []string{"gpu", "both", "gpus", "fpga", "fpgas", "cpu", "none"}
	for _, c := range []struct {
		name, mode string
		pinned     int
		want       []string
	}{
		{"by kind, then as found", "", 0, byKind},
		{"as found", "none", 0, []string{"none", "fpga", "fpgas", "cpu", "gpu", "both", "gpus"}},
		{"by counts", "devices", 0, []string{"gpus", "both", "gpu", "cpu", "fpgas", "fpga", "none"}},
		{"an unknown mode is ignored", "fastest", 0, byKind},
		{"pinned ones stay first", "", 2, []string{"none", "fpga", "gpu", "both", "gpus", "fpgas", "cpu"}},
	} {
		t.Run(c.name, func(t *testing.T) {
			entries := slices.Clone(entries)
			for i := range c.pinned {
				entries[i].Pinned = true
			}
			l, log := newLoader(t, variables{"OCL_ICD_PLATFORM_SORT": c.mode})
			assert.Equal(t, c.want, platformNames(l.LoadDrivers(entries)))
			assert.Equal(t, c.mode == "fastest", strings.Contains(log(), "is neither devices nor none"))
		})
	}
}

func TestOnlyAPlatformThatMayHaveAGPUIsAskedForDevices(t *testing.T) {
	for _, c := range []struct {
		name, rusticl string
		asked         bool
	}{
		{"Portable Computing Language", "", false},
		{"rusticl", "llvmpipe:0, swrast,lp", false},
		{"rusticl", "llvmpipe,radeonsi", true},
		{"rusticl", "", true},
		{"other", "llvmpipe", true},
	} {
		t.Run(c.name+" "+c.rusticl, func(t *testing.T) {
			fake := inprocess.Load(t, withDevices(c.name, harness.CPU))
			l, _ := newLoader(t, variables{"RUSTICL_ENABLE": c.rusticl})
			snapshot := l.LoadDrivers(append(register(t, withDevices("none")), fake.Entry, inprocess.Driver(t, withDevices("gpu", harness.GPU))))
			assert.Equal(t, []string{"gpu", c.name, "none"}, platformNames(snapshot))
			assert.Equal(t, c.asked, slices.Contains(fake.Calls().Slots(), cl.GetDeviceIDs))
		})
	}
}

func TestALonePlatformIsNotAskedForDevices(t *testing.T) {
	fake := inprocess.Load(t, harness.Driver{Name: "alone"})
	l, _ := newLoader(t, nil)
	assert.Len(t, l.LoadDrivers([]registry.Entry{fake.Entry}).Platforms, 1)
	assert.NotContains(t, fake.Calls().Slots(), cl.GetDeviceIDs)
}
