//go:build linux

package tool_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"clmux/tests/harness"
)

const (
	nvidiaVendor, amdVendor = "0x10de", "0x1002"
	nvidiaLibrary           = harness.Libraries + "/libnvidia-opencl.so.1"
	amdLibrary              = harness.Libraries + "/libamdocl64.so"
)

// absent is a driver whose hardware is absent, so that it has no platform.
var absent = harness.Driver{NoPlatforms: true}

func (s scenario) driverAt(name string, driver harness.Driver) string {
	return harness.Native().Driver(s.t, s.Path(name), driver).Path
}

// conditionalDriver writes a driver that acts as yes if a C expression is true when it loads, and otherwise as no.
// testdata/conditional.c has the functions that the expression may call.
func (s scenario) conditionalDriver(name, condition string, yes, no harness.Driver, flags ...string) string {
	s.driverAt(name+".yes", yes)
	s.driverAt(name+".no", no)
	return s.Copy(harness.Native().Shared(s.t, append([]string{"testdata/conditional.c", "-DCONDITION=" + condition}, flags...)...), name)
}

// dependency returns the flags that link an empty library of a name, and that library.
func dependency(t *testing.T, name string, flags ...string) (link []string, library string) {
	library = harness.Native().Shared(t, append([]string{harness.FakeSource("broken.c"), "-Wl,-soname," + name}, flags...)...)
	return []string{"-Wl,--no-as-needed", library}, library
}

// plugIn gives the machine a GPU, as sysfs shows one.
func (s scenario) plugIn(vendor, kernelDriver string) {
	const card = "sys/bus/pci/devices/0000:01:00.0"
	s.Write(card+"/class", "0x030000\n")
	s.Write(card+"/vendor", vendor+"\n")
	s.link("../../drivers/"+kernelDriver, card+"/driver")
	s.link(s.Path(card), "sys/class/drm/renderD128/device")
}

func TestDoctorFindsALibraryOffTheSearchPath(t *testing.T) {
	for name, c := range map[string]struct{ named, installed string }{
		"in a vendor's folder":    {"libamdocl64.so", "opt/rocm-3.5.0/opencl/lib/libamdocl64.so"},
		"moved by an update":      {"ROOT/opt/rocm-5.7.0/lib/libamdocl64.so", "opt/rocm-6.1.0/lib/libamdocl64.so"},
		"renamed by an update":    {"ROOT/vendor/libx.so.1.2", "vendor/libx.so.2"},
		"near its entry":          {"libx.so", "etc/OpenCL/lib64/libx.so"},
		"mounted in a container":  {"libnvidia-opencl.so.1", "usr/local/nvidia/lib64/libnvidia-opencl.so.1"},
		"in a folder hard to say": {"ROOT/it's $here/libx.so.1", "it's $here/libx.so.2"},
	} {
		for _, variable := range []string{"", "OCL_ICD_FILENAMES"} {
			if variable != "" && name == "near its entry" {
				continue
			}
			t.Run(name+" "+variable, func(t *testing.T) {
				s := newScenario(t)
				library, named := s.driverAt(c.installed, healthy("gpu")), strings.Replace(c.named, "ROOT", s.Root, 1)
				if variable == "" {
					s.Register("gpu", named)
				} else {
					s.Env[variable] = named
				}
				require.Empty(t, s.devices())
				r := s.report("doctor")
				assert.Equal(t, []string{"error missing_library", "error no_device"}, r.faults())
				f := r.finding("missing_library")
				assert.Contains(t, f.Message, library)
				assert.NotContains(t, f.Fix+r.finding("no_device").Fix, "nstall")
				s.assertTriedAndFixed(f, "gpu device")
			})
		}
	}
}

func TestDoctorPrefersTheReleaseThatWorks(t *testing.T) {
	s := newScenario(t)
	s.driverAt("opt/rocm-10.0/lib/libamdocl64.so", absent)
	s.driverAt("opt/rocm-9.1/lib/libamdocl64.so", healthy("newer"))
	s.driverAt("opt/rocm-9.0/lib/libamdocl64.so", healthy("older"))
	s.Register("amdocl64", "libamdocl64.so")
	s.assertTriedAndFixed(s.report("doctor").finding("missing_library"), "newer device")
}

