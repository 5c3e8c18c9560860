//go:build linux

// The tests here begin with TestHost, which is how make runs them again on another Go release.

package windows

import (
	"debug/pe"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"clmux/tests/harness"
	"clmux/tests/wine"
)

func runHost(t *testing.T, s *wine.Scenario, source string, args ...string) harness.Result {
	t.Helper()
	return s.Run(s.CC.Program(t, "testdata/"+source), args...)
}

// inEachMode runs a test on harness.OldDriver quietly, with every call logged, and with every call traced.
func inEachMode(t *testing.T, test func(t *testing.T, s *wine.Scenario)) {
	t.Helper()
	t.Parallel()
	t.Run("quiet and logging", func(t *testing.T) {
		wine.Each(t, func(t *testing.T, s *wine.Scenario) {
			s.AddDriver(harness.OldDriver())
			test(t, s)
			// Wine's processes are elevated, so they take no log file from a variable.
			s.Env["CLMUX_DEBUG"] = "all"
			test(t, s)
		})
	})
	t.Run("tracing", func(t *testing.T) {
		wine.Each(t, func(t *testing.T, s *wine.Scenario) {
			traceInto(t, s, "traces")
			s.AddDriver(harness.OldDriver())
			test(t, s)
			assert.NotEmpty(t, reportOnLinux(t, s, "traces").Functions)
		})
	})
}

// succeeded requires success, with the log on stderr if CLMUX_DEBUG is set and with no output there otherwise.
func succeeded(t *testing.T, s *wine.Scenario, result harness.Result) harness.Result {
	t.Helper()
	if s.Env["CLMUX_DEBUG"] == "" {
		return result.Silent()
	}
	assert.Contains(t, result.OK().Stderr, "clmux: driver ")
	return result
}

func TestHostLoadsAndUnloads(t *testing.T) {
	wine.Each(t, func(t *testing.T, s *wine.Scenario) {
		s.AddDriver(harness.OldDriver())
		runHost(t, s, "unloading.c", "never_called").Silent()
		runHost(t, s, "unloading.c", "called").Silent()
	})
}

func TestHostFindsADriverThatIsRegisteredLater(t *testing.T) {
	wine.Each(t, func(t *testing.T, s *wine.Scenario) {
		s.AddDriver(harness.Driver{Name: "empty", NoPlatforms: true})
		runHost(t, s, "unloading.c", "called_without_drivers", wine.Path(s.Driver(harness.OldDriver()).Path)).Silent()
	})
}

func TestHostPluginWaitsForASlowFirstCall(t *testing.T) {
	wine.Each(t, func(t *testing.T, s *wine.Scenario) {
		s.AddDriver(harness.OldDriver())
		plugin := s.Copy(s.CC.Shared(t, append([]string{"../host/testdata/asking_plugin.c"}, s.CC.Link...)...), wine.Programs+"/asking.dll")
		runHost(t, s, "host.c", "plugin_calls_during_the_first_call", wine.Path(plugin)).Silent()
	})
}

func TestHostLosesLittleAddressSpace(t *testing.T) {
	inEachMode(t, func(t *testing.T, s *wine.Scenario) {
		assert.Less(t, succeeded(t, s, runHost(t, s, "unloading.c", "address_space_taken")).Figure("took"), 4<<10, "KiB")
	})
}

func TestHostStateIsUnchanged(t *testing.T) {
	wine.Each(t, func(t *testing.T, s *wine.Scenario) {
		s.AddDriver(harness.OldDriver())
		s.Env["GODEBUG"], s.Env["GOGC"], s.Env["GOMEMLIMIT"] = "inittrace=1,gctrace=1,schedtrace=1", "1", "not a size"
		s.Env["WINEDLLOVERRIDES"] += ";bcryptprimitives=d"
		runHost(t, s, "host.c", "state").Silent()
		runHost(t, s, "host.c", "float_mode").Silent()
		assert.Equal(t, "the host caught c0000005\n", runHost(t, s, "host.c", "crash").Silent().Stdout)
	})
}

