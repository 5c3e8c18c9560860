//go:build linux

package tool_test

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"clmux/internal/peimage/petest"
	"clmux/tests/harness"
	"clmux/tests/wine"
)

// wineLimit allows for how slowly Wine starts processes.
const wineLimit = "1m"

func wineReport(t *testing.T, s *wine.Scenario, args ...string) report {
	result := s.Run(s.Arch.Built(t, "clmux.exe"), append(args, "--json")...)
	result.Stderr = "" // Wine itself may complain when a child is killed.
	return decode(t, result)
}

func TestToolOnWindows(t *testing.T) {
	wine.Each(t, func(t *testing.T, s *wine.Scenario) {
		s.AddDriver(faulty("a", harness.AtPlatforms, harness.Crash))
		s.AddDriver(faulty("b", harness.AtDevices, harness.Exit))
		s.AddDriver(healthy("good"))
		s.AddDriver(harness.Driver{Name: "idle", Devices: []harness.Device{{Extensions: "cl_khr_fp64"}}})
		s.AddLayer(harness.Layer{Name: "spy", Quiet: true}, 1)
		s.Register(`C:\absent.dll`)

		listing := wineReport(t, s, "list", "--timeout", wineLimit)
		assert.Equal(t, []string{"good", "idle"}, listing.platformNames())
		assert.Len(t, listing.Layers, 1)

		r := wineReport(t, s, "doctor", "--timeout", wineLimit)
		assert.Subset(t, r.faults(), []string{"error missing_library", "error crashed", "error exited", "error kernel_wrong_result"})
		assert.Contains(t, r.finding("crashed").Message, "EXCEPTION_ACCESS_VIOLATION while listing platforms")
		assert.Contains(t, r.finding("exited").Message, "status 2 while listing devices")

		// The tool now lies beside the DLL.
		s.Env["CLMUX_PROBE"], s.Env["CLMUX_PROBE_TIMEOUT"] = "1", wineLimit
		assert.Equal(t, []string{"good", "idle"}, s.Platforms())

		list := s.CC.Program(t, harness.FakeSource("list.c"))
		r = wineReport(t, s, "check", wine.Path(s.Copy(list, wine.Programs+"/list.exe")))
		require.Len(t, r.Uses, 1)
		assert.True(t, r.OK)
		assert.Equal(t, "clmux", r.Uses[0].Loader)
	})
}

// pasteInCmd runs a finding's command in cmd, and then a program. It returns the devices that the program gets.
func pasteInCmd(t *testing.T, s *wine.Scenario, f finding, program string) []string {
	require.NotEmpty(t, f.Command, "%+v", f)
	applied.Store(f.Code, true)
	script := s.Write("fix.bat", "@echo off\r\n"+f.Command+"\r\n"+wine.Path(program)+" devices\r\n")
	return s.Run(filepath.Join(s.SystemFolder(), "cmd.exe"), "/c", wine.Path(script)).OK().Lines("device ")
}

