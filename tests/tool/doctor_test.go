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
	s.AddDriver(healthy("good"))
	return s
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
			s.assertTriedAndFixed(f, "good device")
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
		"cannot_load":        func(s scenario) { s.AddDriver(harness.Driver{Name: "bad", Flags: []string{"-Wl,-z,nodlopen"}}) },
		"no_platforms":       func(s scenario) { s.AddDriver(harness.Driver{Name: "bad", ICD: harness.ICD2FirstTagOnly}) },
		"platform_rejected": func(s scenario) {
			driver := healthy("bad")
			driver.Siblings = []harness.Driver{{Name: "half", ICD: harness.ICD2FirstTagOnly}}
			s.AddDriver(driver)
		},
	} {
		t.Run(code, func(t *testing.T) {
			s := withGoodDriver(t)
			arrange(s)
			r := s.report("doctor")
			require.Len(t, r.faults(), 1)
			s.assertTriedAndFixed(r.finding(code), "good device")
		})
	}
}

func TestDoctorOnAFileThatTheUserMayNotRead(t *testing.T) {
	s := withGoodDriver(t)
	s.AddDriver(healthy("secret"))
	require.NoError(t, os.Chmod(s.Path(harness.SystemVendors, "secret.icd"), 0))
	assert.Len(t, s.apply(decode(t, s.asNobody("doctor", "--json")).finding("unreadable")), 2)
	assert.Empty(t, decode(t, s.asNobody("doctor", "--json")).faults())
}

func TestADriverLeftOutOnPurposeIsNoFault(t *testing.T) {
	s := withGoodDriver(t)
	for _, name := range []string{"off", "masked", "unwanted"} {
		s.AddDriver(faulty(name, harness.AtLoad, harness.Crash))
	}
	s.Register("second", s.Path(harness.Libraries, "libgood.so"))
	s.Write(harness.UserVendors+"/masked.icd", "")
	s.Write(userFile, "disable = off\nselect = good, off, masked\n")
	r := s.report("doctor")
	assert.True(t, r.OK, "%+v", r.Findings)
	assert.True(t, s.report("list").OK)
	for _, code := range []string{"disabled", "not_selected", "masked", "empty", "duplicate"} {
		assert.Equal(t, "note", r.finding(code).Severity)
	}
}

func TestDoctorSaysHowToUndoAChoice(t *testing.T) {
	for name, c := range map[string]struct {
		choose func(s scenario)
		code   string
	}{
		"in a file":     {func(s scenario) { s.Write(userFile, "disable = off\n") }, "disabled"},
		"in a variable": {func(s scenario) { s.Env["CLMUX_DISABLE"] = "o*,gone" }, "disabled"},
		"not selected":  {func(s scenario) { s.Write(userFile, "select = good\n") }, "not_selected"},
		"masked":        {func(s scenario) { s.Write(harness.UserVendors+"/off.icd", "") }, "empty"},
	} {
		t.Run(name, func(t *testing.T) {
			s := withDrivers(t, "good", "off")
			c.choose(s)
			require.Equal(t, []string{"good device"}, s.devices())
			s.assertFixed(s.report("doctor").finding(c.code), "good device", "off device")
		})
	}
}

func TestDoctorDisablesThroughTheListThatIsInForce(t *testing.T) {
	for name, arrange := range map[string]func(s scenario){
		"a variable": func(s scenario) { s.Env["CLMUX_DISABLE"] = "gone" },
		"a section":  func(s scenario) { s.Write(userFile, "[app]\ndisable = gone\n") },
		"a bare name": func(s scenario) {
			s.Env["OCL_ICD_FILENAMES"], s.Env["OCL_ICD_VENDORS"] = "libbad.so:libgood.so", s.Mkdir("none")
		},
	} {
		t.Run(name, func(t *testing.T) {
			s := withGoodDriver(t)
			s.AddDriver(faulty("bad", harness.AtLoad, harness.Crash))
			arrange(s)
			program := s.Copy(listProgram(t), "bin/app")
			assert.Equal(t, []string{"good device"}, s.applyFor(s.report("doctor", "--program", program).finding("crashed"), program))
		})
	}
}

