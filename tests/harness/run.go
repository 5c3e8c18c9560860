package harness

import (
	"context"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// Result is how a process ended.
type Result struct {
	Stdout, Stderr string
	Code           int            // -1 after a signal
	Signal         syscall.Signal // 0 after an exit
	TimedOut       bool
	t              testing.TB
}

// String describes the result for a failure message.
func (r Result) String() string {
	const shown = 4000
	return fmt.Sprintf("exit code %d, signal %d, timed out %t\nstdout:\n%s\nstderr:\n%s",
		r.Code, r.Signal, r.TimedOut, r.Stdout[max(0, len(r.Stdout)-shown):], r.Stderr)
}

// OK fails the test unless the process exited with 0.
func (r Result) OK() Result {
	r.t.Helper()
	if r.Code != 0 {
		r.t.Fatalf("the process failed: %s", r)
	}
	return r
}

// Silent is OK, and also requires an empty stderr.
func (r Result) Silent() Result {
	r.t.Helper()
	require.Empty(r.t, r.OK().Stderr, "stderr")
	return r
}

// Lines returns the rest of each line of stdout that starts with prefix.
func (r Result) Lines(prefix string) []string {
	var found []string
	for line := range strings.Lines(r.Stdout) {
		if rest, ok := strings.CutPrefix(line, prefix); ok {
			found = append(found, strings.TrimRight(rest, "\r\n"))
		}
	}
	return found
}

// Figure returns the number on the one line that begins with label, and logs it.
func (r Result) Figure(label string) int {
	r.t.Helper()
	lines := r.Lines(label + " ")
	require.Len(r.t, lines, 1, r)
	number, err := strconv.Atoi(lines[0])
	require.NoError(r.t, err)
	r.t.Log(label, number)
	return number
}

// Launcher returns the words that go before a program built by the native toolchain.
func Launcher() []string { return strings.Fields(os.Getenv("CLMUX_TEST_EXEC")) }

// Run runs a program built for the library's architecture.
func (s *Scenario) Run(program string, args ...string) Result {
	s.t.Helper()
	return s.Exec(slices.Concat(Launcher(), []string{program}, args)...)
}

func (s *Scenario) command(ctx context.Context, words []string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, words[0], words[1:]...)
	cmd.Dir, cmd.Env = s.Dir, []string{}
	for _, name := range slices.Sorted(maps.Keys(s.Env)) {
		cmd.Env = append(cmd.Env, name+"="+s.Env[name])
	}
	endChildrenToo(cmd)
	return cmd
}

// Start begins a command as Exec does, but one that never ends by itself. It is killed when the test ends, if not before.
func (s *Scenario) Start(command ...string) (pid int, kill func()) {
	s.t.Helper()
	cmd := s.command(context.Background(), command)
	require.NoError(s.t, cmd.Start())
	kill = sync.OnceFunc(func() {
		require.NoError(s.t, cmd.Process.Kill())
		require.EqualError(s.t, cmd.Wait(), "signal: killed")
	})
	s.t.Cleanup(kill)
	return cmd.Process.Pid, kill
}

// Exec runs any command in the scenario, with no launcher and no proof.
func (s *Scenario) Exec(command ...string) Result {
	s.t.Helper()
	ctx, cancel := context.WithTimeout(context.Background(), s.Timeout)
	defer cancel()
	var stdout, stderr strings.Builder
	cmd := s.command(ctx, command)
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	cmd.WaitDelay = 10 * time.Second // a child that it leaves behind may hold the pipes
	err := cmd.Run()
	require.NotNil(s.t, cmd.ProcessState, "cannot start %s: %v", command[0], err)
	result := Result{Stdout: stdout.String(), Stderr: stderr.String(), Code: cmd.ProcessState.ExitCode(), TimedOut: ctx.Err() != nil, t: s.t}
	if status, ok := cmd.ProcessState.Sys().(syscall.WaitStatus); ok && status.Signaled() {
		result.Signal = status.Signal()
	}
	return result
}

var loaderStarted = regexp.MustCompile(`(?m)calling init: (.*/libOpenCL\.so[.0-9]*)$`)

// RunTool runs an installed program, and requires by glibc's own record that it
// loaded the library under test and no other loader.
func (s *Scenario) RunTool(name string, args ...string) Result {
	s.t.Helper()
	records := s.t.TempDir()
	traced := *s
	traced.Env = maps.Clone(s.Env)
	traced.Env["LD_DEBUG"], traced.Env["LD_DEBUG_OUTPUT"] = "libs", filepath.Join(records, "ld")
	result := traced.Exec(append([]string{NeedTool(s.t, name)}, args...)...)

	loaded := map[string]bool{}
	for _, record := range must(filepath.Glob(filepath.Join(records, "ld.*"))) {
		for _, match := range loaderStarted.FindAllSubmatch(must(os.ReadFile(record)), -1) {
			loaded[must(filepath.EvalSymlinks(string(match[1])))] = true
		}
	}
	want := must(filepath.EvalSymlinks(s.Env["CLMUX_TEST_LIBRARY"]))
	require.Equal(s.t, map[string]bool{want: true}, loaded, "the loaders in %s: %s", name, result)
	return result
}

// List runs tests/fake/list.c, which must succeed.
func (s *Scenario) List(args ...string) Result {
	s.t.Helper()
	return s.Run(Program(s.t, FakeSource("list.c")), args...).OK()
}

// Platforms returns the names of the platforms that a program sees, in order.
func (s *Scenario) Platforms() []string {
	s.t.Helper()
	return s.List().Lines("platform ")
}
