//go:build linux

// Package builds tests what clmux does to builds: the second try, added options and the cache.
package builds

import (
	"strings"
	"testing"

	"clmux/internal/cl"
	"clmux/tests/harness"
)

// scenario runs testdata/steps.c.
type scenario struct {
	*harness.Scenario
	t *testing.T
}

// outcome is what a run has printed.
type outcome struct {
	harness.Result
	// seen is what the program observed, and builds what the fake compiler did.
	seen   string
	builds []string
}

// compilerOf returns the fake driver of testdata/compiler.c, with one device of OpenCL 3.0 unless others are given.
func compilerOf(devices ...harness.Device) harness.Driver {
	if devices == nil {
		devices = []harness.Device{{}}
	}
	return harness.Driver{Name: "compiler", Version: "3.0", Behaviour: "testdata/compiler.c", Devices: devices}
}

func onCompiler(t *testing.T, devices ...harness.Device) scenario {
	s := scenario{harness.New(t), t}
	s.AddDriver(compilerOf(devices...))
	s.Env["SOURCE"] = "some| source"
	return s
}

func onReal(t *testing.T, driver harness.RealDriver) scenario {
	s := scenario{harness.New(t), t}
	s.AddReal(driver)
	s.Env["SOURCE"] = "#warning from the source\n" +
		"__kernel void a(__global int *out, const int factor) { *out = factor * VALUE; }\n|" +
		"__kernel __attribute__((reqd_work_group_size(1, 1, 1))) void b(__global const float *restrict in, __local char *room) {}\n" +
		"__kernel void c(__constant int *in, float x) {}\n"
	return s
}

func (s scenario) run(steps ...string) outcome {
	s.t.Helper()
	result := s.Run(harness.Program(s.t, "testdata/steps.c", "-rdynamic"), steps...).OK()
	if strings.Contains(result.Stderr, "compiler: ") {
		s.t.Errorf("%v: %s", steps, result.Stderr)
	}
	var seen strings.Builder
	for line := range strings.Lines(result.Stdout) {
		if !strings.HasPrefix(line, "compiler: ") {
			seen.WriteString(line)
		}
	}
	return outcome{result, seen.String(), result.Lines("compiler: ")}
}

// with runs the steps with one more variable.
func (s scenario) with(variable, value string, steps ...string) outcome {
	s.t.Helper()
	old, wasSet := s.Env[variable]
	s.Env[variable] = value
	got := s.run(steps...)
	if s.Env[variable] = old; !wasSet {
		delete(s.Env, variable)
	}
	return got
}

func namesAndVersions(version cl.Version, names ...string) (list []byte) {
	for _, name := range names {
		list = append(append(append(list, harness.Uint(uint32(version))...), name...), make([]byte, 64-len(name))...)
	}
	return list
}
