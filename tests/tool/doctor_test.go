//go:build linux

package tool_test

import (
	"os"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"clmux/tests/harness"
)

// withGoodDriver has the one driver "good", which the doctor finds no fault with.
func withGoodDriver(t *testing.T) scenario {
	s := newScenario(t)
	s.AddDriver(sound("good"))
	return s
}

// assertCured pastes a finding's command, after which the doctor must be content.
func (s scenario) assertCured(f finding) {
	s.t.Helper()
	s.paste(f.Command).OK()
	assert.Empty(s.t, s.report("doctor").faults())
}

func TestDoctorExplainsEachBrokenLibrary(t *testing.T) {
	for _, fault := range harness.Faults {
		t.Run(fault.Name, func(t *testing.T) {
			s := withGoodDriver(t)
			file := s.Register("bad", s.Broken(fault))
			r := s.report("doctor")
			require.Len(t, r.faults(), 1)
			f := r.finding(strings.ReplaceAll(fault.Reason, " ", "_"))
			assert.Equal(t, "bad", f.Subject)
			assert.Contains(t, f.Message, fault.Mention)
			assert.Contains(t, f.Fix, fault.Mention)
			assert.Equal(t, file, r.Drivers[0].Origin)
			assert.True(t, r.Drivers[1].Loaded)
			s.assertCured(f)
		})
	}
}

func TestDoctorExplainsEachBrokenEntry(t *testing.T) {
	const file = harness.SystemVendors + "/bad.icd"
	for code, arrange := range map[string]func(s scenario){
		"empty":              func(s scenario) { s.Write(file, "\n") },
		"too_large":          func(s scenario) { s.Write(file, strings.Repeat("x", 1<<20)) },
		"malformed":          func(s scenario) { s.Write(file, "a\x01b\n") },
		"not_a_regular_file": func(s scenario) { require.NoError(s.t, syscall.Mkfifo(s.Path(file), 0o644)) },
		"unreadable":         func(s scenario) { s.link("nowhere", file) },
		"a_loader":           func(s scenario) { s.Register("bad", "libOpenCL.so.1") },
		"no_platforms":       func(s scenario) { s.AddDriver(harness.Driver{Name: "bad", NoPlatforms: true}) },
		"platform_rejected": func(s scenario) {
			driver := sound("bad")
			driver.Siblings = []harness.Driver{{Name: "half", ICD: harness.ICD2FirstTagOnly}}
			s.AddDriver(driver)
		},
	} {
		t.Run(code, func(t *testing.T) {
			s := withGoodDriver(t)
			arrange(s)
			r := s.report("doctor")
			require.Len(t, r.faults(), 1)
			s.assertCured(r.finding(code))
		})
	}
}

func TestDoctorOnAFileThatTheUserMayNotRead(t *testing.T) {
	s := withGoodDriver(t)
	s.AddDriver(sound("secret"))
	require.NoError(t, os.Chmod(s.Path(harness.SystemVendors, "secret.icd"), 0))
	s.paste(decode(t, s.asNobody("doctor", "--json")).finding("unreadable").Command).OK()
	assert.Empty(t, decode(t, s.asNobody("doctor", "--json")).faults())
}

func TestDoctorTakesChoicesForNoFault(t *testing.T) {
	s := withGoodDriver(t)
	for _, name := range []string{"off", "masked", "unwanted"} {
		s.AddDriver(faulty(name, harness.AtLoad, harness.Crash))
	}
	s.Register("twin", s.Path(harness.Libraries, "libgood.so"))
	s.Write(harness.UserVendors+"/masked.icd", "")
	s.Write(userFile, "disable = off\nselect = good, off, masked\n")
	r := s.report("doctor")
	assert.True(t, r.OK, "%+v", r.Findings)
	assert.True(t, s.report("list").OK)
	for _, code := range []string{"disabled", "not_selected", "masked", "empty", "duplicate"} {
		assert.Equal(t, "note", r.finding(code).Severity)
	}
	s.paste(r.finding("disabled").Command).OK()
	assert.Equal(t, "off", s.report("doctor").finding("crashed").Subject)
}

func TestDoctorNamesTheSignalAndTheStage(t *testing.T) {
	s := withGoodDriver(t)
	s.AddDriver(faulty("a", harness.AtPlatforms, harness.Exit))
	s.AddDriver(faulty("b", harness.AtDevices, harness.Hang))
	s.addMeddler("wild")
	r := s.report("doctor", "--timeout", hangLimit)
	assert.Equal(t, []string{"error exited", "error timed_out", "error crashed"}, r.faults())
	assert.Contains(t, r.finding("exited").Message, "status 2 while listing platforms")
	assert.Contains(t, r.finding("timed_out").Message, "no answer in 3s while listing devices")
	assert.Contains(t, r.finding("crashed").Message, "SIGSEGV while loading")
	assert.Equal(t, []string{"last \x1b[2Jwords"}, r.finding("crashed").Output)
}

