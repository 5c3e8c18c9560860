//go:build linux

package bench

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"

	"clmux/tests/harness"
)

// make test does not run the benchmarks, so this checks that their drivers and program still work.
func TestEachNoopDriverServesTheTimedCalls(t *testing.T) {
	for _, kind := range []harness.Noop{{}, {Old: true}, {ICD2: true}} {
		t.Run(fmt.Sprintf("%+v", kind), func(t *testing.T) {
			s := harness.New(t)
			s.Register("noop", harness.Native().Noop(t, kind))
			s.Env["CLMUX_DEBUG"] = "drivers"
			want := map[harness.Noop]string{{}: "3.0, cl_khr_icd 1", {Old: true}: "1.1, cl_khr_icd 1", {ICD2: true}: "3.0, cl_khr_icd 2.0"}[kind]
			for _, function := range []string{
				"clFlush", "clSetKernelArg", "clGetDeviceInfo", "clEnqueueNDRangeKernel",
				"clRetainDevice", "clCreateCommandQueueWithProperties", "clEnqueueMarkerWithWaitList",
			} {
				result := s.Run(harness.Program(t, "-O2", "testdata/calls.c"), function, "0", "1", "1").OK()
				assert.Len(t, result.Lines("ns "), 1, function)
				assert.Contains(t, result.Stderr, "noop (OpenCL "+want+")")
			}
		})
	}
}
