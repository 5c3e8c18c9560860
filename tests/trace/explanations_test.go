//go:build linux

package trace_test

import (
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"clmux/tests/harness"
)

func onOldDriver(t *testing.T, topics string) traced {
	s, driver := harness.New(t), harness.OldDriver()
	driver.Behaviour = "testdata/one_argument.c"
	s.AddDriver(driver)
	s.Env["CLMUX_TRACE"], s.Env["CLMUX_DEBUG"] = folder, topics
	return traced{s, t}
}

func TestTheReportSaysWhatARefusedCallNeedsOnEachThread(t *testing.T) {
	report := onOldDriver(t, "off").record(refused, "lacks_in_threads")
	require.Len(t, report.Failures, 1)
	require.Len(t, report.Refusals, 2)
	for want, problem := range map[string]harness.Problem{
		`^clSVMAlloc gave NULL: clSVMAlloc needs OpenCL 2\.0.*; old has OpenCL 1\.1$`: report.Failures[0],
		`^clSVMFree did nothing: clSVMFree needs OpenCL 2\.0`:                         report.Refusals[0],
		`^clCreatePipe gave CL_INVALID_OPERATION: clCreatePipe needs OpenCL 2\.0`:     report.Refusals[1],
	} {
		assert.Regexp(t, want, problem.Message)
		assert.Equal(t, 8, problem.Count)
	}
}

func TestTheLogSaysWhatARefusedCallNeedsJustBeforeTheCall(t *testing.T) {
	const everyCall = "clGetPlatformIDs( clGetDeviceIDs( clCreateContext( clRetainContext( clSVMAlloc needs clSVMAlloc( clSVMFree needs clSVMFree( " +
		"clCreatePipe needs clCreatePipe( clReleaseContext( clReleaseContext("
	s := onOldDriver(t, "")
	for _, c := range []struct{ topics, isBuffered, want string }{
		{"errors", "0", "clSVMAlloc needs clSVMFree needs clCreatePipe needs clCreatePipe("},
		{"calls", "0", everyCall},
		{"calls", "1", everyCall},
	} {
		s.Env["CLMUX_TRACE"], s.Env["CLMUX_DEBUG"], s.Env["CLMUX_LOG_BUFFERED"] = "off", c.topics, c.isBuffered
		starts := regexp.MustCompile(`(?m)^clmux: \[\d+:\d+\] (\w+(\(| needs)).*\n`).ReplaceAllString(s.run(refused, "lacks").OK().Stderr, "$1 ")
		assert.Equal(t, c.want, strings.TrimSpace(starts), c)
	}
}

func TestTheTracersOwnCallsAreNotExplained(t *testing.T) {
	s := onOldDriver(t, "errors")
	s.run(refused, "makes_a_kernel").Silent()
	s.Env["CLMUX_DEBUG"] = "off"
	s.run(refused, "makes_a_kernel").Silent()
	require.Len(t, s.files(), 2)
	for _, file := range s.files() {
		content, err := os.ReadFile(file)
		require.NoError(t, err)
		assert.Zero(t, strings.Count(string(content), "needs OpenCL"))
	}
}
