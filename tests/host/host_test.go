//go:build linux

// Package host checks that no host can tell the library from a loader written in C.
package host

import (
	"debug/elf"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"clmux/tests/harness"
)

// host is a scenario whose driver is harness.OldDriver.
type host struct {
	*harness.Scenario
	t *testing.T
}

func withOldDriver(t *testing.T) host {
	s := harness.New(t)
	s.AddDriver(harness.OldDriver())
	s.Env["XDG_RUNTIME_DIR"] = s.Mkdir("run")   // The quarantine is on, as on a desktop.
	require.NoError(t, os.Chmod(s.Root, 0o755)) // Some hosts give up root.
	if emulated() {
		s.Env["EMULATED"] = "1"
	}
	return host{s, t}
}

func emulated() bool { return len(harness.Launcher()) > 0 }

func needsNativeTools(t *testing.T) {
	if os.Getenv("CLMUX_TEST_CC") != "" {
		t.Skip("its tools are installed for " + runtime.GOARCH + " and glibc only")
	}
}

// inEachMode runs a test quietly, with every call logged, and with every call traced.
func inEachMode(t *testing.T, name string, test func(t *testing.T, h host)) {
	t.Run(name, func(t *testing.T) { test(t, withOldDriver(t)) })
	t.Run(name+" logging", func(t *testing.T) {
		h := withOldDriver(t)
		log := h.Write("log", "")
		require.NoError(t, os.Chmod(log, 0o666))
		h.Env["CLMUX_DEBUG"], h.Env["CLMUX_LOG"] = "all", log
		test(t, h)
		text, err := os.ReadFile(log)
		require.NoError(t, err)
		assert.Contains(t, string(text), "clmux: driver ")
	})
	t.Run(name+" tracing", func(t *testing.T) {
		h := withOldDriver(t)
		h.Env["CLMUX_TRACE"] = h.Mkdir("traces")
		require.NoError(t, os.Chmod(h.Path("traces"), 0o777))
		test(t, h)
		report := h.TraceReport("traces")
		require.NotEmpty(t, report.Processes)
		assert.Empty(t, report.Unreadable)
		for _, process := range report.Processes {
			assert.NotContains(t, process.CutShort, "damaged")
		}
	})
}

// program binds every symbol at start-up, since lazy binding takes a lock and much stack.
func program(t *testing.T, source string) string {
	return harness.Program(t, "testdata/"+source, "-lm", "-Wl,-z,now")
}

// fileWithLoader returns the file that has the loader's code when a program runs.
func fileWithLoader(t *testing.T, program string) string {
	if harness.StaticLinker() != "" {
		return program
	}
	return harness.LibraryPath(t)
}

// libraryToOpen returns a shared library that exports the API.
func libraryToOpen(t *testing.T) string {
	if harness.StaticLinker() != "" {
		return harness.Native().Plugin(t)
	}
	return harness.LibraryPath(t)
}

// run starts a program with a low limit on open files, which the standard Go runtime would raise.
func (h host) run(program string, args ...string) harness.Result {
	command := append([]string{"sh", "-c", `ulimit -Sn 200 && exec "$@"`, "sh"}, harness.Launcher()...)
	result := h.Exec(append(append(command, program), args...)...)
	for _, reason := range result.Lines("skip ") {
		h.t.Skip(reason)
	}
	return result
}

func (h host) scenario(source string, args ...string) harness.Result {
	return h.run(program(h.t, source), args...)
}

