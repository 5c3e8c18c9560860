//go:build linux

package windows

import (
	"debug/pe"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"clmux/tests/harness"
	"clmux/tests/wine"
)

// oldDriver lacks clRetainDevice, so that call enters Go.
var oldDriver = harness.Driver{Name: "fake", Version: "1.1", Length: harness.SlotsOf("1.1")}

func runHost(t *testing.T, s *wine.Scenario, source, name string) harness.Result {
	t.Helper()
	return s.Run(s.CC.Program(t, "testdata/"+source), name)
}

func TestLoadingAndUnloading(t *testing.T) {
	wine.Each(t, func(t *testing.T, s *wine.Scenario) {
		s.AddDriver(oldDriver)
		runHost(t, s, "unloading.c", "never_called").Silent()
		runHost(t, s, "unloading.c", "called").Silent()
	})
}

func TestTheHostStaysAsItWas(t *testing.T) {
	wine.Each(t, func(t *testing.T, s *wine.Scenario) {
		s.AddDriver(oldDriver)
		s.Env["GODEBUG"], s.Env["GOGC"], s.Env["GOMEMLIMIT"] = "inittrace=1,gctrace=1,schedtrace=1", "1", "not a size"
		s.Env["WINEDLLOVERRIDES"] += ";bcryptprimitives=d"
		runHost(t, s, "host.c", "state").Silent()
		runHost(t, s, "host.c", "float_mode").Silent()
		assert.Equal(t, "the host caught c0000005\n", runHost(t, s, "host.c", "crash").Silent().Stdout)
	})
}

// Wine keeps no WER flags or priority boost, and no call lists a process's
// handlers. A library that cannot name these functions does not call them.
func TestTheDLLCannotChangeTheHostsSettings(t *testing.T) {
	for _, arch := range wine.Arches {
		file, err := pe.Open(arch.Built(t, "OpenCL.dll"))
		require.NoError(t, err)
		imports, err := file.ImportedSymbols()
		require.NoError(t, err)
		require.NoError(t, file.Close())
		assert.Contains(t, imports, "GetProcAddress:KERNEL32.dll")
		for _, imported := range imports {
			assert.NotRegexp(t, "^(SetErrorMode|WerSetFlags|SetProcessPriorityBoost|SetConsoleCtrlHandler|SetUnhandledExceptionFilter|AddVectored)", imported)
			// Windows forwards part of advapi32 to cryptbase.dll, which it seeks beside the program first.
			assert.Regexp(t, `(?i):(kernel32|msvcrt)\.dll$`, imported, "only the system's own libraries")
		}
	}
}

func TestAProgramWithNoStandardErrorLogsToTheDebugger(t *testing.T) {
	wine.Each(t, func(t *testing.T, s *wine.Scenario) {
		s.AddDriver(oldDriver)
		s.Env["CLMUX_DEBUG"] = "drivers"
		assert.Contains(t, runHost(t, s, "host.c", "windowed").Silent().Stdout, "debugger clmux: platform 0: fake")
	})
}

func TestDemandingHosts(t *testing.T) {
	wine.Each(t, func(t *testing.T, s *wine.Scenario) {
		s.AddDriver(oldDriver)
		for _, name := range []string{"threads", "growth", "unusual_stacks"} {
			runHost(t, s, "host.c", name).Silent()
		}
		runHost(t, s, "slots.c", "").Silent()
	})
}

func TestA32BitHostKeepsItsAddressSpace(t *testing.T) {
	t.Parallel()
	s := wine.New(t, wine.I386)
	s.AddDriver(oldDriver)
	// Each of Go's threads would reserve as much as this program's main one.
	program := s.CC.Program(t, "testdata/host.c", "-Wl,--stack,200000000")
	took, err := strconv.Atoi(s.Run(program, "address_space").Silent().Lines("took ")[0])
	require.NoError(t, err)
	assert.Less(t, took, 48, "MiB")

	s.Env["CLMUX_DEBUG"] = "errors"
	assert.Contains(t, runHost(t, s, "host.c", "no_room").OK().Stderr, "too little memory or address space")
}

func withPlugin(t *testing.T, s *wine.Scenario) {
	s.Copy(s.CC.Shared(t, append([]string{"testdata/plugin.c"}, s.CC.Link...)...), wine.Programs+"/plugin.dll")
}

func TestCallsUnderTheLoaderLock(t *testing.T) {
	const notStarted, locked, free = ": listed -6, forwarded -36, translated -33", ": listed 0, forwarded 0, translated -59", ": listed 0, forwarded 0, translated 0"
	wine.Each(t, func(t *testing.T, s *wine.Scenario) {
		s.AddDriver(oldDriver)
		withPlugin(t, s)
		want := []string{"attach" + notStarted, "plain" + free, "detach" + locked, "attach" + locked, "plain" + free, "exit" + locked}
		assert.Equal(t, want, runHost(t, s, "plugins.c", "lifetime").Silent().Lines(""))
		assert.Equal(t, []string{"attach" + notStarted, "exit" + notStarted}, runHost(t, s, "plugins.c", "only_at_exit").Silent().Lines(""))

		s.Env["CLMUX_DEBUG"] = "calls"
		result := runHost(t, s, "plugins.c", "lifetime").OK()
		assert.Equal(t, want, result.Lines(""))
		assert.Equal(t, 1, strings.Count(result.Stderr, "clmux: cannot start under the loader lock"))
		assert.Equal(t, 3, strings.Count(result.Stderr, "clmux: cannot translate a call under the loader lock"))
	})
}

func TestCallsWhileWindowsHoldsThreadsWithoutTheLock(t *testing.T) {
	wine.Each(t, func(t *testing.T, s *wine.Scenario) {
		s.AddDriver(oldDriver)
		runHost(t, s, "host.c", "process_starting").Silent()
		runHost(t, s, "host.c", "library_mapping").Silent()
	})
}

func TestDllMainDoesNotWaitForAnotherThreadsFirstCall(t *testing.T) {
	wine.Each(t, func(t *testing.T, s *wine.Scenario) {
		s.AddDriver(harness.Driver{Name: "fake", At: map[string]harness.Action{harness.AtPlatforms: harness.Hang}})
		withPlugin(t, s)
		s.Env["CLMUX_DEBUG"] = "errors"
		result := runHost(t, s, "plugins.c", "while_loading").OK()
		assert.Contains(t, result.Stdout, "attach: listed -1001")
		assert.Contains(t, result.Stderr, "cannot wait for another thread")
	})
}
