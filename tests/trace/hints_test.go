//go:build linux

package trace_test

import (
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"clmux/tests/harness"
)

const (
	goodKernel   = "kernel void k(global int *a) { *a = 1; }"
	brokenKernel = "kernel void k(global int *a) { *a = missing }"
	oldKernel    = "typedef short atomic_int; kernel void k(global int *a) { atomic_int v = 1; *a = v; }"

	oldCodeHint = "CLMUX_BUILD_OPTIONS=-cl-std=CL1.2 makes this build succeed; without -cl-std, this driver assumes a newer OpenCL C"
)

// hintCase is a build that fails.
type hintCase struct {
	driver harness.RealDriver
	args   []string
	hint   string
	// trialPrints is what a trial that fails adds to standard error.
	trialPrints string
}

// check requires the same hint of the log and the report, and that the program cannot tell how it was found.
func (c hintCase) check(t *testing.T) {
	s := on(t, c.driver)
	recorded := s.run(refused, c.args...).OK()
	s.Env["CLMUX_TRACE"] = "off"
	plain := s.run(refused, c.args...).OK()
	s.Env["CLMUX_DEBUG"] = "errors"
	logged := s.run(refused, c.args...).OK()
	assert.Equal(t, plain.Stdout, recorded.Stdout)
	assert.Equal(t, plain.Stdout, logged.Stdout)
	assert.Equal(t, plain.Stderr+c.trialPrints, recorded.Stderr)

	assert.Equal(t, c.hint, regexp.MustCompile(`CLMUX_BUILD_OPTIONS.*`).FindString(logged.Stderr))
	failures := s.TraceReport(folder).Failures
	require.Len(t, failures, 1)
	assert.Equal(t, c.hint, failures[0].Hint)
}

func TestAHintNamesTheVersionThatMendsABuild(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]hintCase{
		"old code":           {driver: harness.PoCL, args: []string{"builds", oldKernel}, hint: oldCodeHint},
		"a syntax error":     {driver: harness.PoCL, args: []string{"builds", brokenKernel}},
		"a trial that fails": {driver: harness.Oclgrind, args: []string{"builds", brokenKernel, "-cl-std=CL2.1"}, trialPrints: "2 errors generated.\n"},
		"a version that is refused": {
			driver: harness.Clover, args: []string{"builds", goodKernel, "-cl-std=CL1.2 -DX"},
			hint: "CLMUX_BUILD_OPTIONS=-cl-std=CL1.1 makes this build succeed; the device has OpenCL C 1.0 and 1.1",
		},
	} {
		t.Run(name, c.check)
	}
}

func TestHintsInRarerCases(t *testing.T) {
	harness.Slow(t)
	for name, c := range map[string]hintCase{
		"old code in a header":                {driver: harness.PoCL, args: []string{"compiles", oldKernel, "-DX"}, hint: oldCodeHint},
		"old code that asks for 3.0":          {driver: harness.PoCL, args: []string{"builds", oldKernel, "-cl-std=CL3.0"}},
		"an error in a version that is taken": {driver: harness.PoCL, args: []string{"builds", brokenKernel, "-cl-std=CL2.0"}},
		"an error that looks like old code":   {driver: harness.PoCL, args: []string{"builds", goodKernel + goodKernel}, trialPrints: "1 error generated.\n"},
		"an error in a version that is not":   {driver: harness.Clover, args: []string{"builds", brokenKernel, "-cl-std=CL1.2"}},
		"private pointers on PoCL 7":          {driver: harness.CondaPoCL, args: []string{"builds", "void f(int *p) { private int *q = p; }" + goodKernel}, hint: oldCodeHint},
		"2.0 on PoCL 7": {
			driver: harness.CondaPoCL, args: []string{"builds", goodKernel, "-cl-std=CL2.0"},
			hint: "CLMUX_BUILD_OPTIONS=-cl-std=CL3.0 makes this build succeed; the device has OpenCL C 1.0, 1.1, 1.2 and 3.0",
		},
	} {
		t.Run(name, c.check)
	}
}

func TestTheLogOfRefusedOptionsIsKept(t *testing.T) {
	s := on(t, harness.PoCL)
	s.Env["CLMUX_DEBUG"] = "errors"
	assert.Equal(t, 1, strings.Count(s.run(refused, "builds", goodKernel, "-unheard-of").OK().Stderr, "clmux: build log: Invalid build option: -unheard-of\n"))
	assert.Equal(t, []string{"clBuildProgram gave CL_INVALID_BUILD_OPTIONS: Invalid build option: -unheard-of"}, s.TraceReport(folder).Problems())
}