func TestScenarios(t *testing.T) {
	t.Parallel()
	for source, names := range map[string]string{
		"state.c": `plain_host host_with_handlers every_caller non_blocking_stdio closed_stdio keeps_errno leaves_no_dlerror
			no_thread_and_no_key thread_block_is_the_hosts`,
		"signals.c": `sigwait_gets_every_signal signalfd_gets_sigchld pending_signals_survive_the_first_call
			handlers_have_room_inside_a_call setuid_reaches_every_thread float_traps_stay_on float_mode_stays_on_every_thread`,
		"limits.c": `little_address_space little_data no_new_processes memory_locked_before memory_locked_after
			clone_forbidden_before clone_forbidden_after unshare_after root_dropped_keeping_capabilities`,
		"conventions.c": `the_drivers_stack_is_aligned callee_saved_registers_are_kept translated_arguments_arrive_whole`,
		"forks.c":       `first_call_after_fork calls_after_fork calls_after_raw_fork fork_during_the_first_call`,
		"handlers.c":    `handlers_call handlers_jump calls_while_threads_are_stopped later_calls_do_not_ask_dladdr`,
		"stacks.c":      `fibers_yield_in_the_driver`,
		"lifecycle.c":   `first_call_from_many_threads first_call_from_a_cancelled_thread`,
	} {
		for name := range strings.FieldsSeq(names) {
			inEachMode(t, name, func(_ *testing.T, h host) { h.scenario(source, name).Silent() })
		}
	}
}

func TestSignalsBetweenInstructions(t *testing.T) {
	t.Parallel()
	library, err := elf.Open(fileWithLoader(t, program(t, "steps.c")))
	require.NoError(t, err)
	code := strconv.FormatUint(library.Section(".text").Addr, 10)
	require.NoError(t, library.Close())
	for _, name := range []string{
		"a_handler_calls_at_every_instruction", "the_stack_unwinds_at_every_instruction", "the_stack_unwinds_from_the_driver",
	} {
		inEachMode(t, name, func(_ *testing.T, h host) {
			// Otherwise qemu delivers signals only at branches. qemu 8.1 renamed the first variable to the second.
			h.Env["QEMU_SINGLESTEP"], h.Env["QEMU_ONE_INSN_PER_TB"] = "1", "1"
			h.scenario("steps.c", name, code).Silent()
		})
	}
}

// Each jump steps from the start again, and 386 has thousands of steps, so several processes share the jumps.
func TestAHandlerJumpsAsTheFirstCallBegins(t *testing.T) {
	t.Parallel()
	const name, shares = "a_handler_jumps_as_the_first_call_begins", 4
	inEachMode(t, name, func(_ *testing.T, h host) {
		for share := range shares {
			h.scenario("steps.c", name, strconv.Itoa(share), strconv.Itoa(shares)).Silent()
		}
	})
}

func TestAProgramThatNeverCalls(t *testing.T) {
	withOldDriver(t).scenario("state.c", "never_called").Silent()
}

func TestScenariosThatCallAfterMainEnds(t *testing.T) {
	t.Parallel()
	for _, c := range []struct{ source, name, output string }{
		{"lifecycle.c", "main_thread_leaves_first", "outlived\n"},
		{"lifecycle.c", "first_call_at_exit", "called\ncalled\n"},
		{"lifecycle.c", "calls_at_exit", "called\ncalled\n"},
		{"forks.c", "calls_in_a_daemon", "called\n"},
		{"handlers.c", "a_handler_exits", "called\n"},
	} {
		inEachMode(t, c.name, func(t *testing.T, h host) {
			assert.Equal(t, c.output, h.scenario(c.source, c.name).Silent().Stdout)
		})
	}
}

func TestScenariosAtEachStageOfTheFirstCall(t *testing.T) {
	t.Parallel()
	for source, names := range map[string]string{
		"forks.c":    `fork_at_a_stage_of_the_first_call`,
		"handlers.c": `a_handler_calls_in_the_first_call a_handler_jumps_from_the_first_call a_handler_exits_from_the_first_call`,
	} {
		for name := range strings.FieldsSeq(names) {
			for _, stage := range harness.FirstCallStages {
				inEachMode(t, name+" "+stage, func(_ *testing.T, h host) { h.scenario(source, name, stage).Silent() })
			}
		}
	}
}

func TestAThreadCanBeCancelledInsideADriver(t *testing.T) {
	t.Parallel()
	for _, stage := range append([]string{harness.AtPlatforms}, harness.LaterStages...) {
		inEachMode(t, stage, func(_ *testing.T, h host) { h.scenario("lifecycle.c", "cancelled_in_the_driver", stage).Silent() })
	}
}

