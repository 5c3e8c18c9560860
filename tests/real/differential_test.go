//go:build linux

package real_test

import (
	"fmt"
	"maps"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"clmux/tests/harness"
)

// Between them, these seeds have threads, a rebuild, a link and a build that fails.
func TestRandomProgramsCannotTellThatTheyAreObserved(t *testing.T) {
	t.Parallel()
	for _, driver := range harness.RealDrivers {
		t.Run(driver.Name, func(t *testing.T) { compareModes(t, driver, 37, 40) })
	}
}

// A process reaches the trace's limit only once, so the seeds are spread over many.
func TestManyRandomProgramsCannotTellThatTheyAreObserved(t *testing.T) {
	harness.Slow(t)
	t.Parallel()
	const seeds, seedsPerProcess = 100, 10
	drivers := append(slices.Clone(harness.RealDrivers), harness.CondaPoCL)
	if runtime.GOARCH == "amd64" {
		drivers = append(drivers, harness.IntelCPU)
	}
	for _, driver := range drivers {
		for first := 1; first <= seeds; first += seedsPerProcess {
			t.Run(fmt.Sprint(driver.Name, " from ", first), func(t *testing.T) { compareModes(t, driver, first, first+seedsPerProcess-1) })
		}
	}
}

// compareModes runs testdata/differential plain and in each mode that observes calls. It requires
// the same transcript, and proof that the mode was on.
func compareModes(t *testing.T, driver harness.RealDriver, firstSeed, lastSeed int) {
	s := with(t, driver)
	// Freed memory is overwritten at once, so that a question to a released object crashes.
	s.Env["MALLOC_PERTURB_"], s.Env["GLIBC_TUNABLES"] = "85", "glibc.malloc.tcache_count=0"
	sources, err := filepath.Glob("testdata/differential/*.c")
	require.NoError(t, err)
	program := harness.Program(t, sources...)
	run := func(settings map[string]string) harness.Result {
		mode := *s.Scenario
		mode.Env = maps.Clone(s.Env)
		maps.Copy(mode.Env, settings)
		return mode.Run(program, strconv.Itoa(firstSeed), strconv.Itoa(lastSeed))
	}

	plain := run(nil).OK()
	require.Contains(t, plain.Stdout, "\ndriver "+driver.Platform)
	require.Len(t, plain.Lines("seed "), lastSeed-firstSeed+1)
	launches := len(plain.Lines("clEnqueueNDRangeKernel = "))
	requireSameWith := func(settings map[string]string) harness.Result {
		observed := run(settings)
		require.Empty(t, firstDifference(plain.Stdout, observed.Stdout), "with %v: %s", settings, observed)
		return observed.OK()
	}

	requireSameWith(map[string]string{"CLMUX_TRACE": s.Path("whole")})
	whole := s.TraceReport("whole")
	require.Len(t, whole.Processes, 1)
	assert.Empty(t, whole.Processes[0].CutShort)
	assert.Equal(t, launches, harness.Named(whole.Functions, "clEnqueueNDRangeKernel").Count)
	if driver.Name != harness.Clover.Name && driver.Name != harness.Rusticl.Name { // Clover is not timed, and rusticl keeps no times.
		assert.Positive(t, harness.Named(whole.Kernels, "stir").Timed)
	}

	assert.Equal(t, driver.Name == harness.Clover.Name, whole.Processes[0].UntimedReasons["unsafe_driver"] > 0)

	requireSameWith(map[string]string{"CLMUX_TRACE": s.Path("limited"), "CLMUX_TRACE_LIMIT": "1M"})
	limited := s.TraceReport("limited")
	require.Len(t, limited.Processes, 1)
	assert.Contains(t, limited.Processes[0].CutShort, "limit")
	recorded := harness.Named(limited.Functions, "clEnqueueNDRangeKernel").Count
	assert.True(t, 0 < recorded && recorded < launches, "the limit must fall between launches, but came after %d of %d", recorded, launches)

	logged := requireSameWith(map[string]string{"CLMUX_DEBUG": "errors"})
	assert.Regexp(t, `(?m)^clmux: .* = CL_INVALID_`, logged.Stderr)
}

// firstDifference describes where two transcripts part, or returns "" if they are equal.
func firstDifference(plain, observed string) string {
	if plain == observed {
		return ""
	}
	want, got := strings.Split(plain+"(the end)", "\n"), strings.Split(observed+"(the end)", "\n")
	var seed, operation string
	i := 0
	for ; want[i] == got[i]; i++ {
		switch {
		case strings.HasPrefix(want[i], "seed "):
			seed = want[i]
		case strings.HasPrefix(want[i], "- "):
			operation = want[i]
		}
	}
	return fmt.Sprintf("%s %s, line %d: plain %q, observed %q", seed, operation, i+1, want[i], got[i])
}
