//go:build linux

package tool_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"clmux/tests/harness"
)

// withMachinesLibraries has a root that holds this machine's C and C++ libraries.
func withMachinesLibraries(t *testing.T) scenario {
	s := newScenario(t)
	for _, name := range []string{"ld-linux-x86-64.so.2", "libc.so.6", "libm.so.6", "libgcc_s.so.1", "libstdc++.so.6"} {
		s.link(harness.NeedFile(t, "/usr/lib/x86_64-linux-gnu/"+name), "usr/lib/"+name)
	}
	return s
}

// oldLibstdcxx has only the first symbol version.
func (s scenario) oldLibstdcxx(name string) string {
	script := s.Write("old.ld", "VERSION { GLIBCXX_3.4 { local: *; }; }")
	_, library := dependency(s.t, "libstdc++.so.6", script)
	return s.Copy(library, name)
}

func TestABundledLibstdcxxIsNamed(t *testing.T) {
	for name, c := range map[string]struct {
		search string
		links  bool
	}{
		"linked through RUNPATH": {asRunPath, true}, "linked through RPATH": {asRPath, true}, "only on its RPATH": {asRPath, false},
	} {
		t.Run(name, func(t *testing.T) {
			s, current := withMachinesLibraries(t), harness.NeedFile(t, "/usr/lib/x86_64-linux-gnu/libstdc++.so.6")
			s.Register("gpu", s.conditionalDriver("lib/libgpu.so", "1", healthy("gpu"), absent, "-DIMPORTS=_ZSt28__throw_bad_array_new_lengthv", current))
			old, flags := s.oldLibstdcxx("app/lib/libstdc++.so.6"), []string{c.search + "$ORIGIN/lib"}
			if c.links {
				flags = append(flags, "-Wl,--no-as-needed", old)
			}
			program := s.Copy(listProgram(t, flags...), "app/app")
			require.Empty(t, s.devicesOf(program))
			require.Equal(t, []string{"gpu device"}, s.devices())
			assert.Empty(t, s.report("list", "--program", program).Platforms)

			doctors := s.report("doctor", "--program", program).finding("bundled_library")
			assert.Contains(t, doctors.Tried, "gpu device")
			for _, f := range []finding{doctors, s.report("check", program).finding("bundled_library")} {
				assert.Equal(t, "error", f.Severity)
				assert.Contains(t, f.Message, old)
				assert.Contains(t, f.Message, "GLIBCXX_3.4.29")
				assert.Equal(t, []string{"gpu device"}, s.applyFor(f, program))
			}
		})
	}
}

// Preloading either old copy makes the other one a candidate, so the doctor must notice that it has come full circle.
func TestDoctorStopsWhenEveryCopyOfALibraryIsTooOld(t *testing.T) {
	s, current := newScenario(t), harness.NeedFile(t, "/usr/lib/x86_64-linux-gnu/libstdc++.so.6")
	s.Register("gpu", s.conditionalDriver("sdk/libgpu.so", "1", healthy("gpu"), absent, "-DIMPORTS=_ZSt28__throw_bad_array_new_lengthv", current))
	s.Copy(s.oldLibstdcxx(harness.Libraries+"/libstdc++.so.6"), "sdk/libstdc++.so.6")
	f := s.report("doctor").finding("missing_dependency")
	assert.Contains(t, f.Message, "Even so, it fails")
	assert.Empty(t, f.Command)
}

func TestABundledLibraryThatBreaksNoDriverIsNoFault(t *testing.T) {
	s := withMachinesLibraries(t)
	s.AddDriver(healthy("good"))
	program := s.Copy(listProgram(t, asRPath+"$ORIGIN", "-Wl,--no-as-needed", s.oldLibstdcxx("app/libstdc++.so.6")), "app/app")
	assert.Empty(t, s.report("doctor", "--program", program).faults())
	assert.Empty(t, s.report("check", program).faults())
}

