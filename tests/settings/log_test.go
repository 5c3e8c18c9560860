//go:build linux

package settings

import (
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"clmux/tests/harness"
)

const failures = `clmux: clFinish(command_queue=NULL) = CL_INVALID_COMMAND_QUEUE
clmux: clCreateKernel(program=NULL, kernel_name="two\nlines \x1b[2J%n") = NULL, CL_INVALID_PROGRAM
clmux: clCreateKernel(program=NULL, kernel_name=0x8) = NULL, CL_INVALID_PROGRAM
`

// withoutIDs removes the process and thread IDs from each line.
func withoutIDs(log string) string {
	return regexp.MustCompile(`\[\d+:\d+\] `).ReplaceAllString(log, "")
}

func logging(t *testing.T, topics string) (*harness.Scenario, string) {
	s := harness.New(t)
	s.AddDriver(harness.Driver{Name: "fake"})
	s.Env["CLMUX_DEBUG"] = topics
	return s, harness.Program(t, "testdata/failing.c")
}

func TestErrorsLogsOnlyFailures(t *testing.T) {
	s, program := logging(t, "errors")
	assert.Equal(t, failures, withoutIDs(s.Run(program).OK().Stderr))
}

func TestCallsLogsEveryCallWithItsTime(t *testing.T) {
	s, program := logging(t, "calls")
	lines := strings.Split(strings.TrimSpace(s.Run(program).OK().Stderr), "\n")
	require.Len(t, lines, 5)
	assert.Regexp(t, `^clmux: \[\d+:\d+\] clGetDeviceIDs\(platform=0x\w+, device_type=CL_DEVICE_TYPE_ALL, num_entries=1, devices=\{0x\w+\}, num_devices=NULL\) = CL_SUCCESS in \d+ ns$`, lines[1])
}

func TestTheLogIsAppendedToAFile(t *testing.T) {
	s, program := logging(t, "errors")
	s.Env["CLMUX_LOG"] = "relative.log"
	s.Run(program).Silent()
	s.Run(program).Silent()
	content, err := os.ReadFile(s.Path("relative.log"))
	require.NoError(t, err)
	assert.Equal(t, failures+failures, withoutIDs(string(content)))
}

func TestTheLogFilesNameNeedNotBeUTF8(t *testing.T) {
	s, program := logging(t, "errors")
	s.Write("etc/OpenCL/clmux.conf", "log = caf\xe9.log\n")
	s.Run(program).Silent()
	content, err := os.ReadFile(s.Path("caf\xe9.log"))
	require.NoError(t, err)
	assert.Equal(t, failures, withoutIDs(string(content)))
	assert.NoFileExists(t, s.Path("café.log"))
}

func TestOffAndItsSynonymsTurnLoggingOff(t *testing.T) {
	s, program := logging(t, "")
	delete(s.Env, "CLMUX_DEBUG")
	s.Write(systemFile, "debug = errors\n")
	for _, word := range []string{"off", "No", "FALSE", "0"} {
		for _, variable := range []string{"CLMUX_DEBUG", "CLMUX_LOG"} {
			s.Env[variable] = word
			assert.Empty(t, s.Run(program).OK().Stderr, "%s=%s", variable, word)
			assert.NoFileExists(t, s.Path(word))
			delete(s.Env, variable)
		}
	}
	s.Write(userFile, "debug = off\n")
	s.Run(program).Silent()

	s.Env["CLMUX_DEBUG"], s.Env["CLMUX_LOG"] = "on", "./off"
	s.Run(program).Silent()
	content, err := os.ReadFile(s.Path("off"))
	require.NoError(t, err)
	assert.Contains(t, string(content), "platform 0: fake")
	assert.NotContains(t, string(content), "ignored")
}

func TestALogFileAloneWritesNothing(t *testing.T) {
	s, program := logging(t, "")
	s.Env["CLMUX_LOG"] = s.Path("log")
	s.Run(program).Silent()
	assert.NoFileExists(t, s.Path("log"))
}

func TestAnUnusableLogFileFallsBackToStderr(t *testing.T) {
	s, program := logging(t, "errors")
	s.Env["CLMUX_LOG"] = "/absent/log"
	assert.Equal(t, "clmux: cannot write the log to /absent/log: no such file or directory\n"+failures, withoutIDs(s.Run(program).OK().Stderr))
}

func TestLoggingDoesNotGrowMemory(t *testing.T) {
	s, _ := logging(t, "calls")
	s.Env["CLMUX_LOG"] = os.DevNull
	assert.Less(t, s.Run(harness.Program(t, "testdata/memory.c")).Silent().Figure("growth"), 512, "KiB")
}

func TestAFailedBuildLogsTheCompilersMessages(t *testing.T) {
	if os.Getenv("CLMUX_TEST_CC") != "" {
		t.Skip("PoCL is installed for this machine's architecture only")
	}
	s := harness.New(t)
	s.AddReal(harness.PoCL)
	s.Env["CLMUX_DEBUG"] = "errors"
	stderr := s.Run(harness.Program(t, "testdata/failing.c"), "build").OK().Stderr
	assert.Regexp(t, `options="-w".* = CL_BUILD_PROGRAM_FAILURE\nclmux: build log: .*undeclared_name`, stderr)
}
