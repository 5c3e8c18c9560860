// Package layers_test checks that layers load, stack and end as they do on the other loaders.
package layers_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"clmux/tests/harness"
)

type layer = harness.Layer

func oneDriver(t *testing.T) *harness.Scenario {
	s := harness.New(t)
	s.AddDriver(harness.Driver{Name: "driver"})
	return s
}

// reachedBy returns the layers that saw a function, in the order that they did.
func reachedBy(result harness.Result, function string) []string {
	var names []string
	for _, line := range result.Lines("layer ") {
		if name, ok := strings.CutSuffix(line, " "+function); ok {
			names = append(names, name)
		}
	}
	return names
}

// stack runs a program that lists the platforms, and returns the layers that its call passed through, the outermost first.
func stack(t *testing.T, s *harness.Scenario) []string {
	t.Helper()
	result := s.List().Silent()
	require.Equal(t, []string{"driver"}, result.Lines("platform "))
	return reachedBy(result, "clGetPlatformIDs")
}

func TestBothGenerationsLoadTogether(t *testing.T) {
	s := oneDriver(t)
	s.AddLayer(layer{Name: "a-old"})
	s.AddLayer(layer{Name: "b-new", Generation: harness.InitWithProperties})
	s.AddLayer(layer{Name: "c-both", Generation: harness.BothInits, Deinit: true})
	result := s.List().Silent()
	assert.Equal(t, []string{"a-old"}, reachedBy(result, "clInitLayer"))
	assert.Equal(t, []string{"b-new", "c-both"}, reachedBy(result, "clInitLayerWithProperties"))
	assert.Equal(t, []string{"c-both", "b-new", "a-old"}, reachedBy(result, "clGetPlatformIDs"))
}

func TestSystemLayersAreNearestTheDriver(t *testing.T) {
	s := oneDriver(t)
	s.AddLayer(layer{Name: "system2"})
	s.AddLayer(layer{Name: "system1"})
	s.Layer(layer{Name: "last"})
	s.Env["OPENCL_LAYERS"] = s.Layer(layer{Name: "first"}).Path + "::liblast.so:"
	assert.Equal(t, []string{"last", "first", "system2", "system1"}, stack(t, s))
}

func TestTheLayerPathReplacesTheSystemFolder(t *testing.T) {
	s := oneDriver(t)
	s.AddLayer(layer{Name: "system"})
	s.Write("folder/own.lay", s.Layer(layer{Name: "own"}).Path)
	s.Write("folder/ignored.lay.bak", s.Layer(layer{Name: "ignored"}).Path)
	s.Env["OPENCL_LAYERS"] = s.Layer(layer{Name: "named"}).Path
	s.Env["OPENCL_LAYER_PATH"] = s.Path("folder")
	assert.Equal(t, []string{"named", "own"}, stack(t, s))
	s.Env["OPENCL_LAYER_PATH"] = ""
	assert.Equal(t, []string{"named", "system"}, stack(t, s))
}

func TestALayerNamedTwiceLoadsOnce(t *testing.T) {
	s := oneDriver(t)
	s.AddLayer(layer{Name: "a"})
	s.Env["OPENCL_LAYERS"] = "liba.so"
	assert.Equal(t, []string{"a"}, stack(t, s))
	s.Env["CLMUX_DEBUG"] = "drivers"
	assert.Equal(t, "duplicate", s.List().Decision("OPENCL_LAYERS").Reason)
}