func TestFixesOnWindows(t *testing.T) {
	harness.Slow(t)
	wine.Each(t, func(t *testing.T, s *wine.Scenario) {
		program := s.Copy(s.CC.Program(t, harness.FakeSource("list.c")), wine.Programs+"/list.exe")
		needy := healthy("needy")
		helper := []string{s.Write("helper.c", "int older(void) { return 0; }\n#ifdef NEWER\nint newer(void) { return 0; }\n#endif\n")}
		needy.Flags = importing(t, s, "newer")
		s.Copy(s.CC.Shared(t, append(helper, "-DNEWER")...), wine.Drivers+"/lib/helper.dll")
		s.AddDriver(needy)
		s.AddDriver(healthy("good"))
		s.AddLayer(harness.Layer{Name: "crash", At: map[string]harness.Action{"clInitLayer": harness.Crash}}, 1)
		s.Register(wine.Path(s.Path("sdk/moved.dll")))
		s.CC.Driver(t, s.Path("sdk/lib/moved.dll"), healthy("moved"))
		s.Register(wine.Path(s.Path("z$x/odd.dll")))
		s.CC.Driver(t, s.Path("z$x/lib/odd.dll"), healthy("odd"))

		r := wineReport(t, s, "doctor", "--timeout", wineLimit)
		unquotable := r.findingOf("odd", "missing_library")
		assert.Contains(t, unquotable.Message, `z$x\lib\odd.dll`)
		assert.Empty(t, unquotable.Command)
		assert.Equal(t, []string{"good device"}, pasteInCmd(t, s, r.finding("crashed"), program))
		assert.Equal(t, []string{"good device", "moved device"}, pasteInCmd(t, s, r.finding("missing_library"), program))
		assert.Equal(t, []string{"good device", "needy device", "moved device"}, pasteInCmd(t, s, r.finding("missing_dependency"), program))

		// An older copy beside the program comes before the one on PATH.
		s.Env["WINEPATH"] = wine.Path(s.Path(wine.Drivers, "lib"))
		s.Copy(s.CC.Shared(t, helper...), "old/helper.dll")
		s.Copy(s.Arch.Built(t, "OpenCL.dll"), "old/OpenCL.dll")
		program = s.Copy(s.CC.Program(t, append(importing(t, s, "older"), harness.FakeSource("list.c"))...), "old/list.exe")
		require.NotContains(t, s.Run(program).Lines("platform "), "needy")
		assert.Contains(t, wineReport(t, s, "check", wine.Path(program)).finding("bundled_library").Message, `old\helper.dll, which lacks newer`)
		f := wineReport(t, s, "doctor", "--timeout", wineLimit, "--program", wine.Path(program)).finding("bundled_library")
		assert.Contains(t, pasteInCmd(t, s, f, program), "needy device")
	})
}

func TestAnEntryFileIsRepointedOnWindows(t *testing.T) {
	wine.Either(t, func(t *testing.T, s *wine.Scenario) {
		vendors := filepath.Join(s.MachineFolder(), "vendors")
		require.NoError(t, os.MkdirAll(vendors, 0o755))
		require.NoError(t, os.WriteFile(filepath.Join(vendors, "moved.icd"), []byte(wine.Path(s.Path("my sdk/moved.dll"))), 0o644))
		s.CC.Driver(t, s.Path("my sdk/lib/moved.dll"), healthy("moved"))
		program := s.Copy(s.CC.Program(t, harness.FakeSource("list.c")), wine.Programs+"/list.exe")
		f := wineReport(t, s, "doctor", "--timeout", wineLimit).finding("missing_library")
		assert.Equal(t, []string{"moved device"}, pasteInCmd(t, s, f, program))
	})
}

func TestOnlyAKnownLoaderBesideAProgramIsRenamed(t *testing.T) {
	harness.Slow(t)
	wine.Each(t, func(t *testing.T, s *wine.Scenario) {
		s.AddDriver(healthy("good"))
		hideWinesLoader(t, s)
		s.Env["WINEPATH"] = wine.Path(s.Path(wine.Programs))
		program := s.Copy(s.CC.Program(t, harness.FakeSource("list.c")), "game/list.exe")
		shadowedBy := func(text string) finding {
			s.Copy(s.CC.Shared(t, "testdata/stub_loader.c", s.Write("name.c", `const char name[] = "`+text+`";`)), "game/OpenCL.dll")
			return wineReport(t, s, "doctor", "--timeout", wineLimit, "--program", wine.Path(program)).finding("shadowed")
		}
		assert.Empty(t, shadowedBy("something else").Command)
		assert.Equal(t, []string{"good device"}, pasteInCmd(t, s, shadowedBy("Khronos OpenCL ICD Loader"), program))
	})
}