func TestDoctorFindsDependenciesOffTheSearchPath(t *testing.T) {
	for name, folders := range map[string][2]string{
		"beside the driver":    {"sdk/lib", "sdk/lib"},
		"beside the entry":     {harness.SystemVendors, harness.SystemVendors},
		"in a sister folder":   {"sdk/lib64", "sdk/lib64"},
		"in two usual folders": {"opt/intel/oneapi/tbb/2021.9/lib", "opt/intel/oneapi/redist/lib"},
	} {
		t.Run(name, func(t *testing.T) {
			s, driver := newScenario(t), healthy("cpu")
			needsSecond, second := dependency(t, "libsecond.so.1")
			needsFirst, first := dependency(t, "libfirst.so.1", needsSecond...)
			s.Copy(first, folders[0]+"/libfirst.so.1")
			s.Copy(second, folders[1]+"/libsecond.so.1")
			driver.Flags = needsFirst
			s.Register("intel", s.driverAt("sdk/lib/libintelocl.so", driver))
			require.Empty(t, s.devices())
			f := s.report("doctor").finding("missing_dependency")
			assert.Contains(t, f.Message, "libfirst.so.1 is in "+s.Path(folders[0]))
			s.assertTriedAndFixed(f, "cpu device")
		})
	}
}

func TestDoctorNamesTheDependencyThatIsReallyAbsent(t *testing.T) {
	s, driver := newScenario(t), healthy("gpu")
	needsSecond, _ := dependency(t, "libsecond.so.1")
	needsFirst, first := dependency(t, "libfirst.so.1", needsSecond...)
	s.Copy(first, "sdk/libfirst.so.1")
	driver.Flags = needsFirst
	s.Register("gpu", s.driverAt("sdk/libgpu.so", driver))
	f := s.report("doctor").finding("missing_dependency")
	assert.Equal(t, finding{Severity: "error", Code: f.Code, Subject: "gpu", Message: f.Message, Fix: "Install or update the package that provides libsecond.so.1."}, f)
}

func TestDoctorKeepsTheEntryOfAnotherArchitecture(t *testing.T) {
	s := newScenario(t)
	s.driverAt("sdk/lib64/libgpu.so", healthy("gpu"))
	foreign := s.foreignLoader("sdk/lib32/libgpu.so")
	s.Register("gpu", foreign)
	s.assertTriedAndFixed(s.report("doctor").finding("wrong_architecture"), "gpu device")
	assert.Equal(t, foreign+"\n", s.read(harness.SystemVendors+"/gpu.icd"))
}

// needing returns a driver that needs a library in the folder sdk.
func (s scenario) needing(driver harness.Driver) harness.Driver {
	flags, library := dependency(s.t, "libneeded.so.1")
	s.Copy(library, "sdk/libneeded.so.1")
	driver.Flags = flags
	return driver
}

func TestDoctorOffersNoFixThatCostsAWorkingDriver(t *testing.T) {
	for says, arrange := range map[string]func(s scenario){
		"a kernel would fail": func(s scenario) { s.driverAt("sdk/libgpu.so", s.needing(harness.Driver{Name: "gpu"})) },
		"a program would fail": func(s scenario) {
			s.Env["OCL_ICD_FILENAMES"] = s.addFaultWrapper("clash1")
			s.conditionalDriver("sdk/libgpu.so", `getenv("FIRST_WRAPPER")`, faulty("gpu", harness.AtLoad, harness.Crash), healthy("gpu"), s.needing(absent).Flags...)
		},
		"other would lose its devices": func(s scenario) {
			s.driverAt("sdk/libgpu.so", s.needing(healthy("gpu")))
			s.Register("other", s.conditionalDriver("lib/libother.so", `dlopen("libneeded.so.1", RTLD_NOW)`, absent, healthy("other")))
		},
	} {
		t.Run(says, func(t *testing.T) {
			s := withGoodDriver(t)
			arrange(s)
			s.Register("gpu", s.Path("sdk/libgpu.so"))
			before, f := s.devices(), s.report("doctor").finding("missing_dependency")
			assert.Contains(t, f.Message, says)
			s.assertTriedAndFixed(f, before...)
		})
	}
}

