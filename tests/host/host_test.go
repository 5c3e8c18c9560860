//go:build linux

// Package host checks that the library leaves its host process as it was.
package host

import (
	"os"
	"os/exec"
	"runtime"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"clmux/tests/harness"
)

func withOldDriver(t *testing.T) *harness.Scenario {
	s := harness.New(t)
	s.AddDriver(harness.Driver{Name: "old", Version: "1.1", Length: harness.SlotsOf("1.1")})
	if emulated() {
		s.Env["EMULATED"] = "1"
	}
	return s
}

func emulated() bool { return len(harness.Launcher()) > 0 }

// runScenario starts with a low limit on files, which Go would raise.
func runScenario(t *testing.T, s *harness.Scenario, source, name string) harness.Result {
	command := append([]string{"sh", "-c", `ulimit -Sn 200 && exec "$@"`, "sh"}, harness.Launcher()...)
	return s.Exec(append(command, harness.Program(t, "testdata/"+source, "-lm"), name)...)
}

func TestScenarios(t *testing.T) {
	for source, names := range map[string]string{
		"state.c": `never_called plain_host host_with_handlers every_caller non_blocking_stdio closed_stdio keeps_errno`,
		"signals.c": `sigwait_gets_every_signal signalfd_gets_sigchld pending_signals_outlast_the_first_call
			handlers_have_room_inside_go setuid_reaches_every_thread float_traps_stay_on float_mode_stays_on_every_thread`,
		"moments.c": `first_call_after_fork calls_in_a_forked_child first_call_from_many_threads fork_during_the_first_call
			first_call_from_a_cancelled_thread first_call_from_a_small_stack calls_from_fibers`,
	} {
		for name := range strings.FieldsSeq(names) {
			t.Run(name, func(t *testing.T) { runScenario(t, withOldDriver(t), source, name).Silent() })
		}
	}
}

func TestTheProcessEndsWithItsOwnLastThread(t *testing.T) {
	assert.Equal(t, "outlived\n", runScenario(t, withOldDriver(t), "moments.c", "main_thread_leaves_first").Silent().Stdout)
}

func TestLoggingKeepsNoDescriptor(t *testing.T) {
	s := withOldDriver(t)
	s.Env["CLMUX_DEBUG"], s.Env["CLMUX_LOG"] = "drivers,calls", s.Path("log")
	runScenario(t, s, "state.c", "every_caller").Silent()
	assert.FileExists(t, s.Path("log"))
}

func TestTheHostsFatalSignalsAreItsOwn(t *testing.T) {
	for name, signal := range map[string]syscall.Signal{"crash": syscall.SIGSEGV, "broken_pipe": syscall.SIGPIPE} {
		result := runScenario(t, withOldDriver(t), "signals.c", name)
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
	runScenario(t, s, "state.c", "plain_host").Silent()
}

func TestCallsAtExit(t *testing.T) {
	for _, name := range []string{"first_call_at_exit", "calls_at_exit"} {
		assert.Len(t, runScenario(t, withOldDriver(t), "moments.c", name).Silent().Lines("called"), 2)
	}
}

func plugin(t *testing.T) string {
	return harness.Native().Shared(t, append([]string{"testdata/plugin.c"}, harness.Native().Link...)...)
}

func TestFirstCallFromAConstructor(t *testing.T) {
	t.Run("of a linked library", func(t *testing.T) {
		s := withOldDriver(t)
		program := harness.Program(t, "-Wl,--no-as-needed", "testdata/state.c", plugin(t))
		assert.Len(t, s.Run(program, "plain_host").Silent().Lines("called"), 2)
	})
	t.Run("of a library that is opened and closed", func(t *testing.T) {
		result := withOldDriver(t).Run(harness.Native().Compile(t, "testdata/cycles.c"), plugin(t))
		assert.Len(t, result.Silent().Lines("called"), 40)
	})
}

func TestOpenAndCloseCycles(t *testing.T) {
	withOldDriver(t).Run(harness.Native().Compile(t, "testdata/cycles.c"), harness.LibraryPath(t)).Silent()
}

func TestScarcityGivesAnErrorAndALaterCallWorks(t *testing.T) {
	if emulated() {
		t.Skip("an emulator does not pass resource limits on")
	}
	for _, limit := range []struct {
		name           string
		from, to, step int
	}{{"as", 20, 1800, 23}, {"data", 2, 150, 5}, {"threads", 1, 16, 5}} {
		t.Run(limit.name, func(t *testing.T) {
			s := withOldDriver(t)
			require.NoError(t, os.Chmod(s.Root, 0o755))
			s.Env["CLMUX_DEBUG"] = "errors"
			program := harness.Program(t, "testdata/limits.c")
			seen := map[string]bool{}
			for amount := limit.from; amount <= limit.to; amount += limit.step {
				result := s.Exec("sh", "-c", `ulimit -Ss 8192 && exec "$@"`, "sh", program, limit.name, strconv.Itoa(amount)).OK()
				status := result.Lines("status ")[0]
				seen[status] = true
				assert.Equal(t, status == "-6", strings.Contains(result.Stderr, "raise ulimit"), result)
			}
			// Any other user already has more processes than these limits allow.
			if limit.name == "threads" && os.Getuid() != 0 {
				seen["0"] = true
			}
			assert.Equal(t, map[string]bool{"-6": true, "0": true}, seen)
		})
	}
}

func TestInAGoHost(t *testing.T) {
	if os.Getenv("CLMUX_TEST_CC") != "" {
		t.Skip("built for " + runtime.GOARCH + " only")
	}
	s := withOldDriver(t)
	build := exec.Command("go", "build", "-o", s.Path("gohost"), "./testdata/gohost")
	build.Env = append(os.Environ(), "CGO_ENABLED=1", "CGO_LDFLAGS=-L"+harness.BuildDir()+" -lOpenCL")
	output, err := build.CombinedOutput()
	require.NoError(t, err, "%s", output)
	assert.Equal(t, "clmux true\n", s.Run(s.Path("gohost")).Silent().Stdout)
}
