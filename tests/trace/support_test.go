//go:build linux

// Package trace_test records C programs with the built library, and reads the traces with the built tool.
package trace_test

import (
	"encoding/json"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"clmux/tests/harness"
)

const (
	portable = "testdata/portable.c"
	linux    = "testdata/linux.c"
	refused  = "testdata/refused.c"
	folder   = "traces/here"
)

// traced is a scenario whose programs are traced.
type traced struct {
	*harness.Scenario
	t *testing.T
}

func on(t *testing.T, driver harness.RealDriver) traced {
	s := harness.New(t)
	s.AddReal(driver)
	s.Env["CLMUX_TRACE"] = folder
	return traced{s, t}
}

// onClockedDriver returns a scenario with the fake driver of testdata/clocked.c, whose commands take known times.
func onClockedDriver(t *testing.T) traced {
	s := harness.New(t)
	s.Register("clocked", harness.Native().Shared(t, "testdata/clocked.c"))
	s.Env["CLMUX_TRACE"] = folder
	return traced{s, t}
}

func onClockedDriverAndPoCL(t *testing.T, test func(t *testing.T, s traced)) {
	t.Parallel()
	t.Run("clocked", func(t *testing.T) { test(t, onClockedDriver(t)) })
	t.Run("PoCL", func(t *testing.T) { test(t, on(t, harness.PoCL)) })
}

func program(t *testing.T, source string) string { return harness.Program(t, "-g", source) }

func (s traced) run(source string, args ...string) harness.Result {
	s.t.Helper()
	return s.Run(program(s.t, source), args...)
}

// record runs a C scenario, which must succeed with nothing on standard error, and returns the report of its trace.
func (s traced) record(source string, args ...string) harness.TraceReport {
	s.t.Helper()
	s.run(source, args...).Silent()
	return s.TraceReport(folder)
}

func (s traced) tool(args ...string) harness.Result {
	s.t.Helper()
	return s.Run(harness.Built(s.t, "clmux"), args...)
}

func (s traced) files() []string {
	paths, err := filepath.Glob(s.Path(folder, "*"))
	require.NoError(s.t, err)
	return paths
}

// call is a line of report --calls --json.
type call struct {
	Function, Command, Status string
	Thread                    int
	Start                     int64  `json:"start_ns"`
	End                       *int64 `json:"end_ns"`
	Arguments                 map[string]string
}

func (s traced) calls(function string) (calls []call) {
	for line := range strings.Lines(s.tool("report", "--calls", "--json", folder).Stdout) {
		var c call
		require.NoError(s.t, json.Unmarshal([]byte(line), &c), line)
		if c.Function == function {
			calls = append(calls, c)
		}
	}
	return calls
}

func needsNoEmulator(t *testing.T) {
	if len(harness.Launcher()) > 0 {
		t.Skip("an emulated program cannot start another, and resource limits do not apply to it")
	}
}