func TestAFixIsNotCalledTriedIfAProgramWouldStillFail(t *testing.T) {
	s := newScenario(t)
	s.Register("gpu", s.driverAt("sdk/libgpu.so", s.needing(harness.Driver{Name: "gpu", At: map[string]harness.Action{"clCreateContext": harness.Abort}})))
	f := s.report("doctor").finding("missing_dependency")
	assert.Contains(t, f.Message, "would fail: crashed")
	assert.Empty(t, f.Tried)

	// If trials were killed before they exit, any change would seem to fix a crash at exit.
	s.Register("gpu", s.addFaultWrapperOver("badexit", s.Driver(healthy("AMD")).Path))
	require.NoError(t, os.Remove(s.Path(harness.SystemVendors, "badexit.icd")))
	r := s.report("doctor", "--program", s.Copy(listProgram(t, asRPath+"$ORIGIN"), "app/app"))
	assert.Equal(t, []string{"error crashed"}, r.faults())
	assert.Empty(t, r.finding("crashed").Tried)
}

func TestAnAddedFolderDoesNotChangeTheLoader(t *testing.T) {
	s := newScenario(t)
	s.Register("gpu", s.driverAt("sdk/libgpu.so", s.needing(healthy("gpu"))))
	s.Copy(stubLoader(t), "sdk/libOpenCL.so.1")
	s.link(harness.LibraryPath(t), "usr/lib/libOpenCL.so.1")
	delete(s.Env, "LD_LIBRARY_PATH")
	s.assertTriedAndFixed(s.report("doctor").finding("missing_dependency"), "gpu device")
}

func TestDoctorNeverOffersToDisableTheOnlyDriverThatProgramsSee(t *testing.T) {
	s := newScenario(t)
	s.AddDriver(cpuDriver("cpu"))
	s.AddDriver(faulty("gpu", harness.AtLoad, harness.Sleep))
	s.Env["CLMUX_DEVICES"] = "type:gpu"
	assert.Empty(t, s.report("doctor").findingOf("gpu", "slow_start").Command)

	// Of two drivers for one GPU, only the broken one is to go.
	s.addFaultWrapperOver("badexit", s.Driver(harness.Driver{Name: "gpu", File: "second", Devices: healthy("gpu").Devices}).Path)
	assert.Equal(t, []string{"error crashed"}, s.report("doctor").faults())
}

func TestDoctorNeverOffersToDisableTheOnlyDriver(t *testing.T) {
	for code, driver := range map[string]harness.Driver{
		"crashed":             faulty("only", harness.AtDevices, harness.Crash),
		"no_platforms":        {Name: "only", NoPlatforms: true},
		"no_devices":          {Name: "only", Devices: harness.NoDevices},
		"kernel_wrong_result": {Name: "only"},
		"slow_start":          faulty("only", harness.AtLoad, harness.Sleep),
		"cannot_load":         {Name: "only", Flags: []string{"-Wl,-z,nodlopen"}},
	} {
		t.Run(code, func(t *testing.T) {
			s := newScenario(t)
			s.AddDriver(driver)
			r := s.report("doctor")
			r.finding(code)
			for _, f := range r.Findings {
				assert.NotContains(t, f.Fix+f.Command, "disable", f.Code)
			}
		})
	}
}

