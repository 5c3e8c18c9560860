// Package dispatch_test checks that each call reaches the right driver, or fails as it should.
package dispatch_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"clmux/cmd/clgen/api"
	"clmux/tests/harness"
)

type driver = harness.Driver

func manyDrivers(count int) []driver {
	drivers := make([]driver, count)
	for i := range drivers {
		drivers[i] = driver{Name: fmt.Sprintf("d%02d", i), ICD: []harness.ICD{harness.ICD1, harness.ICD2, harness.ICD2Bare}[i%3]}
	}
	return drivers
}

func TestEveryArgumentArrivesAtTheRightDriver(t *testing.T) {
	for name, drivers := range map[string][]driver{
		"one of ICD 1":                  {{Name: "a"}},
		"one of ICD 2":                  {{Name: "a", ICD: harness.ICD2Bare}},
		"two of ICD 1":                  {{Name: "a"}, {Name: "b"}},
		"two of ICD 2":                  {{Name: "a", ICD: harness.ICD2Bare}, {Name: "b", ICD: harness.ICD2Bare}},
		"five of ICD 1":                 {{Name: "a"}, {Name: "b"}, {Name: "c"}, {Name: "d"}, {Name: "e"}},
		"one of each":                   {{Name: "a"}, {Name: "b", ICD: harness.ICD2Bare}},
		"more than the fast path holds": manyDrivers(100),
		"look-up only":                  {{Name: "a", Exports: harness.ExportLookupOnly}, {Name: "b", ICD: harness.ICD2, Exports: harness.ExportLookupOnly}},
		"whole API exported":            {{Name: "a", Exports: harness.ExportAll}, {Name: "b", Exports: harness.ExportAll}},
		"second tables":                 {{Name: "a", SecondTable: true}, {Name: "b", ICD: harness.ICD2Bare, SecondTable: true}},
		"platforms with one table": {
			{Name: "a", Siblings: []driver{{Name: "a2", SameTable: true}, {Name: "a3", SameTable: true}}},
			{Name: "b", ICD: harness.ICD2Bare, Siblings: []driver{{Name: "b2", ICD: harness.ICD2Bare, SameTable: true}}},
		},
		"platforms of both kinds in one driver": {{Name: "a", Siblings: manyDrivers(6)}},
	} {
		t.Run(name, func(t *testing.T) {
			s := harness.New(t)
			platforms := 0
			for _, d := range drivers {
				s.AddDriver(d)
				platforms += 1 + len(d.Siblings)
			}
			for _, mode := range []string{"", "no-errcode", "fork", "warm", "warm no-errcode", "warm fork"} {
				sweep := s.Sweep(strings.Fields(mode)...)
				require.Len(t, sweep, platforms)
				assert.Empty(t, sweep.Except(harness.Intact), mode)
			}
		})
	}
}

// A loader that predates cl_khr_icd 2.0 would call the first platform's function for both.
func TestICD2GoesByTheDispatchDataAndNotByTheTable(t *testing.T) {
	s := harness.New(t)
	s.AddDriver(driver{Name: "a", ICD: harness.ICD2, Siblings: []driver{
		{Name: "b", ICD: harness.ICD2, SameTable: true, Slots: map[string]harness.Slot{"clFlush": harness.AliasOf("clFinish")}},
	}})
	assert.Equal(t, harness.Sweep{"b": {"clFlush": "diverted to clFinish"}}, s.Sweep("warm").Except(harness.Intact))
}

func TestTheCallsLogLeavesEveryCallIntact(t *testing.T) {
	s := harness.New(t)
	s.AddDriver(driver{Name: "a"})
	s.AddDriver(driver{Name: "b", ICD: harness.ICD2Bare})
	s.Env["CLMUX_DEBUG"] = "calls"
	result := s.Run(harness.Native().Sweeper(t), "warm").OK()
	sweep := harness.ParseSweep(result.Stdout)
	require.Len(t, sweep, 2)
	assert.Empty(t, sweep.Except(harness.Intact))
	assert.Equal(t, 4, strings.Count(result.Stderr, "clFinish("), "calls of a known function are logged too")
}

// These platforms share a table, so only their dispatch data tells them apart.
func TestICD2PlatformsWithOneTableKeepTheirOwnFunctions(t *testing.T) {
	s := harness.New(t)
	s.AddDriver(driver{Name: "a", ICD: harness.ICD2Bare, Siblings: []driver{
		{Name: "b", ICD: harness.ICD2Bare, SameTable: true, Slots: map[string]harness.Slot{"clFlush": harness.AliasOf("clFinish")}},
	}})
	want := harness.Sweep{"b": {"clFlush": "diverted to clFinish"}}
	assert.Equal(t, want, s.Sweep().Except(harness.Intact))
	assert.Equal(t, want, s.Sweep("warm").Except(harness.Intact))
}

// outcomeOfNull is spelled out here, and not read from the table that the library is generated from.
func outcomeOfNull(f api.Function) string {
	switch f.Name {
	case "clCreateContextFromType", "clGetGLContextInfoKHR":
		return harness.Refused(f, "CL_INVALID_PLATFORM")
	case "clCreateContext":
		return harness.Refused(f, "CL_INVALID_DEVICE")
	case "clWaitForEvents":
		return harness.Refused(f, "CL_INVALID_EVENT")
	}
	return harness.Refused(f, map[string]string{
		"cl_device_id":     "CL_INVALID_DEVICE",
		"cl_context":       "CL_INVALID_CONTEXT",
		"cl_command_queue": "CL_INVALID_COMMAND_QUEUE",
		"cl_mem":           "CL_INVALID_MEM_OBJECT",
		"cl_program":       "CL_INVALID_PROGRAM",
		"cl_kernel":        "CL_INVALID_KERNEL",
		"cl_event":         "CL_INVALID_EVENT",
		"cl_sampler":       "CL_INVALID_SAMPLER",
	}[f.Params[0].Type.Name])
}

func TestANullHandleGivesItsTypesError(t *testing.T) {
	for _, way := range []string{"directly", "through a layer"} {
		t.Run(way, func(t *testing.T) {
			s := harness.New(t)
			s.AddDriver(driver{Name: "a"})
			s.AddDriver(driver{Name: "b", ICD: harness.ICD2})
			if way != "directly" {
				s.AddLayer(harness.Layer{Name: "layer", Quiet: true})
			}
			assertNullOutcomes(t, s.Sweep("null", "warm")["b"], "a")
		})
	}
}

func assertNullOutcomes(t *testing.T, outcomes map[string]string, defaultPlatform string) {
	t.Helper()
	for _, f := range harness.Native().Swept() {
		if f.Params[0].Type.Name == "cl_platform_id" {
			assert.Equal(t, "reached "+defaultPlatform, outcomes[f.Name], "%s goes to the default platform", f.Name)
		} else {
			assert.Equal(t, outcomeOfNull(f), outcomes[f.Name], f.Name)
		}
	}
}