// Wine does not keep WER flags or the priority boost, and no call lists a process's handlers. So the test checks that
// the DLL does not import the functions that change them.
func TestHostSettingsCannotBeChangedThroughTheDLLsImports(t *testing.T) {
	for _, arch := range wine.Arches {
		file, err := pe.Open(arch.Built(t, "OpenCL.dll"))
		require.NoError(t, err)
		imports, err := file.ImportedSymbols()
		require.NoError(t, err)
		assert.Nil(t, file.Section(".tls"), "a block of static TLS")
		require.NoError(t, file.Close())
		assert.Contains(t, imports, "GetProcAddress:KERNEL32.dll")
		runtime := "msvcrt"
		if arch == wine.ARM64 {
			runtime = `api-ms-win-crt-[a-z]+-l1-1-0` // Every Windows on Arm has the Universal C Runtime.
		}
		for _, imported := range imports {
			assert.NotRegexp(t, "^(SetErrorMode|WerSetFlags|SetProcessPriorityBoost|SetConsoleCtrlHandler|SetUnhandledExceptionFilter|AddVectored|CreateThread|_beginthread|TlsAlloc|FlsAlloc)", imported)
			// Windows forwards part of advapi32 to cryptbase.dll, which it looks for beside the program first.
			assert.Regexp(t, `(?i):(kernel32|`+runtime+`)\.dll$`, imported, "only the system's own libraries")
		}
	}
}

func TestHostWithNoStandardErrorLogsToTheDebugger(t *testing.T) {
	wine.Each(t, func(t *testing.T, s *wine.Scenario) {
		s.AddDriver(harness.OldDriver())
		s.Env["CLMUX_DEBUG"] = "drivers"
		assert.Contains(t, runHost(t, s, "host.c", "no_stderr").Silent().Stdout, "debugger clmux: platform 0: old")
	})
}

func TestHostsWithUnusualThreadsAndStacks(t *testing.T) {
	inEachMode(t, func(t *testing.T, s *wine.Scenario) {
		for name := range strings.FieldsSeq(`state threads no_thread_and_no_slot huge_stack fibers_yield_in_the_driver
			calls_while_a_thread_is_suspended library_mapping`) {
			succeeded(t, s, runHost(t, s, "host.c", name))
		}
		other := s.Driver(harness.Driver{Name: "other", Hook: true})
		succeeded(t, s, runHost(t, s, "host.c", "calls_while_another_thread_holds_the_loader_lock", wine.Path(other.Path)))
		succeeded(t, s, runHost(t, s, "slots.c"))
	})
}

func TestHostIsNotUnwoundBeyondItsCallsWhenTraced(t *testing.T) {
	wine.On(t, []wine.Arch{wine.AMD64, wine.ARM64}, func(t *testing.T, s *wine.Scenario) {
		traceInto(t, s, "traces")
		s.AddDriver(harness.OldDriver())
		runHost(t, s, "host.c", "called_from_generated_code").Silent()
		assert.NotEmpty(t, reportOnLinux(t, s, "traces").Functions)
	})
}

func TestHostMemoryDoesNotGrow(t *testing.T) {
	wine.Each(t, func(t *testing.T, s *wine.Scenario) {
		s.AddDriver(harness.OldDriver())
		runHost(t, s, "host.c", "growth", "1000000").Silent()
		// If each log line leaked 8 bytes, these calls would outgrow the library's initial heap.
		s.Env["CLMUX_DEBUG"] = "all"
		succeeded(t, s, runHost(t, s, "host.c", "growth", "50000"))
	})
}

func TestHostWithLittleAddressSpaceLeft(t *testing.T) {
	t.Parallel()
	s := wine.New(t, wine.I386)
	s.AddDriver(harness.OldDriver())
	runHost(t, s, "host.c", "little_address_space").Silent()
}

// The limits allow for Wine's own functions, which use much of the stack.
func TestHostNeedsLittleStack(t *testing.T) {
	inEachMode(t, func(t *testing.T, s *wine.Scenario) {
		result := succeeded(t, s, runHost(t, s, "host.c", "stack_used"))
		assert.Less(t, result.Figure("first call"), 60<<10)
		assert.Less(t, result.Figure("later calls"), 15<<10)
		assert.Less(t, result.Figure("translated call"), 15<<10)
	})
}

