//go:build linux

package tool_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"clmux/tests/harness"
)

func (e entry) kernels() string {
	results := e.Platforms[0].Devices[0].Kernels
	return results["integers"] + " " + results["byte_stores"] + " " + results["doubles"]
}

func (s scenario) addFaultWrapperOverPoCL(fault string) {
	s.RealLibrary(harness.PoCL)
	s.addFaultWrapperOver(fault, harness.NeedFile(s.t, "/usr/lib/*/libpocl.so.2"))
}

func TestDoctorOnRealDrivers(t *testing.T) {
	s := newScenario(t)
	s.AddReal(harness.RealDrivers...)
	r := s.report("doctor", "--timeout", "1m")
	require.Len(t, r.Drivers, 4)
	assert.Equal(t, []string{"warning no_doubles"}, r.faults())
	for _, driver := range r.Drivers {
		if driver.Name == harness.Rusticl.Name {
			assert.Equal(t, "passed passed unsupported", driver.kernels())
		} else {
			assert.Equal(t, "passed passed passed", driver.kernels(), driver.Name)
		}
		assert.Equal(t, driver.Name == harness.PoCL.Name, len(driver.Signals) > 0, driver.Name)
	}

	// As Debian installs them, Mesa's two have no device here.
	delete(s.Env, "RUSTICL_ENABLE")
	delete(s.Env, "LP_CL")
	assert.Contains(t, s.clmux("doctor", "--timeout", "1m").Silent().Stdout, "No problems found. 2 of 2 devices passed every test.")
}

func TestDoctorCatchesFaultyKernels(t *testing.T) {
	for fault, want := range map[string]struct{ code, kernels, says string }{
		"bytes":    {"kernel_wrong_result", "passed failed passed", "byte stores"},
		"floats":   {"kernel_wrong_result", "passed passed failed", "should be"},
		"doubles":  {"kernel_exited", "passed passed failed", "status 127 while running a kernel. The symbol _Z6lengthDv4_d is undefined"},
		"compiler": {"kernel_failed", "failed untested untested", "no_such_builtin"},
	} {
		t.Run(fault, func(t *testing.T) {
			s := newScenario(t)
			s.addFaultWrapperOverPoCL(fault)
			s.Copy(harness.Native().Shared(t, "testdata/compiled_kernel.c", "-Wl,-z,lazy"), "lib/lib"+fault+".so.kernel")
			r := s.report("doctor", "--timeout", "1m")
			assert.Equal(t, []string{"error " + want.code}, r.faults())
			assert.Equal(t, want.kernels, r.Drivers[0].kernels())
			f := r.finding(want.code)
			assert.Contains(t, f.Message+strings.Join(f.Output, "\n"), want.says)
		})
	}
}

func TestDoctorFindsAPairThatCrashesOnlyInAKernel(t *testing.T) {
	s := withGoodDriver(t)
	s.addFaultWrapper("lateclash1")
	s.addFaultWrapperOverPoCL("lateclash2")
	r := s.report("doctor", "--timeout", "1m")
	assert.Equal(t, []string{"error conflict"}, r.faults())
	assert.Contains(t, r.finding("conflict").Message, "with lateclash1. Crashed: SIGABRT while running a kernel")
}

func TestDoctorOnADriverThatFailsAtAKernel(t *testing.T) {
	for name, c := range map[string]struct {
		driver     harness.Driver
		code, says string
	}{
		"does nothing": {harness.Driver{}, "kernel_wrong_result", "256 of 256 results are wrong"},
		"crashes":      {harness.Driver{At: map[string]harness.Action{"clBuildProgram": harness.Crash}}, "kernel_crashed", "SIGSEGV while building a kernel"},
		"exits":        {harness.Driver{At: map[string]harness.Action{"clFinish": harness.Exit}}, "kernel_exited", "status 2 while running a kernel"},
		"hangs":        {harness.Driver{At: map[string]harness.Action{"clFinish": harness.Hang}}, "kernel_timed_out", "while running a kernel"},
		"lacks a call": {harness.Driver{Slots: map[string]harness.Slot{"clCreateBuffer": harness.Null}}, "kernel_failed", "lacks clCreateBuffer"},
	} {
		t.Run(name, func(t *testing.T) {
			s := withGoodDriver(t)
			c.driver.Name, c.driver.Devices = "bad", []harness.Device{{Extensions: "cl_khr_fp64"}}
			s.AddDriver(c.driver)
			r := s.report("doctor", "--timeout", hangLimit)
			assert.Equal(t, []string{"error " + c.code}, r.faults())
			assert.Contains(t, r.finding(c.code).Message, c.says)
			s.assertTriedAndFixed(r.finding(c.code), "good device")
		})
	}
}

func TestDoctorWarnsOfWhatADeviceLacks(t *testing.T) {
	s := newScenario(t)
	s.AddDriver(harness.Driver{Name: "old", Devices: []harness.Device{
		{Name: "first", Version: "1.0"},
		{Name: "busy", Info: map[uint32][]byte{deviceAvailable: harness.Uint(0)}},
		deviceWithoutCompiler("idle"),
	}})
	assert.Subset(t, s.report("doctor").faults(), []string{"warning no_byte_stores", "warning no_doubles", "warning device_unavailable"})

	s.Env["CLMUX_DEVICES"] = "name:idle"
	r := s.report("doctor")
	assert.Empty(t, r.faults())
	assert.True(t, r.Drivers[0].Platforms[0].Devices[0].Hidden)
}

func TestDoctorKeepsProgramsOffADeviceThatLacksAFeature(t *testing.T) {
	for code, extension := range map[string]string{"no_doubles": "cl_khr_fp64", "no_byte_stores": "cl_khr_byte_addressable_store"} {
		t.Run(code, func(t *testing.T) {
			s, able := newScenario(t), deviceWithoutCompiler("able")
			s.AddDriver(harness.Driver{Name: "old", Devices: []harness.Device{{Version: "1.0"}}})
			assert.Empty(t, s.report("doctor").finding(code).Command, "it is the only device")
			able.Extensions = extension
			s.AddDriver(harness.Driver{Name: "new", Devices: []harness.Device{able}})
			s.assertTriedAndFixed(s.report("doctor").finding(code), "able")
		})
	}
}
