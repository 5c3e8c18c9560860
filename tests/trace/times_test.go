//go:build linux

package trace_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"clmux/tests/harness"
)

func TestKernelTimesAreThoseOfTheProgramsOwnEvents(t *testing.T) {
	onClockedDriverAndPoCL(t, func(t *testing.T, s traced) {
		result := s.run(portable, "profiled").Silent()
		for _, name := range []string{"slow", "quick"} {
			kernel := harness.Named(s.TraceReport(folder).Kernels, name)
			assert.EqualValues(t, result.Figure(name), kernel.Total)
			assert.Positive(t, kernel.Total)
			assert.Equal(t, 10, kernel.Timed)
		}
	})
}

func TestEveryCommandGetsItsTimes(t *testing.T) {
	t.Parallel()
	for scenario, commands := range map[string]int{"clean": 10, "backlog": 5001, "borrows": 0} {
		t.Run(scenario, func(t *testing.T) {
			onClockedDriverAndPoCL(t, func(t *testing.T, s traced) { assertCleanAndTimed(t, s.record(portable, scenario), commands) })
		})
	}
	for scenario, commands := range map[string]int{"threads_churn": 40 * 250, "overlaps": 400} {
		t.Run(scenario, func(t *testing.T) { assertCleanAndTimed(t, on(t, harness.PoCL).record(linux, scenario), commands) })
	}
}

func assertCleanAndTimed(t *testing.T, report harness.TraceReport, commands int) {
	assert.Empty(t, report.Problems())
	assert.Zero(t, report.Processes[0].Untimed)
	for _, device := range report.Devices {
		commands -= device.Commands
	}
	assert.Zero(t, commands)
}

// The recorder's callback for the last command may run after the program's callback, and so after the program has
// exited.
func TestAProgramThatWaitsByCallbackGetsItsTimes(t *testing.T) {
	report := on(t, harness.PoCL).record(linux, "waits_by_callback")
	assert.Empty(t, report.Problems())
	assert.Equal(t, 100, harness.Named(report.Kernels, "slow").Timed)
	assert.GreaterOrEqual(t, harness.Named(report.Kernels, "quick").Timed, 99)
}

func TestTracingIsInvisibleToTheProgram(t *testing.T) {
	t.Parallel()
	compare := func(t *testing.T, s traced, timed int, args ...string) {
		got := s.run(portable, args...).OK().Stdout
		assert.Equal(t, timed, harness.Named(s.TraceReport(folder).Kernels, "quick").Timed)
		delete(s.Env, "CLMUX_TRACE")
		assert.Equal(t, s.run(portable, args...).OK().Stdout, got)
		assert.Contains(t, got, "profiling: -7\n")
		assert.Contains(t, got, "profiling: 0\n")
	}
	// An unknown driver's events may count as references to others, so the queries cost it the times.
	t.Run("clocked", func(t *testing.T) { compare(t, onClockedDriver(t), 0, "looks_around", "closely") })
	t.Run("PoCL", func(t *testing.T) { compare(t, on(t, harness.PoCL), 6, "looks_around") })
}

func TestHostTimesAreThoseOfTheSystemsClock(t *testing.T) {
	s := onClockedDriver(t)
	result := s.run(linux, "sleeps").Silent()
	calls := s.calls("clFinish")
	require.Len(t, calls, 2)
	// The kernel may be slewing its clock, by this much at most.
	const slew = 0.001
	assert.GreaterOrEqual(t, float64(calls[1].Start-*calls[0].End), float64(result.Figure("inner"))*(1-slew))
	assert.LessOrEqual(t, float64(*calls[1].End-calls[0].Start), float64(result.Figure("outer"))*(1+slew))
}
