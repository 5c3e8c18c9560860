package dispatch_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"clmux/tests/harness"
)

func withChangingTables(t *testing.T) *harness.Scenario {
	s := harness.New(t)
	s.AddDriver(driver{Name: "a", Version: "1.2", SecondTable: true, Slots: map[string]harness.Slot{
		"clGetHostTimer": harness.Null, "clCreateProgramWithIL": harness.Null,
		"clCreateCommandQueue": harness.Null, "clCreateCommandQueueWithProperties": harness.Null, "clGetExtensionFunctionAddressForPlatform": harness.Null,
	}})
	return s
}

func TestCallsFollowATableThatChanges(t *testing.T) {
	for _, name := range []string{"reused", "reused_by_a_shorter_table", "filled_later", "filled_for_a_translation", "filled_for_many_threads"} {
		t.Run(name, func(t *testing.T) {
			s, program := withChangingTables(t), harness.Program(t, "testdata/tables.c")
			s.Run(program, name).Silent()
			s.AddLayer(harness.Layer{Name: "layer", Quiet: true})
			s.Run(program, name).Silent()
		})
	}
}

// Each vetting takes memory that is never freed.
func TestATableIsVettedOnceForEachOfItsStates(t *testing.T) {
	for name, changes := range map[string]int{"reused": 2, "noisy_neighbour": 0, "filled_later": 4} {
		t.Run(name, func(t *testing.T) {
			s := withChangingTables(t)
			s.Env["CLMUX_DEBUG"] = "drivers"
			log := s.Run(harness.Program(t, "testdata/tables.c"), name).OK().Stderr
			assert.Equal(t, changes, strings.Count(log, "vetted a changed dispatch table"), log)
		})
	}
}
