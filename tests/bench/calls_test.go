//go:build linux

package bench

import (
	"fmt"
	"testing"

	"clmux/tests/harness"
)

func BenchmarkForwardedCalls(b *testing.B) {
	loaders := loadersToCompare(b)
	linked, direct := harness.Program(b, "-O2", "testdata/calls.c"), harness.Program(b, "-O2", "-DDIRECT", "testdata/calls.c")
	row := func(label string, s *harness.Scenario, function, first, count string) {
		args := []string{function, first, count, "20000"}
		measurements := onEach(loaders, func(loader loaderInfo) float64 { return run(b, s, loader, "ns", linked, args...) })
		measurements = append(measurements, func() float64 { return run(b, s, loaders[0], "ns", direct, args...) })
		printRow(label+": "+function, medians(41, measurements...), len(loaders)-1)
	}
	printHeading("Forwarded call, ns", loaders, "direct")
	one, managed, three := withNoops(b, 1), withNoopsOf(b, 1, harness.Noop{ICD2: true}), withNoops(b, 3)
	for _, function := range []string{"clFlush", "clSetKernelArg", "clGetDeviceInfo", "clEnqueueNDRangeKernel"} {
		row("one driver", one, function, "0", "1")
		row("one ICD 2.0 driver", managed, function, "0", "1")
		row("three drivers in turn", three, function, "0", "3")
	}
	eight, layered := withNoops(b, 8), withNoops(b, 1)
	layered.Env["OPENCL_LAYERS"] = harness.Native().Shared(b, "testdata/empty_layer.c")
	for _, function := range []string{"clSetKernelArg", "clEnqueueNDRangeKernel"} {
		row("the third of eight", eight, function, "2", "1")
		row("the last of eight", eight, function, "7", "1")
		row("under an empty layer", layered, function, "0", "1")
	}
	heap := withNoops(b, 1)
	heap.Env["HEAP_TABLE"] = "1"
	row("a table on the heap", heap, "clSetKernelArg", "0", "1")
	// This function's slot comes after those of OpenCL 1.0, so a short dispatch table could end before it.
	row("one driver", one, "clEnqueueMarkerWithWaitList", "0", "1")
	row("a table on the heap", heap, "clEnqueueMarkerWithWaitList", "0", "1")
	row("six drivers in turn", eight, "clSetKernelArg", "0", "6")
}

func BenchmarkTranslatedCalls(b *testing.B) {
	ours := loadersToCompare(b)[0]
	program := harness.Program(b, "-O2", "testdata/calls.c")
	old, current := withNoopsOf(b, 1, harness.Noop{Old: true}), withNoops(b, 1)
	fmt.Printf("\n%-58s%10s%10s%10s%10s\n", "Translated call, ns", "1.1 driver", "native", "ratio", "excess")
	for _, function := range []string{"clRetainDevice", "clCreateCommandQueueWithProperties", "clEnqueueMarkerWithWaitList", "clRetainCommandQueue"} {
		on := func(s *harness.Scenario) func() float64 {
			return func() float64 { return run(b, s, ours, "ns", program, function, "0", "1", "2000") }
		}
		printRow(function, lowest(41, on(old), on(current)), 1)
	}
}
