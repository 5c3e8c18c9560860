//go:build linux

// Package stress_test stresses the library with threads, signals and forks, and runs it under sanitizers.
package stress_test

import (
	"fmt"
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"clmux/tests/harness"
)

const threads = 64

// addEchoes registers the three drivers of testdata/echo.h.
func addEchoes(t testing.TB, s *harness.Scenario, c harness.Toolchain) *harness.Scenario {
	withoutOldCalls := map[string]harness.Slot{"clEnqueueTask": harness.Null, "clCreateCommandQueue": harness.Null}
	for number, driver := range []harness.Driver{
		{Version: "1.1", Length: harness.SlotsOf("1.1"), Slots: map[string]harness.Slot{"clEnqueueTask": harness.Null}},
		{Version: "3.0", Slots: withoutOldCalls},
		{Version: "3.0", Slots: withoutOldCalls, ICD: harness.ICD2Bare},
	} {
		driver.Name, driver.Behaviour = strconv.Itoa(number), "testdata/echo.c"
		driver.Extensions, driver.Devices = "cl_khr_icd cl_echo", []harness.Device{{Name: "echo"}}
		name := "echo" + driver.Name
		s.Register(name, c.Driver(t, s.Path(harness.Libraries, "lib"+name+".so"), driver).Path)
	}
	s.Timeout = 3 * time.Minute
	return s
}

func withEchoes(t testing.TB) *harness.Scenario {
	return addEchoes(t, harness.New(t), harness.Native())
}

func scan(t *testing.T, result harness.Result, prefix, format string, values ...any) {
	lines := result.Lines(prefix + " ")
	require.Len(t, lines, 1, result)
	_, err := fmt.Sscanf(lines[0], format, values...)
	require.NoError(t, err, result)
}

// usage is a process's use of resources at one moment.
type usage struct{ kib, threads, descriptors int }

func usageAt(t *testing.T, result harness.Result, when string) (h usage) {
	scan(t, result, when, "%d KiB, %d threads, %d descriptors", &h.kib, &h.threads, &h.descriptors)
	return h
}

func assertNoGrowth(t *testing.T, result harness.Result, slackKiB int) {
	t.Log(result.Stdout)
	warm, end := usageAt(t, result, "warm"), usageAt(t, result, "end")
	assert.LessOrEqual(t, end.kib, warm.kib+slackKiB, "KiB of memory")
	assert.Equal(t, warm.threads, end.threads, "threads")
	assert.Equal(t, warm.descriptors, end.descriptors, "descriptors")
}

func storm(t *testing.T, s *harness.Scenario, calls, forks int) {
	result := s.Run(harness.Program(t, "testdata/storm.c"), strconv.Itoa(threads), strconv.Itoa(calls), strconv.Itoa(forks)).Silent()
	var callsMade, forksMade, signals int
	scan(t, result, "made", "%d calls, %d forks, %d signals", &callsMade, &forksMade, &signals)
	assert.Equal(t, calls, callsMade)
	assert.Equal(t, forks, forksMade)
	assert.Greater(t, signals, threads)
	// The handler's 16 KiB, with the kernel's frame, land on each thread's stack sooner or later.
	assertNoGrowth(t, result, threads*24+1024)
}

func churn(t *testing.T, count int) {
	assertNoGrowth(t, withEchoes(t).Run(harness.Program(t, "testdata/churn.c"), strconv.Itoa(count)).Silent(), 1024)
}

func TestThreadsSignalsAndForksTogether(t *testing.T) {
	storm(t, withEchoes(t), 8_000_000, 2*threads)
}

func TestThreadsSignalsAndForksUnderALayer(t *testing.T) {
	s := withEchoes(t)
	s.AddLayer(harness.Layer{Name: "spy", Quiet: true})
	storm(t, s, 1_600_000, threads)
}

func TestShortLivedThreadsLeaveNothingBehind(t *testing.T) { churn(t, 20_000) }

func TestHundredsOfThreadsAreInsideTranslatedCallsAtOnce(t *testing.T) {
	const crowd = 300
	result := withEchoes(t).Run(harness.Program(t, "testdata/crowd.c"), strconv.Itoa(crowd)).Silent()
	assert.Equal(t, 1, usageAt(t, result, "end").threads)
}

func BenchmarkLatencyUnderContention(b *testing.B) {
	s, program := withEchoes(b), harness.Program(b, "-O2", "testdata/latency.c")
	fmt.Printf("\n%-24s%10s%10s%10s%10s\n", "ns a call, with the clock", "median", "99%", "99.99%", "sleeps")
	for _, count := range []string{"1", "2", "8", "64", "256"} {
		for _, kind := range []string{"forwarded", "translated", "failing"} {
			fmt.Printf("%-11s%4s threads %s", kind, count, s.Run(program, count, kind).Silent().Stdout)
		}
	}
}
