//go:build linux

package windows

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"clmux/cmd/clgen/api"
	"clmux/tests/harness"
	"clmux/tests/wine"
)

// addBothConventions registers two drivers, which describe makes from the suffixes "cdecl" and "stdcall". On 386 each
// uses that calling convention.
func addBothConventions(t *testing.T, s *wine.Scenario, describe func(suffix string) harness.Driver) []harness.Fake {
	other := describe("cdecl")
	cdecl := s.Arch.Toolchain(t, "-DFAKE_CDECL").Driver(t, s.Path(wine.Drivers, other.Name+".dll"), other)
	s.Register(wine.Path(cdecl.Path))
	return []harness.Fake{cdecl, s.AddDriver(describe("stdcall"))}
}

func addEveryKind(t *testing.T, s *wine.Scenario) {
	addBothConventions(t, s, func(kind string) harness.Driver { return harness.Driver{Name: "1-" + kind, SecondTable: true} })
	addBothConventions(t, s, func(kind string) harness.Driver { return harness.Driver{Name: "2-" + kind, ICD: harness.ICD2} })
}

func TestEveryCallArrivesIntact(t *testing.T) {
	wine.Each(t, func(t *testing.T, s *wine.Scenario) {
		addEveryKind(t, s)
		check := func(label string, args ...string) {
			sweep := s.Sweep(args...)
			assert.Len(t, sweep, 4, label)
			assert.Empty(t, sweep.Except(harness.Intact), label)
		}
		check("the general path")
		check("the fast path", "warm")
		check("without errcode_ret", "no-errcode")
		s.AddLayer(harness.Layer{Name: "layer", Quiet: true}, 0)
		s.Env["CLMUX_DEBUG"] = "calls"
		check("under a layer and the log", "warm")
	})
}

func TestNullHandlesAndMissingFunctionsGiveErrors(t *testing.T) {
	wine.Each(t, func(t *testing.T, s *wine.Scenario) {
		addBothConventions(t, s, func(kind string) harness.Driver {
			return harness.Driver{Name: kind, Version: "1.0", Length: harness.SlotsOf("1.0")}
		})
		s.Env["CLMUX_TRANSLATE"] = "0"
		sweep, nulls := s.Sweep("warm"), s.Sweep("warm", "null")
		require.Len(t, sweep, 2)
		for platform, outcomes := range sweep {
			for _, f := range s.CC.Swept() {
				want := harness.Intact
				if f.Since != "1.0" {
					want = harness.Refused(f, "CL_INVALID_OPERATION")
				}
				assert.Equal(t, want, outcomes[f.Name], "%s on %s", f.Name, platform)
				if f.Route == api.ByObject {
					assert.Equal(t, harness.Refused(f, f.Params[0].Type.Invalid), nulls[platform][f.Name], "%s of NULL", f.Name)
				}
			}
		}
	})
}

func TestTheNextCallFollowsAnEntryThatIsReplaced(t *testing.T) {
	wine.Each(t, func(t *testing.T, s *wine.Scenario) {
		program := s.CC.Program(t, "../dispatch/testdata/changes.c")
		for _, c := range harness.TableChanges() {
			s.Clear()
			s.AddDriver(c.Driver)
			s.Run(program, c.Args...).Silent()
		}
	})
}

func TestTheStackPointerIsPreserved(t *testing.T) {
	t.Parallel()
	s := wine.New(t, wine.I386)
	addEveryKind(t, s)
	program := s.CC.Program(t, "testdata/stack.c", harness.FakeSource("zcaller.c"))
	s.Env["CLMUX_DEBUG"] = "drivers"

	result := s.Run(program).OK()
	assert.Empty(t, result.Stdout)
	assert.Contains(t, result.Stderr, "1-cdecl.dll is cdecl")
	assert.NotContains(t, result.Stderr, "stdcall.dll is cdecl")

	direct := s.Run(program, "direct").OK()
	assert.Len(t, direct.Lines("1-cdecl "), len(s.CC.Swept()), "without the loader, every call of a cdecl driver corrupts the stack")
	assert.Empty(t, direct.Lines("1-stdcall "))
}

func TestTranslationsAndLookUpServeBothConventions(t *testing.T) {
	wine.Each(t, func(t *testing.T, s *wine.Scenario) {
		fakes := addBothConventions(t, s, func(kind string) harness.Driver {
			return harness.Driver{Name: kind, Suffix: kind, Version: "1.1", Length: harness.SlotsOf("1.1"), Log: true,
				Functions: map[string]string{"clWho" + kind: ""}}
		})
		program := s.CC.Program(t, "testdata/old.c")
		assert.Equal(t, []string{"cdecl", "stdcall"}, s.Run(program).Silent().Lines("used "))
		for _, fake := range fakes {
			log := fake.Log()
			args := func(name string) []uint64 {
				index := slices.IndexFunc(log, func(call harness.Call) bool { return call.Name == name })
				require.NotEqual(t, -1, index, name)
				return log[index].Args
			}
			assert.Equal(t, uint64(2), args("clCreateCommandQueue")[2])
			assert.Equal(t, []uint64{0x100000001, 4096, 0}, args("clCreateBuffer")[1:4])
		}
		s.Env["CLMUX_DEVICES"] = "name:cdecl*"
		assert.Equal(t, []string{"cdecl"}, s.Run(program).Silent().Lines("used "))
	})
}
