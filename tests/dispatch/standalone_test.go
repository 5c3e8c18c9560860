package dispatch_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"clmux/tests/harness"
)

func TestEveryArgumentArrivesAtADriverWithoutICD(t *testing.T) {
	for name, prepare := range map[string]func(*harness.Scenario){
		"directly":        func(*harness.Scenario) {},
		"through a layer": func(s *harness.Scenario) { s.AddLayer(harness.Layer{Name: "layer", Quiet: true}) },
		"logged":          func(s *harness.Scenario) { s.Env["CLMUX_DEBUG"] = "calls" },
	} {
		t.Run(name, func(t *testing.T) {
			s := harness.New(t)
			s.AddDriver(driver{Name: "board", Standalone: true, Siblings: []driver{{Name: "second"}}})
			prepare(s)
			for _, mode := range []string{"", "warm", "fork"} {
				sweep := s.Sweep(strings.Fields(mode)...)
				require.Len(t, sweep, 2)
				assert.Empty(t, sweep.Except(harness.Intact), mode)
			}
		})
	}
}

func TestADriverWithoutICDIsGuardedFromNullHandles(t *testing.T) {
	s := harness.New(t)
	s.AddDriver(driver{Name: "board", Standalone: true, Siblings: []driver{{Name: "second"}}})
	assertNullOutcomes(t, s.Sweep("null", "warm")["second"], "board")
}

func TestADriverWithoutICDGetsTheTranslationsOfItsVersion(t *testing.T) {
	for _, version := range []string{"1.0", "1.1", "1.2", "2.0"} {
		for _, translate := range []string{"0", "1"} {
			t.Run(version+" translate "+translate, func(t *testing.T) {
				sweepOf := func(d driver) harness.Sweep {
					s := harness.New(t)
					s.Env["CLMUX_TRANSLATE"] = translate
					s.AddDriver(d)
					return s.Sweep().Except(harness.Intact)
				}
				want := sweepOf(driver{Name: "old", Version: version, Length: harness.SlotsOf(version)})
				require.NotEmpty(t, want)
				assert.Equal(t, want, sweepOf(driver{Name: "old", Version: version, Standalone: true}))
			})
		}
	}
}

func TestADriverWithoutICDHasLayersLogsAndDeviceFilters(t *testing.T) {
	s := harness.New(t)
	s.AddDriver(driver{Name: "board", Standalone: true, Devices: []harness.Device{{Name: "gpu"}, {Name: "cpu", Type: harness.CPU}}})
	s.AddLayer(harness.Layer{Name: "layer"})
	s.Env["CLMUX_DEBUG"], s.Env["CLMUX_DEVICES"] = "all", "type:cpu"
	result := s.Run(harness.Program(t, harness.FakeSource("list.c")), "devices").OK()
	assert.Equal(t, []string{"cpu"}, result.Lines("device "))
	assert.Equal(t, []string{"board"}, result.Lines("default "))
	assert.Contains(t, result.Lines("layer layer "), "clGetDeviceInfo")
	assert.Contains(t, result.Stderr, "platform 0: board (OpenCL 3.1, without cl_khr_icd)")
	assert.Contains(t, result.Stderr, "clGetDeviceIDs(platform=0x1, ")
}

func TestADriverWithoutICDIsSkippedBesideAnotherUntilSelected(t *testing.T) {
	for name, other := range map[string]driver{"before an ICD": {Name: "z"}, "after an ICD": {Name: "a"}, "after another without ICD": {Name: "a", Standalone: true}} {
		t.Run(name, func(t *testing.T) {
			s := harness.New(t)
			s.AddDriver(other)
			fake := s.AddDriver(driver{Name: "board", Standalone: true, Log: true})
			s.Env["CLMUX_DEBUG"] = "drivers"
			result := s.List()
			assert.Equal(t, []string{other.Name}, result.Lines("platform "))
			assert.NotContains(t, fake.Calls(), "clGetPlatformIDs")
			decision := result.Decision("board.icd")
			assert.Equal(t, "not alone", decision.Reason)

			_, advice, found := strings.Cut(decision.Detail, "set ")
			require.True(t, found, decision.Detail)
			assert.Equal(t, "CLMUX_SELECT=board.icd", advice)
			variable, value, _ := strings.Cut(advice, "=")
			s.Env[variable] = value
			assert.Equal(t, []string{"board"}, s.List().Lines("platform "))
		})
	}
}

func TestBrokenDriversLeaveADriverWithoutICDAlone(t *testing.T) {
	s := harness.New(t)
	s.AddDriver(driver{Name: "a", NoPlatforms: true})
	s.AddDriver(driver{Name: "b", Standalone: true, NoPlatforms: true})
	s.Register("c", "libabsent.so")
	s.Register("twice", s.AddDriver(driver{Name: "board", Standalone: true}).Path)
	assert.Equal(t, []string{"board"}, s.Platforms())
}

func TestALibraryWithAHandshakeButNoICDPlatformIsServedByItsExports(t *testing.T) {
	s := harness.New(t)
	s.AddDriver(driver{Name: "half", Exports: harness.ExportAll, Length: 1})
	assert.Equal(t, harness.Intact, s.Sweep()["half"]["clFlush"])
}

func TestADriverWithoutICDReachesItsOwnExports(t *testing.T) {
	for _, flags := range []string{"-Wl,-z,norelro", "-Wl,-z,relro,-z,now", "-fno-plt", "-DEARLY", "-DLAZY -Wl,-z,lazy", "behind a stub"} {
		t.Run(flags, func(t *testing.T) {
			s, cc := harness.New(t), harness.Native()
			if flags == "behind a stub" {
				inner := s.Copy(cc.Shared(t, "testdata/self_calls.c", "-Wl,-soname,libinner.so"), "lib/libinner.so")
				s.Register("board", cc.Shared(t, harness.FakeSource("broken.c"), "-Wl,--no-as-needed", inner))
			} else {
				s.Register("board", cc.Shared(t, append(strings.Fields(flags), "testdata/self_calls.c")...))
			}
			s.AddLayer(harness.Layer{Name: "spy"})
			s.Env["CLMUX_DEVICES"], s.Env["CLMUX_LAZY"], s.Env["CLMUX_DEBUG"] = "type:gpu", "board", "drivers"
			result := s.List("devices")
			assert.Equal(t, []string{"OpenCL 1.2"}, result.Lines("device "))
			assert.Contains(t, result.Stderr, "(OpenCL 1.2, without cl_khr_icd)")
			assert.Equal(t, []string{"clInitLayer", "clGetPlatformIDs", "clGetPlatformInfo", "clGetDeviceIDs", "clGetDeviceInfo", "clGetPlatformInfo"},
				result.Lines("layer spy "), "only the program's calls")
		})
	}
}