func TestDoctorFindsWhichOfAProgramsLibrariesBreaksADriver(t *testing.T) {
	s, flags := withGoodDriver(t), []string{asRunPath + "$ORIGIN"}
	s.Register("gpu", s.conditionalDriver("lib/libgpu.so", `dlopen("libb.so", RTLD_NOW | RTLD_NOLOAD)`, faulty("gpu", harness.AtLoad, harness.Crash), healthy("gpu")))
	for _, name := range []string{"liba.so", "libb.so", "libc1.so"} {
		link, library := dependency(t, name)
		flags = append(flags, link...)
		s.Copy(library, "app/"+name)
	}
	program := s.Copy(listProgram(t, flags...), "app/app")
	require.Empty(t, s.devicesOf(program))
	f := s.report("doctor", "--program", program).finding("bundled_library")
	assert.Contains(t, f.Message, "brings "+s.Path("app/libb.so")+".")
	assert.Equal(t, []string{"good device"}, s.applyFor(f, program))
}

// exporting returns a libshared.so.1, without symbol versions, that has one function.
func exporting(t *testing.T, function string) string {
	return harness.Native().Shared(t, "testdata/stub_loader.c", "-DclGetPlatformIDs="+function, "-Wl,-soname,libshared.so.1")
}

func TestNoCopyIsPreloadedThatTheProgramCannotUse(t *testing.T) {
	s := withMachinesLibraries(t)
	s.Register("gpu", s.conditionalDriver("sdk/libgpu.so", "1", healthy("gpu"), absent, "-DIMPORTS=for_driver", s.Copy(exporting(t, "for_driver"), "sdk/libshared.so.1"), asRunPath+"$ORIGIN"))
	own := s.Copy(exporting(t, "for_program"), "app/libshared.so.1")
	program := s.Copy(listProgram(t, s.Write("uses.c", "int for_program(void); int use(void) { return for_program(); }"), own, asRunPath+"$ORIGIN"), "app/app")
	require.Empty(t, s.devicesOf(program))
	for _, r := range []report{s.report("doctor", "--program", program), s.report("check", program)} {
		assert.Contains(t, r.finding("bundled_library").Message, own)
		assert.NotContains(t, r.finding("bundled_library").Command, "LD_PRELOAD")
	}
}

func TestADriversRunPathOverridesTheProgramsRPath(t *testing.T) {
	s := newScenario(t)
	s.Register("gpu", s.conditionalDriver("sdk/libgpu.so", "1", healthy("gpu"), absent, "-DIMPORTS=for_driver", s.Copy(exporting(t, "for_driver"), "sdk/libshared.so.1"), asRunPath+"$ORIGIN"))
	s.Copy(exporting(t, "for_program"), "app/libshared.so.1")
	program := s.Copy(listProgram(t, asRPath+"$ORIGIN"), "app/app")
	require.Equal(t, []string{"gpu device"}, s.devicesOf(program))
	assert.Empty(t, s.report("doctor", "--program", program).faults())

	s.driverAt(nvidiaLibrary, healthy("NVIDIA"))
	assert.Contains(t, s.report("doctor", "--program", program).finding("unregistered").Tried, "also beside the other drivers")

	require.NoError(t, os.Rename(s.Path("sdk/libshared.so.1"), s.Path("app/libshared.so.1")))
	require.Empty(t, s.devicesOf(program))
	assert.Contains(t, s.report("doctor", "--program", program).faults(), "error missing_dependency")
}

func TestDoctorReportsAProgramThatCannotStart(t *testing.T) {
	s := withGoodDriver(t)
	flags, _ := dependency(t, "libgone.so.1")
	assert.Contains(t, s.report("doctor", "--program", listProgram(t, flags...)).finding("missing_dependency").Message, "libgone.so.1")
}

func TestAFixNamesTheProgramAsItWasTyped(t *testing.T) {
	s := withGoodDriver(t)
	s.link(listProgram(t), "venv/python")
	delete(s.Env, "LD_LIBRARY_PATH")
	f := s.report("doctor", "--program", "venv/python").finding("not_installed")
	assert.Equal(t, []string{"good device"}, s.applyFor(f, "venv/python"))

	s.Register("bad", "absent.so")
	assert.Contains(t, s.clmux("list", "--program", "venv/python").Stdout, "doctor --program venv/python\n")
}