func TestDoctorFindsACrashAtExit(t *testing.T) {
	s := withGoodDriver(t)
	s.addMeddler("badexit")
	r := s.report("doctor")
	assert.Equal(t, []string{"error crashed"}, r.faults())
	assert.Contains(t, r.finding("crashed").Message, "SIGABRT as the program ends")
	s.assertCured(r.finding("crashed"))
}

func TestDoctorFindsThePairThatCrashesTogether(t *testing.T) {
	s := withGoodDriver(t)
	s.AddDriver(sound("bystander"))
	s.addMeddler("clash1")
	s.addMeddler("clash2")
	r := s.report("doctor")
	assert.Equal(t, []string{"error conflict"}, r.faults())
	assert.Equal(t, "clash2", r.finding("conflict").Subject)
	assert.Contains(t, r.finding("conflict").Message, "with clash1. Crashed: SIGABRT while loading")
	s.assertCured(r.finding("conflict"))
}

func TestDoctorsCommandsAreSafeToPaste(t *testing.T) {
	for _, name := range []string{"a b", "it's", "$(touch pwned)", "`touch pwned`;x", "-rf", "a,b", "g*", "[x", "a\nb", "a #b", "é\xff", `a\b`, "good.icd"} {
		t.Run(name, func(t *testing.T) {
			s := withGoodDriver(t)
			s.Register(name, "/absent/libx.so")
			s.Write(harness.SystemLayers+"/"+name+".lay", "/absent/liby.so\n")
			for _, f := range s.report("doctor").Findings {
				if f.Severity == "error" {
					s.paste(f.Command).OK()
				}
			}
			assert.Empty(t, s.report("doctor").faults())
			assert.NoFileExists(t, s.Path("pwned"))
		})
	}
}

func TestDoctorOnLayers(t *testing.T) {
	s := withGoodDriver(t)
	s.AddLayer(harness.Layer{Name: "a-fine"})
	s.AddLayer(harness.Layer{Name: "b-crash", At: map[string]harness.Action{"clInitLayer": harness.Crash}})
	s.AddLayer(harness.Layer{Name: "c-refuses", InitStatus: -30})
	s.AddLayer(harness.Layer{Name: "d-future", APIVersion: 200})
	r := s.report("doctor")
	assert.Equal(t, []string{"error crashed", "error failed_to_start", "error not_a_layer"}, r.faults())
	assert.Equal(t, "b-crash", r.finding("crashed").Subject)
	assert.True(t, r.Layers[0].Loaded)
}

func TestDoctorReportsCallsSignalsAndLoadTime(t *testing.T) {
	s := newScenario(t)
	old := sound("old")
	old.Version, old.Length, old.Slots = "1.2", harness.SlotsOf("1.2"), map[string]harness.Slot{"clCreateSubDevices": harness.Null}
	s.AddDriver(old)
	s.addMeddler("signals")
	r := s.report("doctor")
	assert.True(t, r.OK)
	assert.Positive(t, r.Drivers[0].LoadTime)
	assert.Empty(t, r.Drivers[0].Signals)
	assert.Equal(t, []string{"SIGUSR1", "SIGSEGV"}, r.Drivers[1].Signals)
	gaps := r.Drivers[0].Platforms[0]
	assert.Contains(t, gaps.Translated, "clCreateCommandQueueWithProperties")
	assert.Contains(t, gaps.Unavailable, struct{ Function, Why string }{"clCreateSubDevices", "null"})
	assert.Contains(t, gaps.Unavailable, struct{ Function, Why string }{"clSVMAlloc", "past the table's end"})
	assert.Empty(t, r.Drivers[1].Platforms[0].Unavailable)

	assert.Regexp(t, `unavailable +clCreateSubDevices, \d+ newer`, s.clmux("doctor").Stdout)
	assert.Contains(t, s.clmux("doctor", "--verbose").Stdout, "clSVMAlloc")
	s.Env["CLMUX_TRANSLATE"] = "0"
	assert.Empty(t, s.report("doctor").Drivers[0].Platforms[0].Translated)
}

func TestDoctorOnSettings(t *testing.T) {
	s := withGoodDriver(t)
	file := s.Write(userFile, "# mine\nprobe = maybe\nselect = good, nvidai\ndevices = type:cpu\n")
	s.Env["OCL_ICD_DEFAULT_PLATFORM"] = "7"
	r := s.report("doctor")
	assert.Equal(t, []string{"error bad_setting", "warning unmatched_select", "error all_devices_hidden", "warning no_default_platform"}, r.faults())
	assert.Equal(t, file+":2", r.finding("bad_setting").Subject)
	assert.Contains(t, r.finding("unmatched_select").Message, "nvidai")
	assert.Equal(t, file+":4", r.finding("all_devices_hidden").Subject)
}