func TestEveryCallPassesThroughEveryLayerIntact(t *testing.T) {
	s := oneDriver(t)
	s.AddDriver(harness.Driver{Name: "second", ICD: harness.ICD2Bare})
	s.AddLayer(layer{Name: "inner"})
	s.AddLayer(layer{Name: "middle", Generation: harness.InitWithProperties, Length: harness.SlotsOf("1.2"), Only: []string{"clFinish", "clSVMFree"}})
	s.AddLayer(layer{Name: "outer", Generation: harness.BothInits, Deinit: true})
	result := s.Run(harness.Native().Sweeper(t), "warm").Silent()
	_, result.Stdout, _ = strings.Cut(result.Stdout, "calling ") // past the listing of platforms

	sweep := harness.ParseSweep(result.Stdout)
	require.Len(t, sweep, 2)
	assert.Empty(t, sweep.Except(harness.Intact))
	for _, f := range harness.Native().Swept() {
		want := []string{"outer", "inner"}
		if f.Name == "clFinish" {
			want = []string{"outer", "middle", "inner"}
		}
		assert.Equal(t, slices.Repeat(want, 2*len(sweep)), reachedBy(result, f.Name), "%s, cold and warm", f.Name)
	}
}

func TestLayersSeeTheCallsThatTheLoaderAnswers(t *testing.T) {
	s := oneDriver(t)
	s.AddLayer(layer{Name: "a"})
	result := s.Run(harness.Program(t, "testdata/lifetime.c")).Silent()
	assert.Equal(t, []string{"clInitLayer", "clGetExtensionFunctionAddress", "clUnloadCompiler", "clGetPlatformIDs"}, result.Lines("layer a ")[:4])
}

func TestLayersLoadWithNoDriver(t *testing.T) {
	s := harness.New(t)
	s.AddLayer(layer{Name: "a"})
	result := s.List().Silent()
	assert.Equal(t, []string{"a"}, reachedBy(result, "clGetPlatformIDs"))
	assert.Equal(t, []string{"-1001"}, result.Lines("status "))
}

func TestABadLayerIsSkippedWithItsReason(t *testing.T) {
	type badLayer struct {
		reason  string
		library func(s *harness.Scenario) string
	}
	cases := map[string]badLayer{
		"empty file":    {"empty", func(*harness.Scenario) string { return "" }},
		"a driver":      {"not a layer", func(s *harness.Scenario) string { return s.Path("lib/libdriver.so") }},
		"newer version": {"not a layer", func(s *harness.Scenario) string { return s.Layer(layer{Name: "bad", APIVersion: 200}).Path }},
		"failing init": {"failed to start", func(s *harness.Scenario) string {
			return s.Layer(layer{Name: "bad", Generation: harness.BothInits, Deinit: true, InitStatus: -30}).Path
		}},
	}
	for _, fault := range harness.Faults {
		cases[fault.Name] = badLayer{strings.Replace(fault.Reason, "driver", "layer", 1), func(s *harness.Scenario) string { return s.Broken(fault) }}
	}
	for name, c := range cases {
		t.Run(name, func(t *testing.T) {
			s := oneDriver(t)
			s.AddLayer(layer{Name: "a"})
			s.AddLayer(layer{Name: "z"})
			file := s.Write(harness.SystemLayers+"/m.lay", c.library(s))
			assert.Equal(t, []string{"z", "a"}, stack(t, s))

			s.Env["CLMUX_DEBUG"] = "drivers"
			result := s.List()
			assert.Equal(t, "layer", result.Decision(file).Kind)
			assert.Equal(t, c.reason, result.Decision(file).Reason)
			assert.Equal(t, s.Path("lib/libz.so"), result.Decision("z.lay").Loaded)
			assert.Empty(t, reachedBy(result, "clDeinitLayer"))
		})
	}
}

func TestALayerMayCallTheLoaderWhileLoading(t *testing.T) {
	for _, stage := range []string{harness.AtLoad, "clInitLayer"} {
		for _, action := range []harness.Action{harness.CallBack, harness.CallBackFromThread} {
			t.Run(stage+" "+string(action), func(t *testing.T) {
				s := oneDriver(t)
				caller := s.AddLayer(layer{Name: "a", At: map[string]harness.Action{stage: action}, Log: true})
				assert.Equal(t, []string{"a"}, stack(t, s))
				assert.Contains(t, caller.Log(), harness.Call{Name: harness.CalledBack, Args: []uint64{0, 1}}, "the drivers are ready by then")
			})
		}
	}
}

