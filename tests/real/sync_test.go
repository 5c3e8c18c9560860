//go:build linux

package real_test

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"clmux/tests/harness"
)

func withSync(t *testing.T, driver harness.RealDriver) setup {
	s := with(t, driver)
	s.Env["CLMUX_SYNC"] = "1"
	return s
}

// These drivers start no command until its queue is flushed, so the race always goes the same way.
func TestSyncChangesTheResultOfARace(t *testing.T) {
	t.Parallel()
	for _, driver := range []harness.RealDriver{harness.Rusticl, harness.Oclgrind} {
		t.Run(driver.Platform, func(t *testing.T) {
			s, program := with(t, driver), harness.Program(t, "testdata/unsynchronised.c", "-g")
			assert.Zero(t, s.Run(program, "race").OK().Figure("result"))
			assert.Equal(t, 42, s.Exec(harness.Built(t, "clmux"), "run", "--sync", "--", program, "race").OK().Figure("result"))
		})
	}
}

func TestWithSyncTheReportNamesAKernelThatCrashes(t *testing.T) {
	s := with(t, harness.PoCL)
	result := s.Exec(harness.Built(t, "clmux"), "trace", "--sync", "-o", "traces", "--", harness.Program(t, "testdata/unsynchronised.c", "-g"), "crash")
	require.Contains(t, result.Stderr, "SIGSEGV")
	unreturned := s.TraceReport("traces").Unreturned
	require.Len(t, unreturned, 1)
	assert.Equal(t, "clEnqueueNDRangeKernel", unreturned[0].Function)
	assert.Contains(t, unreturned[0].Message, "stray")
}

func TestSyncDoesNotHangARealDriver(t *testing.T) {
	t.Parallel()
	for _, driver := range slices.Concat(harness.RealDrivers, []harness.RealDriver{harness.CondaPoCL, harness.IntelCPU}) {
		t.Run(driver.Name, func(t *testing.T) {
			if driver.Name == harness.CondaPoCL.Name || driver.Name == harness.IntelCPU.Name {
				harness.Slow(t)
			}
			s := withSync(t, driver)
			for _, name := range []string{"other_queue", "finish_after_set", "late_callback", "in_callback", "callback_needs_lock"} {
				t.Log(name)
				s.Run(harness.Program(t, "../synchronous/testdata/cases.c"), name).Silent()
			}
			random := harness.Program(t, "../synchronous/testdata/random.c")
			s.Run(random, "1", "10", "1", "5").Silent()
			// These two fail on any loader if threads share a queue.
			if driver.Name != harness.Clover.Name && driver.Name != harness.Oclgrind.Name {
				s.Run(random, "1", "5", "4", "1").Silent()
			}
		})
	}
}

func TestSyncWithPyopenclInForkedWorkers(t *testing.T) {
	harness.Slow(t)
	s := withSync(t, harness.PoCL)
	assert.Equal(t, squares+squares+squares, s.RunTool(python, s.pyopencl("fork", harness.PoCL)...).Silent().Stdout)
}
