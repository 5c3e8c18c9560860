//go:build linux

package install_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"clmux/tests/harness"
	"clmux/tests/wine"
)

func TestMinGWBuildsAgainstTheZip(t *testing.T) {
	harness.Slow(t)
	for _, arch := range []wine.Arch{wine.AMD64, wine.I386} {
		t.Run(string(arch), func(t *testing.T) { assertMinGWBuildsWork(t, newScenario(t), wine.New(t, arch)) })
	}
}

func assertMinGWBuildsWork(t *testing.T, s *harness.Scenario, w *wine.Scenario) {
	folder, gcc := filepath.Join(unzip(t, s), string(w.Arch)), w.CC.CC[0]
	// A cross compiler must not see the rest of /usr/include.
	require.NoError(t, os.Symlink(harness.NeedFile(t, "/usr/include/CL"), s.Mkdir("include")+"/CL"))
	configure(t, s, "-DMODE=CONFIG", "-DWANTED=3.0", "-DCMAKE_SYSTEM_NAME=Windows", "-DCMAKE_C_COMPILER="+gcc,
		"-DCMAKE_PREFIX_PATH="+folder, "-DOpenCL_INCLUDE_DIR="+s.Path("include")).OK()
	s.Exec("cmake", "--build", s.Path("cmake")).OK()
	s.Env["PKG_CONFIG_PATH"] = folder + "/pkgconfig"
	for _, module := range []string{"OpenCL", "OpenCL-static"} {
		s.Exec("sh", "-ec", `"$1" -Iinclude -o "$3.exe" "$2" $(pkg-config --static --libs "$3")`, "sh", gcc, saxpySource(), module).OK()
	}

	const noDevice = 2
	for _, program := range []string{"cmake/saxpy.exe", "OpenCL.exe"} {
		assert.Equal(t, noDevice, w.Run(s.Path(program)).Code, program)
	}
	require.NoError(t, os.Remove(w.Path(wine.Programs, "OpenCL.dll")))
	assert.NotEqual(t, noDevice, w.Run(s.Path("OpenCL.exe")).Code, "it needs the DLL")
	for _, program := range []string{"cmake/saxpy_static.exe", "OpenCL-static.exe"} {
		assert.Equal(t, noDevice, w.Run(s.Path(program)).Code, program)
	}
}
