//go:build linux

package windows

import (
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"clmux/tests/harness"
	"clmux/tests/wine"
)

const tracedSource = "../trace/testdata/portable.c"

// traceInto uses the machine's settings, since Wine's processes are elevated and take no folder from a variable.
func traceInto(t *testing.T, s *wine.Scenario, folder string) (settings string) {
	settings = filepath.Join(s.MachineFolder(), "clmux.conf")
	require.NoError(t, os.MkdirAll(filepath.Dir(settings), 0o755))
	require.NoError(t, os.WriteFile(settings, []byte("trace = "+wine.Path(s.Path(folder))+"\n"), 0o644))
	return settings
}

func reportOnLinux(t *testing.T, s *wine.Scenario, folder string) harness.TraceReport {
	return harness.ParseTraceReport(t, s.Exec(harness.Built(t, "clmux"), "report", "--json", s.Path(folder)))
}

func traceReport(t *testing.T, s *wine.Scenario, folder string) harness.TraceReport {
	return harness.ParseTraceReport(t, s.Run(s.Arch.Built(t, "clmux.exe"), "report", "--json", wine.Path(s.Path(folder))))
}

func TestTracingNamesTheUsersLineBehindTheBindings(t *testing.T) {
	harness.Slow(t)
	harness.NeedFile(t, "/usr/include/CL/opencl.hpp")
	const source = "../trace/testdata/bindings.cpp"
	wine.Each(t, func(t *testing.T, s *wine.Scenario) {
		traceInto(t, s, "traces")
		s.Register(wine.Path(s.Copy(s.CC.Shared(t, "../trace/testdata/clocked.c"), wine.Drivers+"/clocked.dll")))
		s.Run(s.CC.Program(t, "-g", "-O0", "-static", source, "../trace/testdata/CL/frameless.c", "-lstdc++")).Silent()
		report := traceReport(t, s, "traces")
		require.Len(t, report.Leaks, 2)
		report.Leaks[0].Caller.AssertAt(t, source, "leaks", "large")
		report.Leaks[1].Caller.AssertAt(t, source, "leaks", "small")
		query := slices.IndexFunc(report.Failures, func(p harness.Problem) bool { return p.Function == "clGetMemObjectInfo" })
		require.GreaterOrEqual(t, query, 0)
		report.Failures[query].Caller.AssertAt(t, source, "fails", "query")
	})
}

func TestTracing(t *testing.T) {
	wine.Either(t, func(t *testing.T, s *wine.Scenario) {
		settings := traceInto(t, s, "traces")
		s.Register(wine.Path(s.Copy(s.CC.Shared(t, "../trace/testdata/clocked.c"), wine.Drivers+"/clocked.dll")))
		program := s.Copy(s.CC.Program(t, "-g", tracedSource), wine.Programs+"/portable.exe")
		record := func(scenario string, args ...string) (harness.Result, harness.TraceReport) {
			require.NoError(t, os.RemoveAll(s.Path("traces")))
			return s.Run(program, append([]string{scenario}, args...)...), traceReport(t, s, "traces")
		}

		_, report := record("backlog")
		assert.EqualValues(t, 5000*64, harness.Named(report.Kernels, "quick").Total)
		assert.Empty(t, report.Problems())
		assert.Equal(t, "exited", report.Processes[0].Stage)

		_, report = record("leaks")
		require.Len(t, report.Leaks, 3)
		report.Leaks[0].Caller.AssertAt(t, tracedSource, "leaks", "buffers")
		assert.Equal(t, report.Leaks[0].Message, reportOnLinux(t, s, "traces").Leaks[0].Message, "any tool reads any target's trace")

		_, report = record("use_after_release")
		require.Len(t, report.UsesAfterRelease, 2)
		report.UsesAfterRelease[0].ReleasedBy.AssertAt(t, tracedSource, "use_after_release", "release")

		result, report := record("crash")
		assert.NotZero(t, result.Code)
		require.Len(t, report.Unreturned, 1)
		report.Unreturned[0].Caller.AssertAt(t, tracedSource, "crash", "crash")

		tool := s.Arch.Built(t, "clmux.exe")
		require.NoError(t, os.RemoveAll(s.Path("traces")))
		kill := s.Start(program, "hang")
		s.AwaitHang(func() harness.Result { return s.Run(tool, "report", wine.Path(s.Path("traces"))) })
		kill()
		report = traceReport(t, s, "traces")
		require.Len(t, report.Unreturned, 1)
		report.Unreturned[0].Caller.AssertAt(t, tracedSource, "hang", "hang")

		require.NoError(t, os.RemoveAll(s.Path("traces")))
		handles := s.Run(s.CC.Program(t, "../trace/testdata/windows_handles.c")).Silent()
		assert.Equal(t, []int{1, 0}, []int{handles.Figure("open"), handles.Figure("inheritable")})
		assert.Equal(t, 20000, harness.Named(reportOnLinux(t, s, "traces").Functions, "clGetDeviceIDs").Timed)

		summary := s.Run(tool, "trace", "-o", wine.Path(s.Path("traces")), "--", wine.Path(program), "profiled").OK()
		assert.Equal(t, "slow 40960\nquick 640\n", summary.Stdout)
		assert.Regexp(t, `slow +10 +41\.0 us`, summary.Stderr)

		traced := s.Run(program, "looks_around", "closely").Silent().Stdout
		require.NoError(t, os.Remove(settings))
		assert.Equal(t, s.Run(program, "looks_around", "closely").Silent().Stdout, traced)
		assert.Contains(t, s.Run(tool, "trace", "-o", wine.Path(s.Path("none")), wine.Path(program), "clean").OK().Stderr, "a privileged process ignores CLMUX_TRACE")
	})
}

// On 32-bit Windows a relay must remove its arguments from the stack, as the callback that it stands for would.
func TestTracingPassesCallbacksAndTheQueueExtensionOn(t *testing.T) {
	wine.Each(t, func(t *testing.T, s *wine.Scenario) {
		traceInto(t, s, "traces")
		s.Register(wine.Path(s.Copy(s.CC.Shared(t, "../trace/testdata/strict.c"), wine.Drivers+"/strict.dll")))
		program := s.Copy(s.CC.Program(t, "../trace/testdata/harmless.c"), wine.Programs+"/harmless.exe")
		for scenario, want := range map[string]string{
			"waits_by_callback": "called with 0", "awaits_destructors": "released a program", "hears_errors": "-30 -54", "uses_the_queue_extension": "a good queue: 0",
		} {
			assert.Contains(t, s.Run(program, scenario).Silent().Stdout, want)
		}
		timed := 0
		for _, kernel := range reportOnLinux(t, s, "traces").Kernels {
			timed += kernel.Timed
		}
		assert.Equal(t, 2+1+1+1, timed)
	})
}