func TestLayersEndOutermostFirstAndLaterCallsGoStraightToTheDriver(t *testing.T) {
	s := oneDriver(t)
	s.AddLayer(layer{Name: "a", Generation: harness.BothInits, Deinit: true})
	s.AddLayer(layer{Name: "b", Generation: harness.InitWithProperties})
	s.AddLayer(layer{Name: "c", Generation: harness.BothInits, Deinit: true})
	result := s.Run(harness.Program(t, "testdata/lifetime.c")).Silent()
	_, afterMain, _ := strings.Cut(result.Stdout, "main ends\n")
	assert.Equal(t, "layer c clDeinitLayer\nlayer a clDeinitLayer\nthe last call worked\n", afterMain)
}

func TestAHandleThatALayerMadeUpIsRefusedOnceItHasEnded(t *testing.T) {
	for _, d := range []harness.Driver{{Name: "icd"}, {Name: "standalone", Standalone: true}} {
		t.Run(d.Name, func(t *testing.T) {
			s := harness.New(t)
			s.AddDriver(d)
			s.Env["OPENCL_LAYERS"] = harness.Native().Shared(t, "testdata/made_up.c")
			var args []string
			if d.Standalone {
				args = append(args, d.Name)
			}
			assert.Equal(t, "the last calls were made\n", s.Run(harness.Program(t, "testdata/after_the_end.c"), args...).Silent().Stdout)
		})
	}
}

func TestAnObjectWithAnUnseenTableOutlivesTheLayers(t *testing.T) {
	s := harness.New(t)
	s.AddDriver(harness.Driver{Name: "a", SecondTable: true})
	s.AddLayer(layer{Name: "layer", Generation: harness.BothInits, Deinit: true, Quiet: true})
	assert.Contains(t, s.Run(harness.Program(t, "testdata/lifetime.c")).Silent().Stdout, "the last call worked")
}

// These platforms are identified by their dispatch data, and not by their table.
func TestICD2PlatformsWithOneTableOutliveTheLayers(t *testing.T) {
	s := harness.New(t)
	s.AddDriver(harness.Driver{Name: "a", ICD: harness.ICD2Bare, Siblings: []harness.Driver{
		{Name: "b", ICD: harness.ICD2Bare, SameTable: true, Slots: map[string]harness.Slot{"clFlush": harness.Null}},
	}})
	s.AddLayer(layer{Name: "layer", Generation: harness.BothInits, Deinit: true, Quiet: true})
	assert.Contains(t, s.Run(harness.Program(t, "testdata/lifetime.c")).Silent().Stdout, "the last call worked")
}

func TestLegacyTerminationUsesTheOldInitAndNoDeinit(t *testing.T) {
	s := oneDriver(t)
	s.AddLayer(layer{Name: "a", Generation: harness.BothInits, Deinit: true})
	for value, legacy := range map[string]bool{"1": true, "True": true, "true": true, "T": true, "0": false, "": false} {
		s.Env["OCL_ICD_FORCE_LEGACY_TERMINATION"] = value
		events := s.List().Silent().Lines("layer a ")
		assert.Equal(t, legacy, slices.Contains(events, "clInitLayer"), value)
		assert.Equal(t, !legacy, slices.Contains(events, "clInitLayerWithProperties"), value)
		assert.Equal(t, !legacy, slices.Contains(events, "clDeinitLayer"), value)
	}
}

func TestLegacyTerminationStillLoadsALayerWithOnlyTheNewInit(t *testing.T) {
	s := oneDriver(t)
	s.AddLayer(layer{Name: "a", Generation: harness.InitWithProperties, Deinit: true})
	s.Env["OCL_ICD_FORCE_LEGACY_TERMINATION"] = "1"
	assert.Equal(t, []string{"a"}, stack(t, s))
	assert.Empty(t, reachedBy(s.List(), "clDeinitLayer"))
}
