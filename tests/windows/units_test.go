//go:build linux

package windows

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"clmux/tests/harness"
	"clmux/tests/wine"
)

// These packages have Go tests that differ on Windows, or build only for it.
var windowsPackages = []string{
	"./registry", "./registry/settings", "./registry/internal/d3dkmt", "./registry/internal/dxgi", "./internal/dynlib", "./internal/spawn",
	"./internal/files", "./internal/host", "./loader/cachestore",
}

func TestGoTestsForWindows(t *testing.T) {
	wine.Either(t, func(t *testing.T, s *wine.Scenario) {
		build := exec.Command("go", append([]string{"test", "-c", "-trimpath", "-vet=off", "-ldflags=-w", "-o", s.Mkdir("go") + "/"}, windowsPackages...)...)
		build.Dir, build.Env = harness.Root(), append(os.Environ(), "GOOS=windows", "GOARCH="+string(s.Arch), "CGO_ENABLED=0")
		output, err := build.CombinedOutput()
		require.NoError(t, err, "%s", output)
		for _, name := range windowsPackages {
			assert.Contains(t, s.Run(s.Path("go", filepath.Base(name)+".test.exe"), "-test.v").OK().Stdout, "--- PASS", name)
		}
	})
}
