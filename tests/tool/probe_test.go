//go:build linux

package tool_test

import (
	"os"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"clmux/tests/harness"
)

func probing(t *testing.T) scenario {
	s := newScenario(t)
	s.Env["CLMUX_PROBE"] = "1"
	s.AddDriver(healthy("good"))
	return s
}

func TestProbeSkipsEachFaultAtEachStage(t *testing.T) {
	s := probing(t)
	s.Env["CLMUX_DEBUG"] = "drivers"
	want := map[string]string{}
	for stage, when := range map[string]string{
		harness.AtLoad: "while loading", harness.AtPlatforms: "while listing platforms", harness.AtDevices: "while listing devices",
	} {
		for action, what := range map[harness.Action]string{harness.Crash: "crashed: SIGSEGV", harness.Abort: "crashed: SIGABRT", harness.Exit: "exited: status 2"} {
			s.AddDriver(faulty(stage+"-"+string(action), stage, action))
			want[stage+"-"+string(action)] = what + " " + when
		}
	}
	result := s.List()
	assert.Equal(t, []string{"good"}, result.Lines("platform "))
	for name, text := range want {
		decision := result.Decision(name + ".icd")
		assert.Equal(t, text, decision.Reason+": "+decision.Detail)
	}
}

// If the hanging drivers were tried one after another, the library's time limit on the tool would expire first.
func TestProbeWaitsForHangsSideBySide(t *testing.T) {
	s := probing(t)
	s.Env["CLMUX_DEBUG"], s.Env["CLMUX_PROBE_TIMEOUT"] = "drivers", hangLimit
	for _, stage := range []string{harness.AtLoad, harness.AtPlatforms, harness.AtDevices} {
		s.AddDriver(faulty(stage, stage, harness.Hang))
	}
	s.addFaultWrapper("closer")
	result := s.List()
	assert.Equal(t, []string{"good"}, result.Lines("platform "))
	assert.Equal(t, "no answer in 3s while listing devices", result.Decision(harness.AtDevices).Detail)
	assert.Equal(t, "timed out", result.Decision("closer").Reason)
}

func TestProbeKeepsADriversOutputFromTheHost(t *testing.T) {
	s := probing(t)
	s.addFaultWrapper("wild")
	assert.Equal(t, "platform good\ndefault good\n", s.List().Silent().Stdout)
	assert.Empty(t, s.clmux("probe", "--", s.addFaultWrapper("noisy")).Silent().Stdout)
}

func TestProbeLeavesNoCoreFile(t *testing.T) {
	s := probing(t)
	s.addFaultWrapper("wild")
	list := func(folder string) (harness.Result, []os.DirEntry) {
		s.Dir = s.Mkdir(folder)
		result := s.Exec("/bin/sh", "-c", `ulimit -c "$(ulimit -Hc)"; exec "$0"`, listProgram(t))
		left, err := os.ReadDir(s.Dir)
		require.NoError(t, err)
		return result, left
	}
	result, left := list("probed")
	assert.Equal(t, []string{"good"}, result.Silent().Lines("platform "))
	assert.Empty(t, left)

	s.Env["CLMUX_PROBE"] = "0"
	result, left = list("unprobed")
	require.Equal(t, syscall.SIGSEGV, result.Signal)
	if len(left) == 0 {
		t.Skip("this machine writes no core file to a program's folder, so the check above proves nothing")
	}
}

func TestProbeUnderIgnoredAndBlockedSignals(t *testing.T) {
	s := probing(t)
	s.Env["CLMUX_DEBUG"] = "drivers"
	s.AddDriver(faulty("bad", harness.AtPlatforms, harness.Crash))
	result := s.Exec(harness.Native().Compile(t, "testdata/blocked_signals.c"), listProgram(t)).OK()
	assert.Equal(t, []string{"good"}, result.Lines("platform "))
	assert.Equal(t, "SIGSEGV while listing platforms", result.Decision("bad.icd").Detail)
}

