//go:build linux

package stress_test

import (
	"testing"

	"clmux/tests/harness"
)

func TestTheBoehmCollectorMayStopThreadsAtAnyMoment(t *testing.T) {
	harness.NeedFile(t, "/usr/include/gc.h")
	s, program := withEchoes(t), harness.Program(t, "testdata/collector.c", "-lgc")
	for range 10 { // each has one first call
		s.Run(program).Silent()
	}
}