func TestDoctorNamesTheSignalAndTheStage(t *testing.T) {
	s := withGoodDriver(t)
	s.AddDriver(faulty("a", harness.AtPlatforms, harness.Exit))
	s.AddDriver(faulty("b", harness.AtDevices, harness.Hang))
	s.addFaultWrapper("wild")
	r := s.report("doctor", "--timeout", hangLimit)
	assert.Equal(t, []string{"error exited", "error timed_out", "error crashed"}, r.faults())
	assert.Contains(t, r.finding("exited").Message, "status 2 while listing platforms")
	assert.Contains(t, r.finding("timed_out").Message, "no answer in 3s while listing devices")
	assert.Contains(t, r.finding("crashed").Message, "SIGSEGV while loading")
	assert.Equal(t, []string{"last \x1b[2Jwords"}, r.finding("crashed").Output)

	assert.Contains(t, r.finding("crashed").Message, "unless CLMUX_PROBE=1 is set")
	s.Env["CLMUX_PROBE"], s.Env["CLMUX_PROBE_TIMEOUT"] = "1", hangLimit
	assert.Equal(t, []string{"good device"}, s.devices())
	delete(s.Env, "CLMUX_PROBE")

	assert.Contains(t, r.finding("timed_out").Tried, "left out a and wild too")
	assert.Empty(t, s.apply(r.finding("exited")), "another still crashes")
	assert.Empty(t, s.apply(r.finding("timed_out")))
	s.assertTriedAndFixed(r.finding("crashed"), "good device")
}

func TestDoctorFindsACrashAtExit(t *testing.T) {
	s := withGoodDriver(t)
	s.addFaultWrapper("badexit")
	r := s.report("doctor")
	assert.Equal(t, []string{"error crashed"}, r.faults())
	assert.Contains(t, r.finding("crashed").Message, "SIGABRT as the program ends")
	s.assertTriedAndFixed(r.finding("crashed"), "good device")
}

func TestDoctorFindsThePairThatCrashesTogether(t *testing.T) {
	s := withGoodDriver(t)
	s.AddDriver(healthy("bystander"))
	s.addFaultWrapper("clash1")
	s.addFaultWrapper("clash2")
	r := s.report("doctor")
	assert.Equal(t, []string{"error conflict"}, r.faults())
	assert.Equal(t, "clash2", r.finding("conflict").Subject)
	assert.Contains(t, r.finding("conflict").Message, "with clash1. Crashed: SIGABRT while loading")
	s.assertTriedAndFixed(r.finding("conflict"), "bystander device", "inner-clash1 device", "good device")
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
	assert.Empty(t, s.devices())
	assert.Equal(t, []string{"good device"}, s.apply(r.finding("crashed")))
	s.apply(r.finding("not_a_layer"))
	s.assertTriedAndFixed(r.finding("failed_to_start"), "good device")
}

func TestDoctorReportsCallsSignalsAndLoadTime(t *testing.T) {
	s := newScenario(t)
	old := healthy("old")
	old.Version, old.Length, old.Slots = "1.2", harness.SlotsOf("1.2"), map[string]harness.Slot{"clLinkProgram": harness.Null}
	s.AddDriver(old)
	s.addFaultWrapper("signals")
	r := s.report("doctor")
	assert.True(t, r.OK)
	assert.Positive(t, r.Drivers[0].LoadTime)
	assert.Empty(t, r.Drivers[0].Signals)
	assert.Equal(t, []string{"SIGUSR1", "SIGSEGV"}, r.Drivers[1].Signals)
	gaps := r.Drivers[0].Platforms[0]
	assert.Contains(t, gaps.Translated, "clCreateCommandQueueWithProperties")
	assert.Contains(t, gaps.Unavailable, struct{ Function, Why string }{"clLinkProgram", "null"})
	assert.Contains(t, gaps.Unavailable, struct{ Function, Why string }{"clSVMAlloc", "past the table's end"})
	assert.Empty(t, r.Drivers[1].Platforms[0].Unavailable)

	assert.Regexp(t, `unavailable +clLinkProgram, \d+ newer`, s.clmux("doctor").Stdout)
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

	require.Empty(t, s.devices())
	assert.Equal(t, []string{"good device"}, s.apply(r.finding("all_devices_hidden")))
	require.Empty(t, s.List().Lines("default "))
	s.apply(r.finding("no_default_platform"))
	assert.Equal(t, []string{"good"}, s.List().Lines("default "))
}

