//go:build linux

package install_test

import (
	"path/filepath"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"

	"clmux/tests/harness"
)

func requirePkgConfigWorks(t *testing.T, s *harness.Scenario, folder, libdir string) {
	t.Helper()
	s.Env["PKG_CONFIG_PATH"], s.Env["LD_LIBRARY_PATH"] = folder, libdir
	s.Exec(harness.NeedTool(t, "pkg-config"), "--atleast-version=3.1", "OpenCL").OK()
	s.Exec("sh", "-ec", `eval "cc -o saxpy \"\$1\" -Wl,--trace $(pkg-config --cflags --libs OpenCL)" >linked`, "sh", saxpySource()).OK()
	linked := s.Exec("sh", "-ec", `readlink -f "$(grep libOpenCL linked)"`).OK().Stdout
	assert.Equal(t, filepath.Join(libdir, "libOpenCL.so.1.0.0")+"\n", linked)
	requireRuns(t, s, libdir, s.Path("saxpy"), saxpyWorked)
	delete(s.Env, "LD_LIBRARY_PATH")
	for _, libs := range []string{
		"$(pkg-config --libs OpenCL-static)",
		"-Wl,-Bstatic $(pkg-config --static --libs OpenCL) -Wl,-Bdynamic",
	} {
		s.Exec("sh", "-ec", `eval "cc -o saxpy \"\$1\" `+libs+`"`, "sh", saxpySource()).OK()
		requireRunsWithoutALoader(t, s, s.Path("saxpy"))
	}
}

// requireRunsWithoutALoader runs saxpy on PoCL, and requires by glibc's own record that no shared loader was loaded.
func requireRunsWithoutALoader(t *testing.T, s *harness.Scenario, program string) {
	t.Helper()
	s.AddReal(harness.PoCL)
	result := s.Exec("env", "LD_DEBUG=files", program).OK()
	assert.Contains(t, result.Stdout, saxpyWorked)
	assert.Contains(t, result.Stderr, "libpocl.so")
	assert.NotContains(t, result.Stderr, "libOpenCL.so")
}

func configure(t *testing.T, s *harness.Scenario, args ...string) harness.Result {
	t.Helper()
	return s.Exec(append([]string{
		harness.NeedTool(t, "cmake"), "-S", inProject("tests/install/testdata/project"), "-B", s.Path("cmake"), "-DSOURCE=" + saxpySource(),
	}, args...)...)
}

// The program finds the library by the RPATH that CMake gives it.
func requireCMakeWorks(t *testing.T, s *harness.Scenario, libdir string, args ...string) {
	t.Helper()
	configure(t, s, args...).OK()
	s.Exec("cmake", "--build", s.Path("cmake")).OK()
	requireRuns(t, s, libdir, s.Path("cmake/saxpy"), saxpyWorked)
	if slices.Contains(args, "-DMODE=CONFIG") {
		requireRunsWithoutALoader(t, s, s.Path("cmake/saxpy_static"))
	}
}

func installed(t *testing.T, libdir string) (s *harness.Scenario, prefix string) {
	t.Helper()
	s = newScenario(t)
	runMake(t, s, "install", "PREFIX="+s.Path("a prefix"), "LIBDIR="+libdir).OK()
	return s, s.Path("a prefix")
}

func TestPkgConfigFindsIt(t *testing.T) {
	s, prefix := installed(t, "lib64")
	requirePkgConfigWorks(t, s, prefix+"/lib64/pkgconfig", prefix+"/lib64")
}

func TestCMakeFindsIt(t *testing.T) {
	for _, mode := range []string{"CONFIG", "MODULE"} {
		for _, libdir := range []string{"lib", "lib/x86_64-linux-gnu"} {
			t.Run(mode+" in "+libdir, func(t *testing.T) {
				s, prefix := installed(t, libdir)
				requireCMakeWorks(t, s, filepath.Join(prefix, libdir), "-DMODE="+mode, "-DWANTED=1.2", "-DCMAKE_PREFIX_PATH="+prefix)
			})
		}
	}
}

func TestTheCMakePackageSaysWhyItDoesNotSuit(t *testing.T) {
	for reason, option := range map[string]string{
		"version: 3.1":             "-DWANTED=4.0",
		"for another pointer size": "-DCMAKE_C_COMPILER=i686-linux-gnu-gcc",
		"CL/cl.h was not found":    "-DCMAKE_IGNORE_PATH=/usr/include;/usr/local/include",
	} {
		t.Run(reason, func(t *testing.T) {
			s, prefix := installed(t, "lib")
			result := configure(t, s, "-DMODE=CONFIG", "-DCMAKE_PREFIX_PATH="+prefix, option)
			assert.NotZero(t, result.Code)
			assert.Contains(t, result.Stderr, reason)
		})
	}
}
