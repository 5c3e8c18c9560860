//go:build linux

package tool_test

import (
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"clmux/tests/harness"
)

// withAnotherLoader returns a scenario with two drivers, in which programs find a stub loader instead of clmux.
func withAnotherLoader(t *testing.T) scenario {
	s := newScenario(t)
	s.AddDriver(healthy("a"))
	s.AddDriver(harness.Driver{Name: "b", Devices: []harness.Device{{Type: harness.CPU}}})
	s.Env["LD_LIBRARY_PATH"] = filepath.Dir(s.Copy(stubLoader(t), "other/libOpenCL.so.1"))
	s.link("libOpenCL.so.1", "other/libOpenCL.so")
	return s
}

func TestRunOverridesEveryOtherLoader(t *testing.T) {
	const plain, numbered, rpath = `-DOPEN="libOpenCL.so"`, `-DOPEN="libOpenCL.so.1"`, asRPath + "$ORIGIN/other"
	for name, flags := range map[string][]string{
		"linked":                  {stubLoader(t)},
		"linked with RPATH":       {stubLoader(t), rpath},
		"linked under a new name": {stubLoader(t, "-Wl,-soname,libOpenCL.so"), rpath},
		"opened":                  {plain},
		"opened with RPATH":       {plain, rpath},
		"numbered with RPATH":     {numbered, rpath},
		"with AddressSanitizer":   {stubLoader(t), "-fsanitize=address"},
	} {
		t.Run(name, func(t *testing.T) {
			if slices.Contains(flags, "-fsanitize=address") {
				harness.Needs(t, "AddressSanitizer")
			}
			s := withAnotherLoader(t)
			s.Env["ASAN_OPTIONS"] = "detect_leaks=0"
			program := s.Copy(caller(t, flags...), "program")
			assert.Equal(t, "99 platforms\n", s.Exec(program).Silent().Stdout)
			assert.Equal(t, "2 platforms\n", s.clmux("run", "--", program).Silent().Stdout)
			assert.Equal(t, "2 platforms\n", s.clmux("run", "sh", "-c", "cd /; "+program).Silent().Stdout)
		})
	}
}

func TestRunPassesOnSettings(t *testing.T) {
	s := withAnotherLoader(t)
	list := listProgram(t)
	platforms := func(flags ...string) []string {
		return s.clmux(append(append([]string{"run"}, flags...), "--", list)...).OK().Lines("platform ")
	}
	assert.Equal(t, []string{"b", "a"}, platforms("--select", "b,a"))
	assert.Equal(t, []string{"b", "a"}, platforms("--select", "b", "--select", "a"))
	assert.Equal(t, []string{"a"}, platforms("--disable", "b"))
	assert.Equal(t, []string{"b"}, platforms("--devices", "type:cpu"))
	assert.Equal(t, []string{"a", "b"}, platforms("--devices", "index:0,1"))
	assert.Equal(t, []string{"b"}, platforms("--devices", `name:x (y, z)|"b device"`, "--devices", "rank:auto"))
	assert.Equal(t, 2, s.clmux("run", "--devices", "name:a*", "--devices", "fast", list).Code)
	s.clmux("run", "--debug", "calls", "--log", "off", list).Silent()
	assert.NoFileExists(t, s.Path("off"))
	assert.Contains(t, s.clmux("run", "--debug", "calls", list).OK().Stderr, "clGetPlatformIDs(")
	platforms("--debug", "drivers", "--log", "my.log")
	assert.Contains(t, s.read("my.log"), "platform 0: a")
	assert.Contains(t, s.clmux("run", "--select", "c", list).Stderr, "no driver matches c; the names are a, b")

	s.AddDriver(faulty("bad", harness.AtLoad, harness.Crash))
	assert.Equal(t, []string{"a", "b"}, platforms("--probe"))
}

func TestRunPassesOnArgumentsAndExitStatus(t *testing.T) {
	s := withAnotherLoader(t)
	assert.Equal(t, 42, s.clmux("run", "sh", "-c", "exit 42").Code)
	assert.Equal(t, syscall.SIGKILL, s.clmux("run", "sh", "-c", "kill -9 $$").Signal)
	assert.Equal(t, "--select a b\n", s.clmux("run", "echo", "--select", "a b").Silent().Stdout)
	assert.Equal(t, 127, s.clmux("run", "--", "no-such-program").Code)
	assert.Equal(t, 126, s.clmux("run", "--", s.Write("text", "")).Code)
}

func TestRunFindsTheLibraryInItsPrefix(t *testing.T) {
	multiarch, err := exec.Command(harness.Local().CC[0], "-print-multiarch").Output()
	require.NoError(t, err)
	for _, folder := range []string{"bin", "lib", "lib64/clmux", "lib/" + strings.TrimSpace(string(multiarch))} {
		t.Run(folder, func(t *testing.T) {
			s := withAnotherLoader(t)
			const prefix = "an odd:prefix/"
			tool := s.link(s.Copy(toolPath(), prefix+"bin/clmux"), "elsewhere/clmux")
			program := caller(t, stubLoader(t))
			s.Copy(stubLoader(t), prefix+"lib64/libOpenCL.so.1")
			assert.Contains(t, s.Exec(tool, "run", program).Stderr, "there is no clmux libOpenCL.so.1")

			s.Copy(harness.LibraryPath(t), prefix+folder+"/libOpenCL.so.1")
			s.AddDriver(faulty("bad", harness.AtLoad, harness.Crash))
			assert.Equal(t, "2 platforms\n", s.Exec(tool, "run", "--probe", program).Silent().Stdout)
		})
	}
}

func TestRunWithNoHome(t *testing.T) {
	s := withAnotherLoader(t)
	delete(s.Env, "HOME")
	s.Env["TMPDIR"] = s.Mkdir("tmp")
	assert.Equal(t, "2 platforms\n", s.clmux("run", caller(t, `-DOPEN="libOpenCL.so"`)).Silent().Stdout)
}
