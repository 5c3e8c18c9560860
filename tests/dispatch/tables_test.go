package dispatch_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"clmux/internal/cl"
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
	for name := range strings.FieldsSeq(`reused reused_by_a_shorter_table shorter_than_the_platforms cleared changes_after_the_end
		one_for_each_of_a_million_objects filled_later filled_for_a_translation filled_for_many_threads`) {
		t.Run(name, func(t *testing.T) {
			s, program := withChangingTables(t), harness.Program(t, "testdata/tables.c")
			s.Run(program, name).Silent()
			s.AddLayer(harness.Layer{Name: "layer", Quiet: true})
			s.Run(program, name).Silent()
		})
	}
}

func TestTheNextCallFollowsAnEntryThatIsReplaced(t *testing.T) {
	for _, c := range harness.TableChanges() {
		t.Run(strings.Join(c.Args, " "), func(t *testing.T) {
			s, program := harness.New(t), harness.Program(t, "testdata/changes.c")
			s.AddDriver(c.Driver)
			s.Run(program, c.Args...).Silent()
			s.AddDriver(driver{Name: "z", Devices: harness.NoDevices})
			s.AddLayer(harness.Layer{Name: "layer", Quiet: true})
			s.Run(program, c.Args...).Silent()
		})
	}
}

// Driver a's calls must not enable a fast path that reads past the end of driver b's short table.
func TestATableThatEndsBeforeOpenCL10Does(t *testing.T) {
	s := harness.New(t)
	s.AddDriver(driver{Name: "a"})
	s.AddDriver(driver{Name: "b", Length: int(cl.Finish), SecondTable: true})
	sweep := s.Sweep("warm")
	assert.Equal(t, harness.Intact, sweep["a"]["clFinish"])
	assert.Equal(t, harness.Intact, sweep["b"]["clFlush"])
	assert.Equal(t, harness.Refused(harness.API().Functions[cl.Finish], "CL_INVALID_OPERATION"), sweep["b"]["clFinish"])
}