func TestDoctorUsesAProgramsSearchPathAndLoader(t *testing.T) {
	s := newScenario(t)
	s.driverAt("app/libgpu.so", healthy("gpu"))
	s.Register("gpu", "libgpu.so")
	program := s.Copy(listProgram(t, asRPath+"$ORIGIN"), "app/app")
	require.Equal(t, []string{"gpu device"}, s.devicesOf(program))
	assert.Empty(t, s.report("doctor", "--program", program).faults())
	assert.Contains(t, s.report("doctor").faults(), "error missing_library")

	own := s.Copy(oclICD(t), "app/libOpenCL.so.1")
	f := s.report("doctor", "--program", program).finding("shadowed")
	assert.Equal(t, own, f.Subject)
	assert.Equal(t, []string{"gpu device"}, s.applyFor(f, program))
}

func TestDoctorTriesDriversInAProgramsArchitecture(t *testing.T) {
	harness.Slow(t)
	s, cross := withGoodDriver(t), harness.Toolchain{CC: []string{"i686-linux-gnu-gcc"}}
	harness.NeedTool(t, cross.CC[0])
	folder := filepath.Join(harness.BuildDir(), "linux-386")
	harness.BuiltIn(t, "build/linux-386", "clmux")
	cross.Link = []string{"-Wl,--no-as-needed", "-L" + folder, "-l:libOpenCL.so.1"}
	program := cross.Program(t, harness.FakeSource("list.c"))
	s.Env["LD_LIBRARY_PATH"], s.Env["CLMUX_TEST_LIBRARY"] = folder, folder+"/libOpenCL.so.1"
	require.Empty(t, s.devicesOf(program))
	r := s.report("doctor", "--program", program)
	assert.Equal(t, "386", r.About.Architecture)
	assert.Equal(t, []string{"warning wrong_architecture", "error no_device"}, r.faults())

	s.Register("good32", cross.Driver(t, s.Path("lib32/libgood.so"), healthy("narrow")).Path)
	assert.Equal(t, []string{"narrow device"}, s.devicesOf(program))
	assert.Empty(t, s.report("doctor", "--program", program).faults())
	assert.Equal(t, []string{"narrow"}, s.report("list", "--program", program).platformNames())

	alone := decode(t, s.Exec(s.Copy(toolPath(), "bin/clmux"), "doctor", "--json", "--program", program))
	assert.Contains(t, alone.faults(), "warning program_untried", "without the other tool")
}

func TestDoctorUsesAProgramsDynamicLinker(t *testing.T) {
	s := withGoodDriver(t)
	linker := s.Copy(harness.NeedFile(t, "/usr/lib/x86_64-linux-gnu/ld-linux-x86-64.so.2"), "app/ld.so")
	s.Register("gpu", s.conditionalDriver("lib/libgpu.so", `has_mapped("/app/ld.so")`, absent, healthy("gpu")))
	program := listProgram(t, "-Wl,--dynamic-linker="+linker)
	require.Equal(t, []string{"good device"}, s.devicesOf(program))
	assert.Equal(t, []string{"good"}, s.report("list", "--program", program).platformNames())
	assert.Equal(t, []string{"good", "gpu"}, s.report("list").platformNames())

	require.NoError(t, os.Remove(linker))
	assert.Equal(t, "warning", s.report("doctor", "--program", program).finding("program_untried").Severity)
}

func TestDoctorSaysWhatItCouldNotImitateOfAProgram(t *testing.T) {
	s := withGoodDriver(t)
	script := s.Write("script", "#!/bin/sh\n")
	require.NoError(t, os.Chmod(script, 0o755))
	crasher := s.driverAt("app/libcrash.so", faulty("crash", harness.AtLoad, harness.Crash))
	for program, says := range map[string]string{"absent": "no program", script: "cannot be read", listProgram(t, "-Wl,--no-as-needed", crasher): "do not load without it"} {
		r := s.report("doctor", "--program", program)
		assert.Empty(t, r.faults())
		assert.Contains(t, r.finding("program_untried").Message, says)
	}
}
