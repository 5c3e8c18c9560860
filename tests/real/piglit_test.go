//go:build linux

package real_test

import (
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"clmux/tests/harness"
)

const piglitPass = `PIGLIT: {"result": "pass" }`

var errorCount = regexp.MustCompile(`(?m)^\d+ errors? generated\.\n`)

// comparePiglit runs the API tests that match the globs. Drivers fail some or
// crash, and must do so in just the same way on both loaders.
func comparePiglit(t *testing.T, s setup, driver harness.RealDriver, globs ...string) {
	var programs []string
	for _, glob := range globs {
		matches, err := filepath.Glob(filepath.Join(s.systemLibrary("piglit/bin"), "cl-api-"+glob))
		require.NoError(t, err)
		require.NotEmpty(t, matches, glob)
		programs = append(programs, matches...)
	}
	// One test passes a NULL platform, so both loaders must have the same default.
	s.Env["OCL_ICD_PLATFORM_SORT"] = "devices"
	s.Env["LD_PRELOAD"] = harness.Native().Shared(t, "testdata/quick_exit.c")
	passed := 0
	for _, program := range programs {
		ours, theirs := s.runOnBoth(program, "-platform", driver.Platform)
		if theirs.Signal != 0 {
			// Whether a compiler prints its count before the driver crashes changes from run to run. The rest does not.
			ours.Stderr, theirs.Stderr = errorCount.ReplaceAllString(ours.Stderr, ""), errorCount.ReplaceAllString(theirs.Stderr, "")
		}
		switch name := filepath.Base(program); {
		case name == "cl-api-create-command-queue" && driver.Name == harness.PoCL.Name:
			// PoCL exits when asked for a device-side queue, so we refuse that in its place.
			assert.Contains(t, ours.Stdout, piglitPass)
		case name == "cl-api-create-context" && driver.Name == harness.Oclgrind.Name:
			// ocl-icd refuses a NULL CL_CONTEXT_PLATFORM itself. We leave it to the driver, as the
			// Khronos loader does, and Oclgrind takes it. It fails this test on other counts too.
			assert.Equal(t, theirs.Lines("PIGLIT: "), ours.Lines("PIGLIT: "))
		default:
			assert.Equal(t, outcomeOf(theirs), outcomeOf(ours), "%s; expected is Debian's loader", name)
		}
		if strings.Contains(ours.Stdout, "Platform: "+driver.Platform) && strings.Contains(ours.Stdout, piglitPass) {
			passed++
		}
	}
	t.Logf("%d of %d passed on the platform", passed, len(programs))
	assert.Positive(t, passed)
}

// These tests make the calls that a loader answers itself.
func TestPiglitOnPlatformsAndContexts(t *testing.T) {
	harness.Slow(t)
	t.Parallel()
	for _, driver := range harness.RealDrivers {
		t.Run(driver.Platform, func(t *testing.T) {
			comparePiglit(t, with(t, driver), driver, "get-platform-*", "get-device-*", "create-context*", "get-extension-*", "create-command-queue")
		})
	}
}

func TestPiglitOnTheWholeAPI(t *testing.T) {
	harness.Slow(t)
	onEachDriver(t, func(t *testing.T, s setup, driver harness.RealDriver) { comparePiglit(t, s, driver, "*") })
}
