//go:build linux

package real_test

import (
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"clmux/tests/harness"
)

// setup is a scenario with real drivers, and the ones that a program is to use.
type setup struct {
	*harness.Scenario
	t       *testing.T
	drivers []harness.RealDriver
}

func with(t *testing.T, drivers ...harness.RealDriver) setup {
	s := harness.New(t)
	s.AddReal(drivers...)
	s.Timeout = 5 * time.Minute // a cold kernel cache on a busy machine
	return setup{s, t, drivers}
}

// aloneAndTogether runs a test with each driver alone, and with all of them.
func aloneAndTogether(t *testing.T, test func(*testing.T, setup)) {
	t.Parallel()
	for _, driver := range harness.RealDrivers {
		t.Run(driver.Platform, func(t *testing.T) { test(t, with(t, driver)) })
	}
	t.Run("together", func(t *testing.T) { test(t, with(t, harness.RealDrivers...)) })
}

// onEachDriver is aloneAndTogether for a program that uses one platform at a time.
func onEachDriver(t *testing.T, test func(*testing.T, setup, harness.RealDriver)) {
	t.Parallel()
	for _, driver := range harness.RealDrivers {
		t.Run(driver.Platform, func(t *testing.T) { test(t, with(t, driver), driver) })
		t.Run(driver.Platform+" among all", func(t *testing.T) { test(t, with(t, harness.RealDrivers...), driver) })
	}
}

// eachPlatform returns the names of the setup's platforms, each after the prefix.
func (s setup) eachPlatform(prefix string) (lines []string) {
	for _, driver := range s.drivers {
		lines = append(lines, prefix+driver.Platform)
	}
	return lines
}

func absolute(t *testing.T, path string) string {
	path, err := filepath.Abs(path)
	require.NoError(t, err)
	return path
}

// systemLibrary returns the path of a file in Debian's folder for the native architecture.
func (s setup) systemLibrary(name string) string {
	triplet := strings.TrimSpace(s.Exec(harness.NeedTool(s.t, "cc"), "-print-multiarch").OK().Stdout)
	return harness.NeedFile(s.t, filepath.Join("/usr/lib", triplet, name))
}

func (s setup) debianLoader() string { return s.systemLibrary("libOpenCL.so.1.0.0") }

// onDebian returns a copy of the scenario that uses ocl-icd instead of clmux, with the same drivers and layers.
func (s setup) onDebian() *harness.Scenario {
	folder, loader := s.t.TempDir(), s.debianLoader()
	for _, name := range []string{"libOpenCL.so", "libOpenCL.so.1"} {
		require.NoError(s.t, os.Symlink(loader, filepath.Join(folder, name)))
	}
	other := *s.Scenario
	other.Env = maps.Clone(s.Env)
	other.Env["LD_LIBRARY_PATH"], other.Env["CLMUX_TEST_LIBRARY"] = folder, loader
	other.Env["OCL_ICD_VENDORS"], other.Env["OPENCL_LAYER_PATH"] = s.Mkdir(harness.SystemVendors), s.Mkdir(harness.SystemLayers)
	return &other
}

var (
	// A compiler warns only when its kernel is not cached.
	compilerWarning = regexp.MustCompile(`(?m)^(\d+ warnings? generated\.|MESA: warning: .*)\n`)
	// What names the loader, or changes from run to run.
	unsteady = regexp.MustCompile(`(?m)^.*(CL_ICDL_|CLOCK_FREQUENCY|GLOBAL_MEM_SIZE|MAX_MEM_ALLOC_SIZE|CL_DEVICE_PLATFORM: 0x).*\n`)
)

// outcome is what two runs must share. Its lines are sorted: ocl-icd leaves
// platforms that rank alike in the order in which it read their folder.
type outcome struct {
	Code           int
	Signal         string
	Stdout, Stderr []string
}

func outcomeOf(result harness.Result) outcome {
	lines := func(text string) []string {
		return slices.Sorted(strings.Lines(unsteady.ReplaceAllString(compilerWarning.ReplaceAllString(text, ""), "")))
	}
	return outcome{result.Code, result.Signal.String(), lines(result.Stdout), lines(result.Stderr)}
}

// runOnBoth runs a program on our loader first, so that ours is the one tested with cold kernel caches, and then on Debian's.
func (s setup) runOnBoth(program string, args ...string) (ours, theirs harness.Result) {
	ours = s.RunTool(program, args...)
	require.False(s.t, ours.TimedOut, ours)
	theirs = s.onDebian().RunTool(program, args...)
	require.False(s.t, theirs.TimedOut, "on Debian's loader: %s", theirs)
	return ours, theirs
}

// same requires that a program succeeds with the same output on both loaders, and returns our run.
func (s setup) same(program string, args ...string) harness.Result {
	s.t.Helper()
	ours, theirs := s.runOnBoth(program, args...)
	// Several drivers together now and then abort as they exit. Only the reference gets another try.
	if theirs.Signal != 0 {
		s.t.Logf("on Debian's loader: %s", theirs)
		theirs = s.onDebian().RunTool(program, args...)
	}
	assert.Equal(s.t, outcomeOf(theirs.OK()), outcomeOf(ours.OK()), "expected is Debian's loader")
	return ours
}
