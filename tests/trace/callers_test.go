//go:build linux

package trace_test

import (
	"debug/elf"
	"encoding/json"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"clmux/tests/harness"
)

const (
	bindings  = "testdata/bindings.cpp"
	frameless = "testdata/CL/frameless.c"
)

func cxxProgram(t *testing.T, source, flags string, libraries ...string) string {
	library, err := elf.Open(harness.LibraryPath(t))
	require.NoError(t, err)
	defer library.Close()
	if harness.OnMusl() || library.Machine == elf.EM_ARM {
		t.Skip("musl-gcc has no C++ library, and 32-bit Arm records no frames")
	}
	return harness.Program(t, slices.Concat([]string{"-g"}, strings.Fields(flags), []string{source}, libraries, []string{"-lstdc++", "-lm"})...)
}

// callersOfBuilds reads the report's builds, which have callers although they are no problems.
func (s traced) callersOfBuilds() (callers []harness.Place) {
	var report struct {
		Builds []struct{ Caller harness.Place }
	}
	require.NoError(s.t, json.Unmarshal([]byte(s.tool("report", "--json", folder).Stdout), &report))
	for _, build := range report.Builds {
		callers = append(callers, build.Caller)
	}
	require.NotEmpty(s.t, callers)
	return callers
}

func callerOf(t *testing.T, problems []harness.Problem, function string) harness.Place {
	i := slices.IndexFunc(problems, func(p harness.Problem) bool { return p.Function == function })
	require.GreaterOrEqual(t, i, 0, "no %s among %v", function, problems)
	return problems[i].Caller
}

// checkBindings requires each finding to be at the user's own line, or else, if mayStayInHeader, in opencl.hpp.
func checkBindings(t *testing.T, flags string, mayStayInHeader bool) {
	harness.NeedFile(t, "/usr/include/CL/opencl.hpp")
	program := cxxProgram(t, bindings, flags, harness.Native().Shared(t, "-g", "-fomit-frame-pointer", frameless))
	check := func(place harness.Place, function, mark string) {
		if !mayStayInHeader || filepath.Base(place.File) != "opencl.hpp" {
			place.AssertAt(t, bindings, function, mark)
		}
	}

	s := onClockedDriver(t)
	s.Run(program).Silent()
	report := s.TraceReport(folder)
	require.NotEmpty(t, report.Leaks)
	for _, leak := range report.Leaks { // In the header, the two are one finding.
		check(leak.Caller, "leaks", map[int64]string{64: "small", 4096: "large"}[leak.Bytes])
	}
	check(callerOf(t, report.Failures, "clGetMemObjectInfo"), "fails", "query")
	check(s.callersOfBuilds()[0], "builds", "build")
	race := s.races()[0]
	check(race.Other.Caller, "races", "earlier")
	check(race.Caller, "races", "later")
	callerOf(t, report.Failures, "clCreateSampler").AssertAt(t, frameless, "make_sampler_without_a_frame", "frameless")

	s = onClockedDriver(t)
	_, kill := s.Start(append(harness.Launcher(), program, "hang")...)
	s.AwaitHang(func() harness.Result { return s.tool("report", folder) })
	kill()
	check(callerOf(t, s.TraceReport(folder).Unreturned, "clFinish"), "hangs", "hang")
}

func TestCallsThroughTheBindingsAreAtTheUsersLine(t *testing.T) { checkBindings(t, "-O0", false) }

func TestOptimisedCallsThroughTheBindingsAreNeverAtAWrongLine(t *testing.T) {
	harness.Slow(t)
	for flags, mayStayInHeader := range map[string]bool{
		"-O2": true, "-O2 -fno-inline -fomit-frame-pointer": true,
		"-O2 -fno-omit-frame-pointer": false, "-O2 -fno-inline -fno-omit-frame-pointer": false,
	} {
		t.Run(flags, func(t *testing.T) { checkBindings(t, flags, mayStayInHeader) })
	}
}

func TestCallsThroughBoostComputeAreAtTheUsersLine(t *testing.T) {
	harness.Slow(t)
	harness.NeedFile(t, "/usr/include/boost/compute.hpp")
	const source = "testdata/boost.cpp"
	s := on(t, harness.PoCL)
	s.Run(cxxProgram(t, source, "-O0")).OK()
	callerOf(t, s.TraceReport(folder).Leaks, "clCreateBuffer").AssertAt(t, source, "main", "leak")
	for _, caller := range s.callersOfBuilds() {
		assert.Equal(t, "boost.cpp", filepath.Base(caller.File))
	}
}