// throwingProgram builds a C source as C++.
func throwingProgram(t *testing.T, s *wine.Scenario, source string) string {
	if s.Arch == wine.ARM64 { // Its compiler has no libgcc.
		return s.CC.Program(t, "-O2", "-static", "-xc++", source, "-xnone", "-lstdc++")
	}
	// An exception crosses from one 32-bit MinGW module to another only through this shared library.
	runtime := "libgcc_s_" + map[wine.Arch]string{wine.AMD64: "seh", wine.I386: "dw2"}[s.Arch] + "-1.dll"
	s.Copy(strings.TrimSpace(toolOutput(t, s.CC.CC[0], "-print-file-name="+runtime)), wine.Programs+"/"+runtime)
	return s.CC.Program(t, "-O2", "-xc++", source, "-xnone", "-l:libstdc++.a", "-shared-libgcc", "-lgcc_s")
}

func TestHostUnwindsOutOfADriverAndLaterCallsWork(t *testing.T) {
	const source = "../host/testdata/escapes.c"
	inEachMode(t, func(t *testing.T, s *wine.Scenario) {
		jumping, throwing := s.CC.Program(t, "-O2", source), throwingProgram(t, s, source)
		// The load stage is left out, because Windows itself catches an exception that leaves DllMain.
		for _, stage := range append([]string{harness.AtPlatforms}, harness.LaterStages...) {
			for _, program := range []string{jumping, throwing} {
				succeeded(t, s, s.Run(program, "then_from_further_down", stage))
				if stage == harness.AtPlatforms {
					succeeded(t, s, s.Run(program, "then_from_another_thread", stage))
				}
			}
		}
	})
}

func TestHostSeesFaultsAsOutOfHostMemory(t *testing.T) {
	inEachMode(t, func(t *testing.T, s *wine.Scenario) {
		program, offset := s.CC.Program(t, "../host/testdata/faults.c"), harness.HeapOffset(t, s.CC, s.Arch.Built(t, "OpenCL.dll"))
		for _, name := range []string{"no_memory_in_the_first_call", "no_memory_in_later_calls", "a_panic"} {
			result := succeeded(t, s, s.Run(program, name, offset))
			assert.Equal(t, s.Env["CLMUX_DEBUG"] != "", strings.Contains(result.Stderr, "clmux: internal error: "))
		}
	})
}

func withPlugin(t *testing.T, s *wine.Scenario) {
	s.Copy(s.CC.Shared(t, append([]string{"testdata/plugin.c"}, s.CC.Link...)...), wine.Programs+"/plugin.dll")
}

func TestHostCallsUnderTheLoaderLock(t *testing.T) {
	worked := func(moments string) (lines []string) {
		for moment := range strings.FieldsSeq(moments) {
			lines = append(lines, moment+": listed 0, forwarded 0, translated 0")
		}
		return lines
	}
	inEachMode(t, func(t *testing.T, s *wine.Scenario) {
		withPlugin(t, s)
		delete(s.Env, "ONLY_AT_EXIT")
		result := succeeded(t, s, runHost(t, s, "plugins.c", "lifetime"))
		want := worked("constructor attach plain detach constructor attach plain exit")
		assert.Equal(t, want, result.Lines(""))
		if s.Env["CLMUX_DEBUG"] != "" {
			assert.Equal(t, len(want), strings.Count(result.Stderr, "] clRetainDevice("))
		}
		s.Env["ONLY_AT_EXIT"] = "1"
		assert.Equal(t, worked("exit"), succeeded(t, s, runHost(t, s, "plugins.c", "only_at_exit", wine.Path(s.Path(wine.Drivers, "old.dll")))).Lines(""))
	})
}

func TestHostDllMainDoesNotWaitForAnotherThreadsFirstCall(t *testing.T) {
	wine.Each(t, func(t *testing.T, s *wine.Scenario) {
		s.AddDriver(harness.Driver{Name: "fake", Hook: true})
		withPlugin(t, s)
		s.Env["CLMUX_DEBUG"] = "errors"
		result := runHost(t, s, "plugins.c", "while_loading").OK()
		assert.Contains(t, result.Stdout, "attach: listed -1001")
		assert.Contains(t, result.Stderr, "cannot wait for another thread")
	})
}