func TestDoctorFindsTheVariableThatHidesADevice(t *testing.T) {
	for name, c := range map[string]struct {
		library, condition string
		variables          map[string]string
	}{
		"an empty list": {nvidiaLibrary, `!getenv("CUDA_VISIBLE_DEVICES")`, map[string]string{"CUDA_VISIBLE_DEVICES": ""}},
		"two at once": {
			amdLibrary, `!getenv("ROCR_VISIBLE_DEVICES") && !getenv("GPU_DEVICE_ORDINAL")`, map[string]string{"ROCR_VISIBLE_DEVICES": "7", "GPU_DEVICE_ORDINAL": "7"},
		},
		"one that is not set": {amdLibrary, `is("ROC_ENABLE_PRE_VEGA", "1")`, nil},
	} {
		t.Run(name, func(t *testing.T) {
			s := newScenario(t)
			s.Register("gpu", s.conditionalDriver(c.library, c.condition, healthy("gpu"), absent))
			for variable, value := range c.variables {
				s.Env[variable] = value
			}
			require.Empty(t, s.devices())
			f := s.report("doctor").finding("no_platforms")
			for variable := range c.variables {
				assert.Contains(t, f.Message, variable)
			}
			s.assertTriedAndFixed(f, "gpu device")
		})
	}
}

func TestDoctorFollowsEachFaultToTheNext(t *testing.T) {
	s := newScenario(t)
	const library = "opt/rocm/lib/libamdocl64.so"
	// The driver has no platform while the first variable is set, and no device until the second is.
	needs, needed := dependency(t, "libneeded.so.1")
	s.Copy(needed, "opt/rocm/lib/libneeded.so.1")
	s.conditionalDriver(library, `!getenv("ROCR_VISIBLE_DEVICES")`, absent, absent, append(needs, "-DIMPORTS=absent_symbol", "-Wl,-z,lazy")...)
	s.conditionalDriver(library+".yes", `is("ROC_ENABLE_PRE_VEGA", "1")`, healthy("gpu"), harness.Driver{Name: "gpu", Devices: harness.NoDevices})
	s.Register("amdocl64", "libamdocl64.so")
	s.Env["ROCR_VISIBLE_DEVICES"] = "7"
	require.Empty(t, s.devices())

	f := s.report("doctor").finding("missing_library")
	assert.Regexp(t, "installed at .* libneeded.so.1 is in .* does not call absent_symbol .* ROCR_VISIBLE_DEVICES=7 hides .* only when ROC_ENABLE_PRE_VEGA", f.Message)
	s.assertTriedAndFixed(f, "gpu device")
}

func TestDoctorUnsetsOnlyTheVariablesThatAreAtFault(t *testing.T) {
	const visible, ordinal, override = "ROCR_VISIBLE_DEVICES", "GPU_DEVICE_ORDINAL", "HSA_OVERRIDE_GFX_VERSION"
	for name, c := range map[string]struct {
		version string
		wrong   []string
	}{
		"one selection":          {"10.3.0", []string{visible}},
		"the other selection":    {"10.3.0", []string{ordinal}},
		"both selections":        {"10.3.0", []string{visible, ordinal}},
		"a well-formed override": {"10.3.0", []string{override}},
		"a malformed override":   {"gfx1030", []string{override}},
		"all three":              {"10.3.0", []string{visible, ordinal, override}},
	} {
		t.Run(name, func(t *testing.T) {
			s := newScenario(t)
			s.Register("gpu", s.conditionalDriver(amdLibrary, `!getenv("`+strings.Join(c.wrong, `") && !getenv("`)+`")`, healthy("gpu"), absent))
			s.Env[visible], s.Env[ordinal], s.Env[override] = "0", "0", c.version
			f := s.report("doctor").finding("no_platforms")
			assert.Equal(t, "unset "+strings.Join(c.wrong, " && unset "), f.Command)
			s.assertTriedAndFixed(f, "gpu device")
		})
	}
}

func TestDoctorRaisesTwoLimitsThatADriverNeeds(t *testing.T) {
	s, program := newScenario(t), listProgram(t)
	const low = "ulimit -S -n 64 && ulimit -S -v 8388608 && "
	s.Register("gpu", s.conditionalDriver("lib/libgpu.so", "reserves(16) && fcntl(2, F_DUPFD, 100) >= 0", healthy("gpu"), absent))
	f := decode(t, s.Exec("sh", "-c", low+`exec "$0" doctor --json`, toolPath())).finding("limit")
	assert.Regexp(t, "ulimit -v.*ulimit -n", f.Message)
	f.Command = low + f.Command + " && " + program
	assert.Equal(t, []string{"gpu device"}, s.applyFor(f, program))
}

