//go:build linux

package settings

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"clmux/tests/harness"
)

const failedFinish = "clFinish(command_queue=NULL) = CL_INVALID_COMMAND_QUEUE\n"

func hostile(t *testing.T, log string) (*harness.Scenario, string) {
	s, _ := logging(t, "errors")
	s.Env["CLMUX_LOG"] = log
	return s, harness.Program(t, "testdata/hostile.c")
}

func TestLinesNameTheProcessAndThreadAndEachProcessMayHaveAFile(t *testing.T) {
	s, program := hostile(t, "log.%p")
	s.Dir = s.Mkdir("100%p")
	want := map[string]string{}
	for _, caller := range s.Run(program, "threads_and_children").Silent().Lines("caller ") {
		process, _, _ := strings.Cut(caller, ":")
		want["log."+process] += "clmux: [" + caller + "] " + failedFinish
	}
	require.Len(t, want, 2)
	for name, lines := range want {
		assert.Equal(t, lines, s.Exec("cat", filepath.Join(s.Dir, name)).Stdout)
	}
}

func TestANewLogIsForItsOwnerAloneAndAnExistingOneKeepsItsMode(t *testing.T) {
	s, program := logging(t, "errors")
	require.NoError(t, os.Chmod(s.Write("shared", ""), 0o664))
	for name, mode := range map[string]os.FileMode{"new": 0o600, "shared": 0o664} {
		s.Env["CLMUX_LOG"] = name
		s.Exec(slices.Concat([]string{"sh", "-c", `umask 0 && exec "$@"`, "sh"}, harness.Launcher(), []string{program})...).Silent()
		info, err := os.Stat(s.Path(name))
		require.NoError(t, err)
		assert.Equal(t, mode, info.Mode(), name)
		assert.Positive(t, info.Size(), name)
	}
}

func TestAPipeGetsEveryLine(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct{ log, script string }{
		"a FIFO":                               {"fifo", `cat fifo & "$@" 2>explained; wait`},
		"a FIFO whose reader is late and slow": {"fifo", `(sleep 0.1; { sleep 0.5; cat; } <fifo) & "$@" 2>explained; wait`},
		"standard error that does not block":   {"", `"$@" 2>&1 | { sleep 0.5; cat; }`},
	} {
		t.Run(name, func(t *testing.T) {
			s, program := hostile(t, c.log)
			require.NoError(t, syscall.Mkfifo(s.Path("fifo"), 0o600))
			result := s.Exec(slices.Concat([]string{"sh", "-c", c.script, "sh"}, harness.Launcher(), []string{program, "many_lines"})...).Silent()
			assert.Equal(t, 5000, strings.Count(result.Stdout, failedFinish))
		})
	}
}

func TestALongWaitForAReaderIsExplained(t *testing.T) {
	s, program := logging(t, "errors")
	s.Env["CLMUX_LOG"] = "fifo"
	require.NoError(t, syscall.Mkfifo(s.Path("fifo"), 0o600))
	const script = `"$@" 2>&1 | { read -r line; echo "$line"; cat fifo; }`
	result := s.Exec(slices.Concat([]string{"sh", "-c", script, "sh"}, harness.Launcher(), []string{program})...)
	assert.Equal(t, "clmux: waiting for a reader of the log fifo\n"+failures, withoutIDs(result.Stdout))
}

func TestLoggingToAFileWithoutANameDoesNotGrowMemory(t *testing.T) {
	s, program := hostile(t, "/dev/fd/3")
	result := s.Exec(slices.Concat([]string{"sh", "-c", `exec 3>log && rm log && exec "$@"`, "sh"}, harness.Launcher(), []string{program, "logs_slowly"})...)
	assert.Zero(t, result.Silent().Figure("growth"))
}

func TestALogThatCannotBeWrittenNeverKillsTheHost(t *testing.T) {
	t.Parallel()
	for name, log := range map[string]string{"closed_standard_error": "", "reader_leaves": "fifo", "lowers_its_limit": "log"} {
		t.Run(name, func(t *testing.T) {
			s, program := hostile(t, log)
			require.NoError(t, syscall.Mkfifo(s.Path("fifo"), 0o600))
			assert.Equal(t, "survived\n", s.Run(program, name).Silent().Stdout)
		})
	}
}

func TestTheLogIsOpenedAgain(t *testing.T) {
	t.Parallel()
	for name, lines := range map[string]int{"closes_every_descriptor": 2, "deletes_the_log": 1} {
		t.Run(name, func(t *testing.T) {
			s, program := hostile(t, "log")
			s.Run(program, name).Silent()
			assert.Equal(t, strings.Repeat("clmux: "+failedFinish, lines), withoutIDs(s.Exec("cat", "log").Stdout))
		})
	}
}

func TestABufferedLogHasEachLineOnceAfterAnExit(t *testing.T) {
	s, program := hostile(t, "log")
	s.Env["CLMUX_DEBUG"], s.Env["CLMUX_LOG_BUFFERED"] = "calls", "1"
	result := s.Run(program, "succeeds_often").Silent()
	assert.Zero(t, result.Figure("written at first"))
	assert.Positive(t, result.Figure("written after a failure"))
	log := s.Exec("cat", "log").Stdout
	assert.Equal(t, 4*1000+2, strings.Count(log, "] clFlush("))
	assert.Equal(t, strings.Count(log, "clmux: ["), strings.Count(log, " ns\n"))
}

func TestTheLogReadsNoMemoryThatAFailedCallCouldNot(t *testing.T) {
	s, program := hostile(t, "")
	assert.Equal(t, 100, strings.Count(s.Run(program, "passes_unmapped_memory").OK().Stderr, "arg_value={0x0}"))
}
