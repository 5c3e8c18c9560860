//go:build linux

package real_test

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"clmux/tests/harness"
)

// comparePiglit runs the API tests that match the globs. Drivers fail some and
// crash in some, and must do just the same on both loaders.
func comparePiglit(t *testing.T, s setup, driver harness.RealDriver, globs ...string) {
	var programs []string
	for _, glob := range globs {
		matches, err := filepath.Glob(filepath.Join(s.systemLibrary("piglit/bin"), "cl-api-"+glob))
		require.NoError(t, err)
		require.NotEmpty(t, matches, glob)
		programs = append(programs, matches...)
	}
	passed := 0
	for _, program := range programs {
		ours, theirs := s.runOnBoth(program, "-platform", driver.Platform)
		if driver.Name == harness.Oclgrind.Name && filepath.Base(program) == "cl-api-create-context" {
			// ocl-icd refuses a NULL CL_CONTEXT_PLATFORM itself. We leave it to the driver, as the
			// Khronos loader does, and Oclgrind takes it. It fails this test on other counts too.
			assert.Contains(t, ours.Stderr, "(error code: CL_SUCCESS): Trigger CL_INVALID_PLATFORM")
			assert.Equal(t, theirs.Lines("PIGLIT: "), ours.Lines("PIGLIT: "))
			continue
		}
		assert.Equal(t, outcomeOf(theirs), outcomeOf(ours), "%s; expected is Debian's loader", program)
		if strings.Contains(ours.Stdout, "Platform: "+driver.Platform) && strings.Contains(ours.Stdout, `{"result": "pass" }`) {
			passed++
		}
	}
	t.Logf("%d of %d passed on the platform", passed, len(programs))
	assert.Positive(t, passed)
}

// These reach what a loader decides for itself.
func TestPiglitOnPlatformsAndContexts(t *testing.T) {
	t.Parallel()
	for _, driver := range harness.RealDrivers {
		t.Run(driver.Platform, func(t *testing.T) {
			comparePiglit(t, with(t, driver), driver, "get-platform-*", "get-device-*", "create-context*", "get-extension-*", "create-command-queue")
		})
	}
}