func TestDoctorOnAVariableThatReplacesTheUsualPlaces(t *testing.T) {
	for _, variable := range []string{"OCL_ICD_VENDORS", "OPENCL_VENDOR_PATH"} {
		t.Run(variable, func(t *testing.T) {
			s := withGoodDriver(t)
			s.Env[variable] = s.Path(harness.SystemVendors)
			assert.Equal(t, "note", s.report("doctor").finding("vendors_replaced").Severity)
			s.Env[variable] = s.Mkdir("empty")
			s.assertTriedAndFixed(s.report("doctor").finding("vendors_replaced"), "good device")
		})
	}
}

func TestDoctorWithNoDriverOrNoDevice(t *testing.T) {
	s := newScenario(t)
	assert.Contains(t, s.report("doctor").finding("no_driver").Message, s.Path(harness.SystemVendors))
	s.AddDriver(harness.Driver{Name: "rusticl", Devices: harness.NoDevices})
	r := s.report("doctor")
	assert.Equal(t, []string{"error no_device"}, r.faults())
	assert.Contains(t, r.finding("no_devices").Message, "RUSTICL_ENABLE")
}

func TestDoctorFindsADeviceListedTwice(t *testing.T) {
	card := func(name, extension string, param uint32, value string) harness.Device {
		device := deviceWithoutCompiler(name)
		device.Extensions, device.Info[param] = extension, []byte(strings.Repeat(value, 16))
		return device
	}
	pci := func(name, value string) harness.Device { return card(name, "cl_khr_pci_bus_info", 0x410F, value) }
	uuid := func(name, value string) harness.Device { return card(name, "cl_khr_device_uuid", 0x106A, value) }
	nvidia := func(bus, slot uint32) []harness.Device {
		device := deviceWithoutCompiler("GeForce")
		device.Extensions, device.Info[0x4008], device.Info[0x4009], device.Info[0x400A] = "cl_nv_device_attribute_query", harness.Uint(bus), harness.Uint(slot), harness.Uint(0)
		return []harness.Device{device}
	}
	amd := func(kind uint32, bus, slot byte) []harness.Device {
		device := deviceWithoutCompiler("gfx1030")
		device.Extensions, device.Info[0x4037] = "cl_amd_device_attribute_query", slices.Concat(harness.Uint(kind), make([]byte, 17), []byte{bus, slot, 0})
		return []harness.Device{device}
	}
	standard := []harness.Device{pci("Mesa", "")}
	standard[0].Info[0x410F] = slices.Concat(harness.Uint(0), harness.Uint(0xC1), harness.Uint(2), harness.Uint(0))
	for name, c := range map[string]struct {
		first, second []harness.Device
		twice         bool
	}{
		"one address":          {[]harness.Device{pci("Radeon", "a")}, []harness.Device{pci("gfx1030", "a")}, true},
		"one UUID":             {[]harness.Device{uuid("Radeon", "a")}, []harness.Device{uuid("gfx1030", "a")}, true},
		"one name":             {[]harness.Device{deviceWithoutCompiler("x")}, []harness.Device{deviceWithoutCompiler("x")}, true},
		"NVIDIA's address":     {standard, nvidia(0xC1, 2<<3), true},
		"AMD's address":        {standard, amd(1, 0xC1, 2), true},
		"two NVIDIA cards":     {nvidia(1, 0), nvidia(2, 0), false},
		"two AMD cards":        {amd(1, 3, 0), amd(1, 4, 0), false},
		"not a PCI topology":   {standard, amd(0, 0xC1, 2), false},
		"two addresses":        {[]harness.Device{pci("x", "a")}, []harness.Device{pci("x", "b")}, false},
		"no real UUID":         {[]harness.Device{uuid("x", "\x00")}, []harness.Device{uuid("y", "\x00")}, false},
		"two alike, one owner": {[]harness.Device{deviceWithoutCompiler("x"), deviceWithoutCompiler("x")}, harness.NoDevices, false},
	} {
		t.Run(name, func(t *testing.T) {
			s := newScenario(t)
			s.AddDriver(harness.Driver{Name: "same", File: "first", Devices: c.first})
			s.AddDriver(harness.Driver{Name: "same", File: "second", Devices: c.second})
			r := s.report("doctor")
			if require.Equal(t, c.twice, !r.OK, "%+v", r.Findings); c.twice {
				s.assertTriedAndFixed(r.finding("duplicate_device"), c.first[0].Name)
			}
		})
	}
}
