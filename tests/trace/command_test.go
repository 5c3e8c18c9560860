//go:build linux

package trace_test

import (
	"os"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"

	"clmux/tests/harness"
)

// forTraceCommand returns a scenario that sets neither the library's path nor the trace folder, so that clmux trace
// must supply both.
func forTraceCommand(t *testing.T) traced {
	needsNoEmulator(t)
	s := onClockedDriver(t)
	delete(s.Env, "CLMUX_TRACE")
	delete(s.Env, "LD_LIBRARY_PATH")
	return s
}

func TestTraceRecordsAndSummarisesOnStandardError(t *testing.T) {
	s := forTraceCommand(t)
	for _, name := range []string{"clmux-trace", "clmux-trace-2"} {
		result := s.tool("trace", "--select", "clocked", "--", program(t, portable), "profiled").OK()
		assert.Equal(t, "slow 40960\nquick 640\n", result.Stdout)
		assert.Regexp(t, `(?m)^  slow +10 +41\.0 us`, result.Stderr)
		assert.Contains(t, result.Stderr, "The trace is in "+name+";")
		assert.Len(t, s.TraceReport(name).Processes, 1)
	}
}

func TestTraceSummarisesOnlyItsOwnRun(t *testing.T) {
	s := forTraceCommand(t)
	assert.Contains(t, s.tool("trace", "-o", folder, program(t, portable), "leaks").OK().Stderr, "never released")
	second := s.tool("trace", "-o", folder, "--limit", "1M", program(t, portable), "many_calls", "100000").OK().Stderr
	assert.NotContains(t, second, "never released")
	assert.Contains(t, second, "limit of 1 MiB")
	assert.Contains(t, second, "also holds 1 earlier trace")
}

func TestTraceLeavesIgnoredFindingsOutOfItsSummary(t *testing.T) {
	summary := forTraceCommand(t).tool("trace", "--ignore", "leaks", program(t, portable), "leaks").OK().Stderr
	assert.NotContains(t, summary, "never released")
	assert.Contains(t, summary, "Ignored 3 findings")
}

func TestTraceEndsAsTheProgramDid(t *testing.T) {
	s := forTraceCommand(t)
	assert.Equal(t, 98, s.tool("trace", program(t, portable), "no_such_scenario").Code)
	assert.NoDirExists(t, s.Path("clmux-trace"), "nothing was recorded")
	assert.Equal(t, 127, s.tool("trace", "no-such-program").Code)
	assert.Equal(t, syscall.SIGKILL, s.tool("trace", program(t, linux), "forks").Signal)

	crashed := s.tool("trace", program(t, portable), "crash")
	assert.Equal(t, syscall.SIGSEGV, crashed.Signal)
	assert.Regexp(t, `(?s)^clmux: the program was ended by SIGSEGV.*Calls that never returned\n  clCreateBuffer\(`, crashed.Stderr)
	assert.NotContains(t, crashed.Stderr, "goroutine")
}

func TestTracePassesOnInputDescriptorsAndIgnoredSignals(t *testing.T) {
	s := forTraceCommand(t)
	if os.Getenv("CLMUX_TEST_CC") != "" {
		t.Skip("the shell that it traces is built for this machine")
	}
	const script = `trap '' HUP; echo given | "$0" trace sh -c 'kill -HUP $$; cat >&7' 7>&1`
	result := s.Exec("sh", "-c", script, harness.Built(t, "clmux")).OK()
	assert.Equal(t, "given\n", result.Stdout)
	assert.Contains(t, result.Stderr, "nothing was recorded")
}

func TestALongReportShowsProgressOnATerminal(t *testing.T) {
	needsNoEmulator(t)
	s := onClockedDriver(t)
	s.run(portable, "many_calls", "10000").Silent()
	s.Env["TERM"], s.Env["TOOL"] = "xterm", harness.Built(t, "clmux")
	// The timeline fills a FIFO, so the report lasts until its progress has been seen.
	const script = `stty cols 40; mkfifo timeline
		{ until grep -q '[0-9]%' screen; do sleep 0.1; done; cat; } <timeline >/dev/null &
		"$TOOL" report --timeline timeline "$CLMUX_TRACE" >summary`
	shown := s.Exec(harness.NeedTool(t, "script"), "-qfc", script, "screen").OK().Stdout
	assert.Regexp(t, `\d+% of \S+\.\.\.\r\x1b\[K$`, shown, "the name is truncated, not the percentage, and the line is cleared")
	assert.NotContains(t, s.Exec("cat", "summary").OK().Stdout, "\x1b")
}

func TestAReportThatWaitsForItsReaderCanBeEnded(t *testing.T) {
	needsNoEmulator(t)
	s := onClockedDriver(t)
	s.run(portable, "many_calls", "10000").Silent()
	report := func(script string) harness.Result {
		return s.Exec("sh", "-c", `rm -f pipe; mkfifo pipe; `+script, harness.Built(t, "clmux"), folder)
	}

	left := report(`head -c 1 pipe >/dev/null & "$0" report --timeline pipe "$1"`)
	assert.Equal(t, 1, left.Code)
	assert.Contains(t, left.Stderr, "write pipe: broken pipe")
	for _, output := range []string{"--timeline pipe", "--calls >pipe"} {
		stalled := report(`"$0" report "$1" ` + output + ` & exec <pipe; head -c 1; kill $!; wait $!`)
		assert.Equal(t, 128+int(syscall.SIGTERM), stalled.Code, output)
	}
}

func TestUsageErrors(t *testing.T) {
	s := onClockedDriver(t)
	for message, args := range map[string][]string{
		"trace takes a PROGRAM": {"trace"},
		`"5" is not a size`:     {"trace", "--limit", "5", "true"},
		"report takes one DIR":  {"report"},
		`"leak" is not a kind`:  {"trace", "--ignore", "leak", "true"},
		"give one of them":      {"report", "--logs", "--calls", "absent"},
		"holds no trace":        {"report", s.Mkdir("empty")},
		"no such file":          {"report", "absent"},
	} {
		result := s.tool(args...)
		assert.Equal(t, 2, result.Code, message)
		assert.Contains(t, result.Stderr, message)
	}
}