func TestDoctorSwitchesOnTheGPUThatTheMachineHas(t *testing.T) {
	s := newScenario(t)
	s.plugIn(amdVendor, "amdgpu")
	s.AddDriver(cpuDriver("cpu"))
	s.Register("rusticl", s.conditionalDriver("lib/libRusticlOpenCL.so.1", `is("RUSTICL_ENABLE", "radeonsi")`, healthy("rusticl"), harness.Driver{Name: "rusticl", Devices: harness.NoDevices}))
	s.Env["RUSTICL_ENABLE"] = "amdgpu"
	r := s.report("doctor")
	assert.Equal(t, []string{"warning no_devices", "warning bad_variable"}, r.faults())
	assert.Contains(t, r.finding("bad_variable").Message, "radeonsi")
	s.assertTriedAndFixed(r.finding("no_devices"), "rusticl device", "cpu device")
}

func TestDoctorKnowsTheVariablesOfRealDrivers(t *testing.T) {
	for _, c := range []struct {
		driver          harness.RealDriver
		variable, value string
	}{
		{harness.Rusticl, "RUSTICL_ENABLE", "1"}, {harness.Clover, "LP_CL", ""}, {harness.PoCL, "POCL_DEVICES", "gpu"},
	} {
		t.Run(c.variable, func(t *testing.T) {
			s := newScenario(t)
			s.AddReal(c.driver)
			if s.Env[c.variable] = c.value; c.value == "" {
				delete(s.Env, c.variable)
			}
			require.Empty(t, s.devices())
			f := s.report("doctor", "--timeout", "1m").finding("no_devices")
			assert.Contains(t, f.Command, c.variable)
			devices := s.apply(f)
			require.Len(t, devices, 1)
			assert.Contains(t, f.Tried, devices[0])
		})
	}
}

func TestAHealthyMachineExitsWithZero(t *testing.T) {
	for name, c := range map[string]struct {
		arrange    func(s scenario)
		code, says string
	}{
		"the same driver for 32 bits": {func(s scenario) {
			s.Register("amdocl64", s.driverAt(amdLibrary, healthy("AMD")))
			s.Register("amdocl32", s.foreignLoader("lib32/libamdocl32.so"))
		}, "wrong_architecture", "amdocl64 serves this one"},
		"the 32-bit driver off the search path": {func(s scenario) {
			s.Register("amdocl64", filepath.Base(s.driverAt(amdLibrary, healthy("AMD"))))
			s.Register("amdocl32", "libamdocl32.so")
		}, "missing_library", "amdocl64 serves this one"},
		"the 32-bit driver under the same name": {func(s scenario) {
			s.Register("gpu-x86_64", s.driverAt("usr/lib/x86_64-linux-gnu/libgpu.so", healthy("gpu")))
			s.Register("gpu-i386", s.foreignLoader("usr/lib/i386-linux-gnu/libgpu.so"))
		}, "wrong_architecture", "gpu-x86_64 serves this one"},
		"a driver without its hardware": {func(s scenario) { s.Register("fpga", s.driverAt("lib/libfpga.so", absent)) }, "no_platforms", "hardware is absent"},
		"an image made for another vendor's GPU": {func(s scenario) {
			s.plugIn(amdVendor, "amdgpu")
			s.Register("nvidia", "libnvidia-opencl.so.1")
		}, "missing_library", "no GPU of that vendor"},
		"NVIDIA on WSL": {func(s scenario) {
			s.Write("dev/dxg", "")
			s.Register("nvidia", s.driverAt(nvidiaLibrary, absent))
		}, "no_platforms", "WSL"},
	} {
		t.Run(name, func(t *testing.T) {
			s := withGoodDriver(t)
			c.arrange(s)
			r := s.report("doctor")
			assert.Empty(t, r.faults())
			assert.Contains(t, r.finding(c.code).Message, c.says)
			assert.True(t, s.report("list").OK)
		})
	}
}

