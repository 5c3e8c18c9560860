//go:build linux

package tool_test

import (
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"clmux/tests/harness"
)

func TestDoctorRegistersEachVendorsDriver(t *testing.T) {
	for _, name := range []string{
		"usr/lib/libnvidia-opencl.so.1", "opt/rocm-6.1/lib/libamdocl64.so", "usr/lib/x86_64-linux-gnu/intel-opencl/libigdrcl.so",
		"opt/intel/oneapi/compiler/2025.0/lib/libintelocl.so", "usr/lib/aarch64-linux-gnu/libmali-valhall-g610.so", "usr/lib/libVivanteOpenCL.so",
		"usr/lib/wsl/drivers/iigd_dch.inf_amd64_1/libigdrcl.so", "conda/lib/libpocl.so.2",
	} {
		t.Run(name, func(t *testing.T) {
			s := newScenario(t)
			library := s.driverAt(name, healthy("found"))
			s.Env["CONDA_PREFIX"] = s.Path("conda")
			r := s.report("doctor")
			assert.Equal(t, []string{"error no_driver", "warning unregistered"}, r.faults())
			assert.NotContains(t, r.finding("no_driver").Fix, "nstall")
			assert.Equal(t, library, r.finding("unregistered").Subject)
			assert.Contains(t, r.finding("unregistered").Message, "found device")
			s.assertTriedAndFixed(r.finding("unregistered"), "found device")
		})
	}
}

func TestDoctorRegistersADriverWhereTheVariablesLead(t *testing.T) {
	for name, value := range map[string]string{"a folder": "elsewhere", "a file": "elsewhere/good.icd"} {
		t.Run(name, func(t *testing.T) {
			s := newScenario(t)
			s.Write("elsewhere/good.icd", s.Driver(cpuDriver("good")).Path)
			s.driverAt(nvidiaLibrary, healthy("NVIDIA"))
			s.Env["OCL_ICD_VENDORS"] = s.Path(value)
			s.assertTriedAndFixed(s.report("doctor").finding("unregistered"), "NVIDIA device", "good device")
		})
	}
}

func TestDoctorOffersNoDriverThatWouldDoHarm(t *testing.T) {
	for says, arrange := range map[string]func(s scenario){
		"would not work: crashed": func(s scenario) { s.driverAt(amdLibrary, faulty("AMD", harness.AtLoad, harness.Crash)) },
		"has no device":           func(s scenario) { s.driverAt(amdLibrary, absent) },
		"the same hardware":       func(s scenario) { s.driverAt(amdLibrary, healthy("good")) },
		"a program would fail": func(s scenario) {
			s.addFaultWrapper("clash1")
			s.conditionalDriver(amdLibrary, `getenv("FIRST_WRAPPER")`, faulty("AMD", harness.AtLoad, harness.Crash), healthy("AMD"))
			s.Env["OCL_ICD_FILENAMES"] = s.Path("lib/libclash1.so")
		},
	} {
		t.Run(says, func(t *testing.T) {
			s := withGoodDriver(t)
			arrange(s)
			r := s.report("doctor")
			assert.Empty(t, r.faults())
			assert.Contains(t, r.finding("unregistered").Message, says)
			assert.Empty(t, r.finding("unregistered").Command)
		})
	}
}

func TestDoctorKeepsABoardsOnlyImplementation(t *testing.T) {
	for name, c := range map[string]struct {
		file, code string
		installed  bool
	}{
		"off the search path":   {"vendor/lib64/libOpenCL.so", "unregistered", true},
		"before clmux":          {"board/libOpenCL.so.1", "shadowed", true},
		"in the place of clmux": {"board/libOpenCL.so.1", "not_installed", false},
	} {
		t.Run(name, func(t *testing.T) {
			s := newScenario(t)
			library := s.driverAt(c.file, standalone())
			if s.Env["LD_LIBRARY_PATH"] = s.Path("board"); c.installed {
				s.Env["LD_LIBRARY_PATH"] += ":" + harness.BuildDir()
			}
			r := s.report("doctor")
			assert.Equal(t, library, r.finding("unregistered").Subject)
			assert.Equal(t, c.installed, !r.OK, "%+v", r.Findings)
			for _, f := range r.Findings {
				assert.NotRegexp(t, `(?i)\b(rm|mv|remove|delete|rename)\b`, f.Fix+" "+f.Command)
			}
			assert.Equal(t, []string{"board device"}, s.apply(r.finding(c.code)))
			require.FileExists(t, library)
		})
	}
}

func TestABoardKeepsItsGPUBesideACPUDriver(t *testing.T) {
	for code, want := range map[string]string{"unregistered": "board device", "not_installed": "board device", "loader_misses": "cpu device"} {
		t.Run(code, func(t *testing.T) {
			s := newScenario(t)
			s.AddDriver(cpuDriver("cpu"))
			s.Env["LD_LIBRARY_PATH"] = filepath.Dir(s.driverAt("board/libOpenCL.so.1", standalone()))
			r := s.report("doctor")
			assert.Empty(t, r.faults())
			assert.Equal(t, []string{want}, s.apply(r.finding(code)))
		})
	}
}
