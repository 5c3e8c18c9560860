//go:build linux

package trace_test

import (
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"clmux/internal/tracefile"
	"clmux/tests/harness"
)

const harmless = "testdata/harmless.c"

// onStrictDriver returns a scenario with the fake driver of testdata/strict.c, which complains of what would harm a real one.
func onStrictDriver(t *testing.T) traced {
	s := harness.New(t)
	s.Register("strict", harness.Native().Shared(t, "testdata/strict.c"))
	s.Env["CLMUX_TRACE"] = folder
	return traced{s, t}
}

// assertPrints checks that a scenario prints the same with and without tracing, and that the driver does not complain.
func (s traced) assertPrints(want, scenario string) {
	s.t.Helper()
	assert.Equal(s.t, want, s.run(harmless, scenario).Silent().Stdout)
	delete(s.Env, "CLMUX_TRACE")
	assert.Equal(s.t, want, s.run(harmless, scenario).Silent().Stdout)
}

func TestAProgramCannotTellAndGetsTheTimesThatAreSafe(t *testing.T) {
	t.Parallel()
	for scenario, want := range map[string]struct {
		timed  int
		output string
	}{
		"waits_in_order":             {203, ""},
		"waits_across_queues":        {4, ""},
		"waits_out_of_order":         {3, ""},
		"waits_by_callback":          {2, "called with 0\n"},
		"jumps_out_of_a_callback":    {1, ""},
		"releases_buffers":           {1, "at most 64 MiB are kept: 1\nafter a wait: 0\n"},
		"awaits_destructors":         {1, "destroyed\nreleased a buffer\ndestroyed\nreleased its event\ndestroyed\nreleased a program\n"},
		"releases_sub_buffers":       {2, "destroyed\nreleased\n"},
		"rebuilds":                   {1, "rebuilt: 0\n"},
		"counts_references":          {0, "references: 1 1 1\n"},
		"hears_errors":               {1, "refused\nrefused\n-30 -54\nrefused\n-30 -54\n"},
		"callbacks_release_programs": {0, "references: 1\nbuild: -11\nalive: 0\nreferences: 1\nlink: -17\n"},
		"uses_the_queue_extension":   {1, "a bad queue: -30\na good queue: 0, with bits 0 and a list of 0 bytes\n"},
		"changes_properties":         {0, "0 to 0\n0 to 2\n"},
		"asks_for_times":             {1, "times: -7\n"},
	} {
		t.Run(scenario, func(t *testing.T) {
			s := onStrictDriver(t)
			s.assertPrints(want.output, scenario)
			kernels := s.TraceReport(folder).Kernels
			slow := harness.Named(kernels, "slow")
			assert.Equal(t, []int{want.timed, want.timed, 0}, []int{slow.Count, slow.Timed, harness.Named(kernels, "quick").Timed})
		})
	}
}

func TestADriverThatGivesTimesOnAnyQueueStillDoes(t *testing.T) {
	s := onStrictDriver(t)
	s.Env["STRICT_AS_RUSTICL"] = "1"
	s.assertPrints("times: 0\n", "asks_for_times")
}

func TestProfilingStaysHiddenIfTheDriverIgnoresAChange(t *testing.T) {
	s := onStrictDriver(t)
	s.Env["STRICT_IGNORES_PROPERTIES"] = "1"
	s.assertPrints("0 to 0\n0 to 0\n", "changes_properties")
}

func TestTheLogOfErrorsHoldsAProgramThatACallbackReleases(t *testing.T) {
	s := onStrictDriver(t)
	s.Env["CLMUX_TRACE"], s.Env["CLMUX_DEBUG"] = "off", "errors"
	result := s.run(harmless, "callbacks_release_programs").OK()
	assert.Equal(t, "references: 1\nbuild: -11\nalive: 0\nreferences: 1\nlink: -17\n", result.Stdout)
	assert.Equal(t, 1, strings.Count(result.Stderr, "build log: error: asked to fail"))
	assert.NotContains(t, result.Stderr, "strict:")
}

const unfinished = "strict: a question about an unfinished command\n"

func TestABlockingWriteThatReturnsEarlyIsAskedAboutOnceAndLosesNoTime(t *testing.T) {
	s := onStrictDriver(t)
	s.Env["STRICT_WRITES_LATER"] = "1"
	assert.Equal(t, unfinished+unfinished, s.run(harmless, "writes_blocking").OK().Stderr, "the end and the status of one command")
	assert.Zero(t, s.TraceReport(folder).Processes[0].Untimed)
}

func TestOnlyAFullListMakesTheRecorderLook(t *testing.T) {
	t.Parallel()
	const beyond = 5000
	commands := strconv.Itoa(tracefile.MaxPending + beyond)
	t.Run("ended", func(t *testing.T) {
		assert.Equal(t, tracefile.MaxPending+beyond, onStrictDriver(t).record(harmless, "overflows", commands, "flushing").Kernels[0].Timed)
	})
	t.Run("unfinished", func(t *testing.T) {
		s := onStrictDriver(t)
		assert.Equal(t, unfinished+unfinished, s.run(harmless, "overflows", commands).OK().Stderr)
		assert.Equal(t, tracefile.MaxPending, s.TraceReport(folder).Kernels[0].Timed)
	})
}
