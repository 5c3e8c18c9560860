//go:build linux

// Package synchronous tests the setting sync, on a driver that runs a command only when it is waited for.
package synchronous

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"clmux/tests/harness"
)

func onLazyDriver(t *testing.T) *harness.Scenario {
	s := harness.New(t)
	s.AddDriver(harness.Driver{Name: "lazy", Version: "3.0", Behaviour: "testdata/lazy.c"})
	s.Env["CLMUX_SYNC"] = "1"
	return s
}

func cases(t *testing.T) string { return harness.Program(t, "testdata/cases.c") }

func TestNothingIsWaitedForByDefault(t *testing.T) {
	s := onLazyDriver(t)
	delete(s.Env, "CLMUX_SYNC")
	s.Run(cases(t), "off").Silent()
}

func TestACommandIsWaitedForUnlessThatCouldHang(t *testing.T) {
	t.Parallel()
	for _, name := range []string{
		"plain", "references", "refusals", "other_queue", "one_variable", "released_unset", "fence", "set_to_error", "released_unused",
		"in_callback", "in_native_kernel", "after_callbacks", "extension_command", "extension_queue", "forked",
		"finish_after_set", "late_callback", "shared_queue", "free_needs_lock",
	} {
		t.Run(name, func(t *testing.T) { onLazyDriver(t).Run(cases(t), name).Silent() })
	}
}

func TestItSaysOnceWhyItStopsWaiting(t *testing.T) {
	t.Parallel()
	for name, reason := range map[string]string{
		"failed_kernel":  "the kernel faulty ended with CL_OUT_OF_RESOURCES",
		"many_callbacks": "the program has too many callback functions to follow",
		"semaphores":     "the program has looked up clEnqueueWaitSemaphoresKHR, which may wait for anything",
	} {
		t.Run(name, func(t *testing.T) {
			assert.Equal(t, "clmux: sync: "+reason+"; later commands are not waited for\n", onLazyDriver(t).Run(cases(t), name).OK().Stderr)
		})
	}
}

func TestTheReportNamesACommandThatFailsWithoutACrash(t *testing.T) {
	s := onLazyDriver(t)
	s.Env["CLMUX_TRACE"] = s.Path("traces")
	s.Run(cases(t), "failed_kernel_unasked").OK()
	failures := s.TraceReport("traces").Failures
	require.Len(t, failures, 1)
	assert.Equal(t, "clEnqueueTask", failures[0].Function)
	assert.Equal(t, "the kernel faulty ended with CL_OUT_OF_RESOURCES", failures[0].Message)
}

func TestRandomProgramsAgreeWithAModel(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct{ threads, mostUnset string }{
		"few user events":         {"1", "3"},
		"as many as are followed": {"1", "23"},
		"more than are followed":  {"1", "60"},
		"threads":                 {"4", "1"},
	} {
		t.Run(name, func(t *testing.T) {
			result := onLazyDriver(t).Run(harness.Program(t, "testdata/random.c"), "1", "20", c.threads, c.mostUnset).Silent()
			assert.Positive(t, result.Figure("waited"))
			assert.Positive(t, result.Figure("held"))
		})
	}
}

func TestALongRunTakesNoMoreMemory(t *testing.T) {
	s := onLazyDriver(t)
	s.Env["LAZY_NEW_HANDLES"] = "1"
	assert.Less(t, s.Run(cases(t), "growth").Silent().Figure("growth"), 64, "KiB")
}

func TestATraceHasOnlyTheProgramsCalls(t *testing.T) {
	s := onLazyDriver(t)
	s.Env["CLMUX_TRACE"] = s.Path("traces")
	s.Run(cases(t), "other_queue").Silent()
	functions := s.TraceReport("traces").Functions
	for name, count := range map[string]int{"clEnqueueReadBuffer": 4, "clWaitForEvents": 0, "clFlush": 1, "clReleaseEvent": 1} {
		assert.Equal(t, count, harness.Named(functions, name).Count, name)
	}
}
