//go:build linux

package trace_test

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"clmux/tests/harness"
)

const secondModule = "testdata/second_module.c"

// runHost runs a scenario of testdata/descriptors.c.
func (s traced) runHost(args ...string) harness.Result {
	s.t.Helper()
	result := s.Run(harness.Program(s.t, "testdata/descriptors.c", harness.Native().Shared(s.t, "-g", secondModule)), args...).Silent()
	for _, reason := range result.Lines("skip ") {
		s.t.Skip(reason)
	}
	return result
}

func TestRecordingGoesOnAndLaterCallersAreNamed(t *testing.T) {
	t.Parallel()
	for _, name := range []string{"runs_out_of_descriptors", "changes_its_root", "gives_up_root", "reuses_every_descriptor", "forks_generations"} {
		t.Run(name, func(t *testing.T) {
			s := onClockedDriver(t)
			s.runHost(name)
			report := s.TraceReport(folder)
			for _, process := range report.Processes {
				assert.Empty(t, process.CutShort)
			}
			assert.Equal(t, 20002, harness.Named(report.Functions, "clSetKernelArg").Count)
			require.Len(t, report.Leaks, 1)
			report.Leaks[0].Caller.AssertAt(t, secondModule, "leak_in_library", "leak")
		})
	}
}

func TestOnlyTheTraceItselfIsOpenedAgain(t *testing.T) {
	t.Parallel()
	for _, replacement := range []string{"file", "link", "nothing"} {
		t.Run(replacement, func(t *testing.T) {
			s := onClockedDriver(t)
			s.runHost("replaces_the_trace", replacement)
			assert.NotEmpty(t, s.TraceReport("moved.cltrace").Processes[0].CutShort)
		})
	}
}

func TestADeletedTraceStopsGrowing(t *testing.T) {
	onClockedDriver(t).runHost("deletes_the_trace")
}

func TestChildrenDoNotKeepTheirAncestorsTracesOpen(t *testing.T) {
	counts := onClockedDriver(t).runHost("forks_generations").Lines("descriptors ")
	require.Len(t, counts, 4)
	assert.Len(t, slices.Compact(counts), 1)
}

func TestAnotherProgramDoesNotInheritTheTrace(t *testing.T) {
	needsNoEmulator(t)
	descriptors := onClockedDriver(t).runHost("starts_a_program").Stdout
	assert.Contains(t, descriptors, " 2 -> ")
	assert.NotContains(t, descriptors, ".cltrace")
}