func TestDoctorWithNoDriverOrNoDevice(t *testing.T) {
	s := newScenario(t)
	assert.Contains(t, s.report("doctor").finding("no_driver").Message, s.Path(harness.SystemVendors))
	s.AddDriver(harness.Driver{Name: "rusticl", Devices: harness.NoDevices})
	r := s.report("doctor")
	assert.Equal(t, []string{"error no_device"}, r.faults())
	assert.Contains(t, r.finding("no_devices").Message, "RUSTICL_ENABLE")
}

func TestDoctorFindsAnUnregisteredDriver(t *testing.T) {
	s := withGoodDriver(t)
	library := harness.Native().Driver(t, s.Path("usr/lib/libnvidia-opencl.so.1"), sound("NVIDIA CUDA")).Path
	harness.Native().Driver(t, s.Path("opt/rocm-6.1/lib/libamdocl64.so"), faulty("AMD", harness.AtLoad, harness.Crash))
	r := s.report("doctor")
	assert.Equal(t, []string{"warning unregistered"}, r.faults())
	assert.Equal(t, library, r.finding("unregistered").Subject)
	assert.Contains(t, r.finding("unregistered").Message, "NVIDIA CUDA device")
	assert.True(t, slices.ContainsFunc(r.Findings, func(f finding) bool { return strings.Contains(f.Message, "would not work: crashed") }))
	s.assertCured(r.finding("unregistered"))
	assert.Contains(t, s.Platforms(), "NVIDIA CUDA")
}

func TestDoctorFindsADeviceListedTwice(t *testing.T) {
	card := func(name, extension string, param uint32, value string) harness.Device {
		device := idleDevice(name)
		device.Extensions, device.Info[param] = extension, []byte(strings.Repeat(value, 16))
		return device
	}
	pci := func(name, value string) harness.Device { return card(name, "cl_khr_pci_bus_info", 0x410F, value) }
	uuid := func(name, value string) harness.Device { return card(name, "cl_khr_device_uuid", 0x106A, value) }
	for name, c := range map[string]struct {
		first, second []harness.Device
		twice         bool
	}{
		"one address":          {[]harness.Device{pci("Radeon", "a")}, []harness.Device{pci("gfx1030", "a")}, true},
		"one UUID":             {[]harness.Device{uuid("Radeon", "a")}, []harness.Device{uuid("gfx1030", "a")}, true},
		"one name":             {[]harness.Device{idleDevice("x")}, []harness.Device{idleDevice("x")}, true},
		"two addresses":        {[]harness.Device{pci("x", "a")}, []harness.Device{pci("x", "b")}, false},
		"no real UUID":         {[]harness.Device{uuid("x", "\x00")}, []harness.Device{uuid("y", "\x00")}, false},
		"two alike, one owner": {[]harness.Device{idleDevice("x"), idleDevice("x")}, harness.NoDevices, false},
	} {
		t.Run(name, func(t *testing.T) {
			s := newScenario(t)
			s.AddDriver(harness.Driver{Name: "same", File: "first", Devices: c.first})
			s.AddDriver(harness.Driver{Name: "same", File: "second", Devices: c.second})
			r := s.report("doctor")
			if require.Equal(t, c.twice, !r.OK, "%+v", r.Findings); c.twice {
				s.assertCured(r.finding("duplicate_device"))
			}
		})
	}
}

func TestDoctorFindsDeviceNodesThatTheUserMayNotOpen(t *testing.T) {
	s := withGoodDriver(t)
	open, shut := s.Write("dev/dri/renderD128", ""), s.Write("dev/dri/renderD129", "")
	require.NoError(t, os.Chmod(open, 0o666))
	require.NoError(t, os.Chmod(shut, 0o060))
	remedy := "setfacl"
	if os.Geteuid() == 0 {
		require.NoError(t, os.Chown(shut, 0, 1))
		remedy = "sudo usermod -aG daemon nobody"
	}
	r := decode(t, s.asNobody("doctor", "--json"))
	assert.Equal(t, []string{"warning device_node"}, r.faults())
	assert.Equal(t, shut, r.finding("device_node").Subject)
	assert.NotContains(t, r.finding("device_node").Message, open)
	assert.Contains(t, r.finding("device_node").Command, remedy)
}

func TestDoctorFindsALoaderThatShadowsOurs(t *testing.T) {
	for _, name := range []string{"libOpenCL.so.1", "libOpenCL.so"} {
		t.Run(name, func(t *testing.T) {
			s := withGoodDriver(t)
			other := s.Copy(stubLoader(t), "cuda/"+name)
			s.Env["LD_LIBRARY_PATH"] = harness.BuildDir() + ":" + s.Path("cuda")
			assert.Empty(t, s.report("doctor").faults())

			s.Env["LD_LIBRARY_PATH"] = s.Path("cuda") + ":" + harness.BuildDir()
			r := s.report("doctor")
			assert.Equal(t, []string{"warning shadowed"}, r.faults())
			assert.Equal(t, other, r.finding("shadowed").Subject)

			s.Env["LD_LIBRARY_PATH"] = s.Path("cuda")
			assert.Equal(t, "note", s.report("doctor").finding("not_installed").Severity)
		})
	}
}
