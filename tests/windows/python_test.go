//go:build linux

package windows

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"clmux/tests/harness"
	"clmux/tests/wine"
)

func TestPythonBuiltWithMSVCUsesTheDLL(t *testing.T) {
	harness.Slow(t)
	prefix := os.Getenv("CLMUX_TEST_WINDOWS_PYTHON")
	if prefix == "" {
		harness.Missing(t, "CLMUX_TEST_WINDOWS_PYTHON, which make test-slow sets")
	}
	installed := harness.NeedFile(t, filepath.Join(prefix, "python.exe"))
	s := wine.New(t, wine.AMD64)
	// A scenario runs programs from its own folder.
	require.NoError(t, os.Symlink(filepath.Dir(installed), s.Path("python")))
	script, loader := s.Copy("testdata/host.py", "host.py"), wine.Path(s.Path(wine.Programs, "OpenCL.dll"))

	old := harness.OldDriver()
	old.Log = true
	fake := s.AddDriver(old)
	needy := harness.Driver{Name: "needs PATH", Flags: append([]string{"testdata/library.c"}, needing(t, s, "needed.dll", "f")...)}
	s.Register(wine.Path(s.CC.Driver(t, s.Path(wine.Drivers, "needy.dll"), needy).Path))
	s.Copy(plainLibrary(t, s.CC, "-DGIVES=f"), "path/needed.dll")
	for _, folder := range []string{"added", "current"} {
		s.CC.Driver(t, s.Path(folder, folder+".dll"), harness.Driver{Name: folder})
		s.Register(folder + ".dll")
	}
	s.Dir, s.Env["WINEPATH"] = s.Path("current"), wine.Path(s.Path("path"))

	for search, want := range map[string][]string{"usual": {"needs PATH", "old"}, "restricted": {"added", "old"}} {
		result := s.Run(s.Path("python", "python.exe"), "-I", "-B", wine.Path(script), loader, wine.Path(s.Path("added")), search).Silent()

		assert.Equal(t, want, platforms(result), search)
		assert.Equal(t, []string{"clmux " + loader}, result.Lines("loader "))
		assert.Regexp(t, `(?m)^python .*\[MSC v\.`, result.Stdout)
	}
	assert.Contains(t, fake.Calls(), "clCreateCommandQueue", "a translated call")
}