func TestADriverWithoutAPlatformIsAFaultIfItsHardwareIsThere(t *testing.T) {
	s := withGoodDriver(t)
	s.plugIn(nvidiaVendor, "nvidia")
	s.Register("nvidia", s.conditionalDriver(nvidiaLibrary, `opens("/dev/nvidia-uvm")`, healthy("NVIDIA"), absent))
	s.Write("dev/nvidiactl", "")
	s.Write("dev/nvidia0", "")
	r := s.report("doctor")
	assert.Equal(t, []string{"warning no_platforms", "warning missing_device_node"}, r.faults())
	assert.Equal(t, "It needs /dev/nvidia-uvm, and there is no such file.", r.finding("missing_device_node").Message)
	assert.Empty(t, r.finding("no_platforms").Command)
	assert.False(t, s.report("list").OK)

	s.Write("dev/nvidia-uvm", "")
	assert.Contains(t, s.devices(), "NVIDIA device")
	assert.Empty(t, s.report("doctor").faults())
}

func TestAForbiddenDeviceNodeIsAFaultOnlyWithoutAGPU(t *testing.T) {
	s := newScenario(t)
	s.AddDriver(cpuDriver("cpu"))
	forbidden := s.Write("dev/dri/renderD129", "")
	require.NoError(t, os.Chmod(forbidden, 0o060))
	command := "setfacl"
	if os.Geteuid() == 0 {
		require.NoError(t, os.Chown(forbidden, 0, 1))
		command = "sudo usermod -aG daemon nobody"
	}
	r := decode(t, s.asNobody("doctor", "--json"))
	assert.Equal(t, []string{"warning device_node"}, r.faults())
	assert.Contains(t, r.finding("device_node").Command, command)

	s.AddDriver(healthy("gpu"))
	assert.Equal(t, "note", decode(t, s.asNobody("doctor", "--json")).finding("device_node").Severity)
}

func TestDoctorGivesAccessToADeviceNode(t *testing.T) {
	const daemon = 1
	if os.Geteuid() != 0 {
		t.Skip("only root can give a file to another user")
	}
	for tool, group := range map[string]int{"usermod": daemon, "setfacl": 0} {
		t.Run(tool, func(t *testing.T) {
			s, program := newScenario(t), harness.NeedTool(t, tool)
			s.Register("amd", s.conditionalDriver(amdLibrary, `opens("/dev/kfd")`, healthy("AMD"), absent))
			open, forbidden := s.Write("dev/dri/renderD128", ""), s.Write("dev/kfd", "")
			require.NoError(t, os.Chmod(open, 0o666))
			require.NoError(t, os.Chmod(forbidden, 0o660))
			require.NoError(t, os.Chown(forbidden, 0, group))
			f := decode(t, s.asNobody("doctor", "--json")).finding("device_node")
			assert.Equal(t, []string{"warning", forbidden}, []string{f.Severity, f.Subject})
			assert.NotContains(t, f.Message, open)
			require.Contains(t, f.Command, "sudo "+tool)

			// The scenario has accounts of its own, and logging in takes the groups from those.
			s.Write("etc/passwd", "nobody:x:65534:65534::/:/bin/sh\n")
			s.Write("etc/group", "daemon:x:1:\nnogroup:x:65534:\n")
			s.Env["CLMUX_TEST_LIBRARY"], s.Env["LD_LIBRARY_PATH"] = s.Copy(harness.LibraryPath(t), "bin/libOpenCL.so.1"), s.Path("bin")
			list := s.Copy(listProgram(t), "bin/list")
			logIn := func() []string {
				groups := map[bool]string{true: "--groups=1", false: "--clear-groups"}[strings.Contains(s.read("etc/group"), "daemon:x:1:nobody")]
				return s.Exec("setpriv", "--reuid=65534", "--regid=65534", groups, list, "devices").OK().Lines("device ")
			}
			require.Empty(t, logIn())
			applied.Store(f.Code, true)
			s.paste(strings.Replace(f.Command, "usermod", program+" --prefix "+s.Root, 1)).OK()
			assert.Equal(t, []string{"AMD device"}, logIn())
		})
	}
}