func TestNoLaterCallWaitsForAStoppedThread(t *testing.T) {
	t.Parallel()
	inEachMode(t, "in the dynamic linker", func(_ *testing.T, h host) {
		other := h.Driver(harness.Driver{Name: "other", Hook: true})
		h.scenario("handlers.c", "calls_while_the_dynamic_linker_is_locked", other.Path).Silent()
	})
	t.Run("in PoCL's first listing of devices", func(t *testing.T) {
		h, pocl := withOldDriver(t), harness.OldDriver()
		pocl.File, pocl.Name = pocl.Name, "Portable Computing Language"
		h.AddDriver(pocl)
		h.scenario("handlers.c", "calls_while_the_devices_are_starting").Silent()
	})
}

func TestTheHostsFatalSignalsAreItsOwn(t *testing.T) {
	for name, signal := range map[string]syscall.Signal{"crash": syscall.SIGSEGV, "broken_pipe": syscall.SIGPIPE} {
		result := withOldDriver(t).scenario("signals.c", name)
		assert.Equal(t, signal, result.Signal, result)
		if !emulated() { // An emulator reports the signal itself.
			assert.Empty(t, result.Stderr)
		}
	}
}

func TestGoVariablesHaveNoEffect(t *testing.T) {
	s := withOldDriver(t)
	// Each of these alone makes a Go runtime print or abort.
	s.Env["GODEBUG"], s.Env["GOMEMLIMIT"], s.Env["GOGC"] = "inittrace=1,schedtrace=1,gctrace=1,cgocheck=2", "nonsense", "1"
	s.Env["GOMAXPROCS"], s.Env["GOTRACEBACK"] = "100000", "crash"
	s.scenario("state.c", "plain_host").Silent()
}

func plugin(t *testing.T) string {
	return harness.Native().Shared(t, append([]string{"testdata/plugin.c"}, harness.Native().Link...)...)
}

func TestFirstCallFromAConstructor(t *testing.T) {
	t.Run("of a linked library", func(t *testing.T) {
		s := withOldDriver(t)
		library := plugin(t)
		if harness.StaticLinker() != "" { // It then calls the program's loader, whose constructor runs after its own.
			library = harness.Native().Shared(t, "testdata/plugin.c")
		}
		program := harness.Program(t, "-Wl,--no-as-needed", "testdata/state.c", library)
		assert.Len(t, s.Run(program, "plain_host").Silent().Lines("called"), 2)
	})
	t.Run("of a library that is opened and closed", func(t *testing.T) {
		result := withOldDriver(t).Run(harness.Native().Compile(t, "testdata/cycles.c"), plugin(t))
		cycles := 20
		if harness.OnMusl() || harness.StaticLinker() != "" { // musl never unloads a library, and the static library pins its plug-in.
			cycles = 1
		}
		assert.Len(t, result.Silent().Lines("called"), 2*cycles)
	})
}

func TestOpenAndCloseCycles(t *testing.T) {
	withOldDriver(t).Run(harness.Native().Compile(t, "testdata/cycles.c"), libraryToOpen(t)).Silent()
}

// goHost builds testdata/gohost once, however often the tests are repeated.
var goHost = sync.OnceValues(func() (string, error) {
	path := filepath.Join(harness.BuildDir(), "test-cache", "gohost"+harness.StaticLinker())
	// Go would not notice that the library has changed.
	if err := os.RemoveAll(path); err != nil {
		return "", err
	}
	build := exec.Command("go", "build", "-trimpath", "-buildvcs=false", "-o", path, "./testdata/gohost")
	build.Env = append(os.Environ(), "CGO_ENABLED=1", "CGO_LDFLAGS="+strings.Join(harness.Native().Link, " "))
	if output, err := build.CombinedOutput(); err != nil {
		return "", fmt.Errorf("%w\n%s", err, output)
	}
	return path, nil
})

func TestInAGoHost(t *testing.T) {
	needsNativeTools(t)
	s := withOldDriver(t)
	program, err := goHost()
	require.NoError(t, err)
	assert.Equal(t, "clmux true\n", s.Run(program).Silent().Stdout)
}