func TestNoAdviceMovesTheSystemsLoader(t *testing.T) {
	harness.Slow(t)
	wine.Each(t, func(t *testing.T, s *wine.Scenario) {
		s.AddDriver(healthy("good"))
		hideWinesLoader(t, s)
		inSystem := func(source, name string) string {
			content, err := os.ReadFile(source)
			require.NoError(t, err)
			path := filepath.Join(s.SystemFolder(), name)
			require.NoError(t, os.WriteFile(path, content, 0o755))
			t.Cleanup(func() { require.NoError(t, os.Remove(path)) })
			return `C:\windows\` + filepath.Base(s.SystemFolder()) + `\` + name
		}
		inSystem(s.CC.Shared(t, "testdata/stub_loader.c", s.Write("name.c", `const char name[] = "Khronos OpenCL ICD Loader";`)), "opencl.dll")
		advice := map[bool]string{false: "Install it,", true: "Put clmux's OpenCL.dll for arm64 beside a program,"}[s.Arch == wine.ARM64]
		assert.Contains(t, wineReport(t, s, "doctor", "--timeout", wineLimit).finding("not_installed").Fix, advice)

		// Some drivers put clinfo.exe there.
		program := inSystem(s.CC.Compile(t, s.Write("empty.c", "int main(void) { return 0; }")), "clinfo.exe")
		s.Env["WINEPATH"] = wine.Path(s.Path(wine.Programs))
		f := wineReport(t, s, "doctor", "--timeout", wineLimit, "--program", program).finding("shadowed")
		assert.Contains(t, f.Fix, "copy this program to another folder")
		assert.Empty(t, f.Command)
		assert.Contains(t, s.Run(s.Arch.Built(t, "clmux.exe"), "run", program).OK().Stderr, "copy the program to another folder")
	})
}

func TestTheDoctorPassesOverALoaderOfAnotherArchitecture(t *testing.T) {
	harness.Slow(t)
	wine.Either(t, func(t *testing.T, s *wine.Scenario) {
		s.AddDriver(healthy("good"))
		hideWinesLoader(t, s)
		s.Write("foreign/OpenCL.dll", string(petest.Image{Kind: "arm64ec", IsDLL: true}.Bytes()))
		s.Env["WINEPATH"] = wine.Path(s.Path("foreign")) + ";" + wine.Path(s.Path(wine.Programs))
		assert.Empty(t, wineReport(t, s, "doctor", "--timeout", wineLimit).faults())
	})
}

// hideWinesLoader takes Wine's own opencl.dll out of the system folder until the test ends.
func hideWinesLoader(t *testing.T, s *wine.Scenario) {
	own := filepath.Join(s.SystemFolder(), "opencl.dll")
	if os.Rename(own, own+".aside") == nil {
		t.Cleanup(func() { require.NoError(t, os.Rename(own+".aside", own)) })
	}
}

// importing returns the compiler's arguments that call a function of helper.dll at the start. Wine fails on a missing import only when it is called.
func importing(t *testing.T, s *wine.Scenario, function string) []string {
	definition := s.Write("helper.def", "LIBRARY helper.dll\nEXPORTS\nolder\nnewer\n")
	s.Exec(harness.NeedTool(t, s.Arch.Triplet()+"-dlltool"), "-d", definition, "-l", "helper.a").OK()
	return []string{s.Write(function+".c", "int "+function+"(void); __attribute__((constructor)) void use(void) { "+function+"(); }"), s.Path("helper.a")}
}

func TestAHangOnWindows(t *testing.T) {
	wine.Either(t, func(t *testing.T, s *wine.Scenario) {
		s.AddDriver(faulty("slow", harness.AtPlatforms, harness.Hang))
		assert.Equal(t, "no answer in 8s while listing platforms", wineReport(t, s, "list", "--timeout", "8s").Skipped[0].Detail)
	})
}

func TestRunOnWindows(t *testing.T) {
	wine.Either(t, func(t *testing.T, s *wine.Scenario) {
		s.AddDriver(healthy("a"))
		s.AddDriver(healthy("b"))
		// Wine does not pass the DLL folder on to a child as Windows does, so its own loader would come first.
		hideWinesLoader(t, s)
		tool := s.Arch.Built(t, "clmux.exe")
		program := wine.Path(s.Copy(s.CC.Program(t, harness.FakeSource("list.c")), "elsewhere/list.exe"))
		assert.Equal(t, []string{"b"}, s.Run(tool, "run", "--select", "b", "--", program).OK().Lines("platform "))
		assert.Equal(t, 42, s.Run(tool, "run", "cmd", "/c", "exit 42").Code)
	})
}

func TestDoctorFindsADriverThatMovedWithinTheDriverStore(t *testing.T) {
	wine.Either(t, func(t *testing.T, s *wine.Scenario) {
		const store = "DriverStore/FileRepository/"
		install := func(cc harness.Toolchain, folder, name string, age time.Duration) {
			path := cc.Driver(t, s.Path(store+folder+"/amdocl.dll"), healthy(name)).Path
			require.NoError(t, os.Chtimes(path, time.Time{}, time.Now().Add(-age)))
		}
		install(s.CC, "u9.inf_9", "older", 3*time.Hour)
		install(s.CC, "u2.inf_2/B2", "newer", 2*time.Hour)
		install(s.Arch.Other().Toolchain(t), "u3.inf_3/B3", "foreign", time.Hour)
		s.Register(wine.Path(s.Path(store + "u1.inf_1/B1/amdocl.dll")))
		program := s.Copy(s.CC.Program(t, harness.FakeSource("list.c")), wine.Programs+"/list.exe")
		f := wineReport(t, s, "doctor", "--timeout", wineLimit).finding("missing_library")
		assert.Contains(t, f.Tried, "newer device")
		assert.Equal(t, []string{"newer device"}, pasteInCmd(t, s, f, program))
	})
}

func TestDoctorListsTheDisplayAdaptersOfWindows(t *testing.T) {
	s := wine.New(t, wine.AMD64)
	s.MachineFolder() // Both architectures see the adapters, so this test takes the whole prefix.
	reg := func(args ...string) {
		s.Run(filepath.Join(s.SystemFolder(), "cmd.exe"), append([]string{"/c", "reg"}, args...)...).OK()
	}
	for _, id := range []string{`PCI\VEN_10DE&DEV_2684`, `PCI\VEN_1002&DEV_744C`, `PCI\VEN_15AD&DEV_0405`, `ACPI\QCOM0C36`} {
		key := `HKEY_LOCAL_MACHINE\System\CurrentControlSet\Enum\` + id
		const header = "REGEDIT4\r\n\r\n"
		reg("import", wine.Path(s.Write("adapter.reg", header+"["+key+"\\0]\r\n"+`"ClassGUID"="{4d36e968-e325-11ce-bfc1-08002be10318}"`+"\r\n")))
		t.Cleanup(func() { reg("import", wine.Path(s.Write("undo.reg", header+"[-"+key+"]\r\n"))) })
	}
	s.AddDriver(gpuDriver("gpu", 0x10de, -1))
	adreno := filepath.Join(s.SystemFolder(), "DriverStore/FileRepository/qcdx8380.inf_arm64_1/OpenCL_adreno.dll")
	s.CC.Driver(t, adreno, healthy("adreno"))
	t.Cleanup(func() { require.NoError(t, os.RemoveAll(filepath.Dir(adreno))) })
	result := s.Run(s.Arch.Built(t, "clmux.exe"), "doctor", "--timeout", wineLimit, "--json")
	result.Stderr = ""
	assert.ElementsMatch(t, []string{"NVIDIA GPU||10de:2684||[{gpu gpu 0}]", "AMD GPU||1002:744c||[]", "Qualcomm GPU||||[]"}, gpusIn(t, result))
	r := decode(t, result)
	assert.Contains(t, r.findingOf("1002:744c", "unserved_gpu").Fix, "graphics driver from AMD")
	assert.Contains(t, r.findingOf(`ACPI\QCOM0C36\0`, "unserved_gpu").Message, "OpenCL_adreno.dll")
	assert.Contains(t, r.finding("unregistered").Message, "Qualcomm's Adreno driver is installed")
}
