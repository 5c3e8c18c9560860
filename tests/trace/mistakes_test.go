//go:build linux

package trace_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"clmux/tests/harness"
)

const mistakes = "testdata/mistakes.c"

// mistakePatterns holds what the summary of each scenario says on any driver.
var mistakePatterns = map[string]string{
	"broken_builds": `error at line 3, column 9: use of undeclared identifier 'missing'.*\n    3 \|     a\[0\] = missing; // \\x1b\[2J\n {19}\^\n` +
		`(?s:.*)error at line 2, column 23: use of undeclared identifier 'renumbered'\n    in kernel_from`,
	"wrong_size": `argument 0 \(.*data\) of kernel k, given as 64 B; it takes a memory object(?s:.*)argument 1 \(.*scale\) of kernel k, given as 8 B` +
		`(?s:.*)not set: 0 \(.*data\) and 1 \(.*scale\)`,
	"host_pointer_as_argument": `(argument 0|the value) is 0x\w+, which is not a memory object`,
	"host_pointer_as_buffer":   `buffer is 0x\w+, which is not a memory object`,
	"dies_outside":             `Enqueued and not seen to end: kernel slow\.`,
}

func summaryOf(t *testing.T, driver harness.RealDriver, args ...string) string {
	s := on(t, driver)
	s.run(mistakes, args...)
	return s.tool("report", folder).Stdout
}

func TestMistakesAreExplained(t *testing.T) {
	t.Parallel()
	for scenario, want := range mistakePatterns {
		t.Run(scenario, func(t *testing.T) { assert.Regexp(t, want, summaryOf(t, harness.Oclgrind, scenario)) })
	}
}

func TestMistakesAreExplainedOnEveryDriver(t *testing.T) {
	harness.Slow(t)
	for _, driver := range harness.RealDrivers {
		for scenario, want := range mistakePatterns {
			assert.Regexp(t, want, summaryOf(t, driver, scenario), driver)
		}
	}
	for scenario, want := range map[string]string{
		"broken_builds":         `FAILURE: Cannot find symbol elsewhere`,
		"too_much_local_memory": `its arguments need 64 MiB of local memory`,
		"two_contexts":          `command_queue and buffer belong to different contexts, made in set_up .* and in two_contexts`,
		"profiling_off":         `the queue lacks CL_QUEUE_PROFILING_ENABLE, and was made in set_up`,
	} {
		assert.Regexp(t, want, summaryOf(t, harness.PoCL, scenario))
	}
}

func TestTooMuchLocalMemoryInAKernelsOwnArrays(t *testing.T) {
	assert.Contains(t, summaryOf(t, harness.Oclgrind, "too_much_local_memory", "static"), "it needs 64 MiB of local memory, and Oclgrind Simulator has 32 KiB")
	assert.Contains(t, summaryOf(t, harness.PoCL, "too_much_local_memory", "static"), "it needs 64 MiB of local memory, and ", "PoCL accepts the launch, and aborts")
}

func TestTheLogsAndSourcesOfFailedBuildsArePrintedAsText(t *testing.T) {
	s := on(t, harness.Oclgrind)
	s.run(mistakes, "broken_builds")
	text := s.tool("report", "--logs", folder).Stdout
	assert.Contains(t, text, "warning: equality comparison result unused")
	assert.Contains(t, text, "    1 | #line 2\n")
	assert.NotContains(t, text, "\x1b")
	assert.Contains(t, s.tool("report", "--logs", "--json", folder).Stdout, `"text": "#line 2\n`)
	assert.NotContains(t, s.tool("report", "--json", folder).Stdout, "#line")
}

func TestAProgramThatFallsBackAndPollsIsCorrect(t *testing.T) {
	report := onClockedDriver(t).record(mistakes, "falls_back")
	assert.True(t, report.OK, report.Problems())
	require.Len(t, report.Refusals, 2)
	assert.Equal(t, "CL_PROFILING_INFO_NOT_AVAILABLE", report.Refusals[1].Error)
}

func TestEqualProgramsShareARowAcrossProcesses(t *testing.T) {
	s := onClockedDriver(t)
	s.run(mistakes, "namesakes").Silent()
	kernels := s.record(mistakes, "namesakes").Kernels
	require.Len(t, kernels, 2)
	assert.Equal(t, []int{4, 2}, []int{kernels[0].Count, kernels[1].Count})
	assert.Equal(t, 2, strings.Count(s.tool("report", folder).Stdout, ", built in kernel_from (mistakes.c:"))
}

func TestIgnoredFindingsDoNotSetTheStatus(t *testing.T) {
	s := onClockedDriver(t)
	s.Run(s.Copy(program(t, portable), "leaky.bin"), "leaks").Silent()
	assert.Equal(t, 1, s.tool("report", folder, "--ignore", "failures,leaks:other").Code)
	assert.Contains(t, s.tool("report", folder, "--ignore", "failures", "--ignore", "leaks:leaky").Silent().Stdout, "Ignored 3 findings")
	assert.True(t, harness.ParseTraceReport(t, s.tool("report", folder, "--json", "--ignore", "leaks")).OK)
}