func TestProbeDoesNotRecurseOrBlameADriverThatCallsTheLoader(t *testing.T) {
	s := newScenario(t)
	s.Write(systemFile, "probe = 1\n")
	s.AddDriver(faulty("bad", harness.AtLoad, harness.Crash))
	driver := faulty("caller", harness.AtLoad, harness.CallBack)
	driver.Log = true
	fake := s.AddDriver(driver)
	assert.Equal(t, []string{"caller"}, s.Platforms())
	loads := 0
	for _, call := range fake.Calls() {
		if call == harness.AtLoad {
			loads++
		}
	}
	assert.Equal(t, 2, loads, "once in the trial and once in the host")
}

func TestProbePassesRealDrivers(t *testing.T) {
	s := probing(t)
	s.AddReal(harness.RealDrivers...)
	s.Env["CLMUX_PROBE_TIMEOUT"] = "1m"
	assert.Len(t, s.Platforms(), 1+len(harness.RealDrivers))
}

func TestProbeFromAnInstallPrefix(t *testing.T) {
	s := probing(t)
	s.AddDriver(faulty("bad", harness.AtLoad, harness.Crash))
	s.Copy(toolPath(), "my prefix/bin/clmux")
	s.Env["CLMUX_TEST_LIBRARY"] = s.Copy(harness.LibraryPath(t), "my prefix/lib64/libOpenCL.so.1")
	s.Env["LD_LIBRARY_PATH"] = filepath.Dir(s.Env["CLMUX_TEST_LIBRARY"])
	assert.Equal(t, []string{"good"}, s.Platforms())
}

func TestProbeDeclinesAnotherArchitecture(t *testing.T) {
	s := newScenario(t)
	bad := s.Driver(faulty("bad", harness.AtLoad, harness.Crash))
	assert.Regexp(t, `^this clmux tool is for \w+ and cannot try mips drivers.*\n$`, s.clmux("probe", "--arch", "mips", "--", bad.Path).Silent().Stdout)
}

func TestProbeLoadsADriverThatPassesWhenBoundLazily(t *testing.T) {
	s := probing(t)
	s.AddDriver(harness.WithUndefinedSymbol("harmless", false))
	s.AddDriver(harness.WithUndefinedSymbol("fatal", true))
	s.Env["CLMUX_DEBUG"] = "drivers"
	for _, lazy := range []string{"", "fatal"} {
		s.Env["CLMUX_LAZY"] = lazy
		result := s.List()
		assert.ElementsMatch(t, []string{"good", "harmless"}, result.Lines("platform "), lazy)
		assert.Equal(t, "undefined symbol", result.Decision("fatal.icd").Reason)
		assert.Contains(t, result.Decision("fatal.icd").Detail, "absent_symbol")
	}
}

// The symbol is undefined only in the tool's child process, so the driver must not be skipped for it.
func TestProbeKeepsADriverWhoseSymbolTheProgramDefines(t *testing.T) {
	s := probing(t)
	s.AddDriver(harness.WithUndefinedSymbol("plugin", true))
	program := harness.Program(t, harness.FakeSource("list.c"), harness.FakeSource("broken.c"), "-Dunrelated_function=absent_symbol", "-rdynamic")
	for _, lazy := range []string{"", "plugin"} {
		s.Env["CLMUX_LAZY"] = lazy
		assert.ElementsMatch(t, []string{"good", "plugin"}, s.Run(program).Silent().Lines("platform "), lazy)
	}
}

func TestProbeTriesALibraryBesideItsFile(t *testing.T) {
	s := probing(t)
	harness.Native().Driver(t, s.Path(harness.SystemVendors, "libbad.so"), faulty("bad", harness.AtLoad, harness.Crash))
	s.Register("bad", "libbad.so")
	s.Env["CLMUX_DEBUG"] = "drivers"
	assert.Equal(t, "crashed", s.List().Decision("bad.icd").Reason)
}

func TestProbePassesADriverWithoutICD(t *testing.T) {
	s := newScenario(t)
	s.Env["CLMUX_PROBE"] = "1"
	s.AddDriver(harness.Driver{Name: "board", Standalone: true})
	assert.Equal(t, []string{"board"}, s.Platforms())
}
