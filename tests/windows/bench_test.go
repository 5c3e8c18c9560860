//go:build linux

package windows

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"testing"

	"github.com/stretchr/testify/require"

	"clmux/tests/harness"
	"clmux/tests/wine"
)

// folderFromVariable returns the folder that a variable names for an architecture: DIR-ARCH, or else DIR.
func folderFromVariable(variable string, arch wine.Arch) string {
	folder := os.Getenv(variable)
	if _, err := os.Stat(folder + "-" + string(arch)); folder != "" && err == nil {
		return folder + "-" + string(arch)
	}
	return folder
}

// register leaves count copies of the no-op driver in the registry.
func register(b *testing.B, s *wine.Scenario, count int, kind harness.Noop) {
	s.Clear()
	noop := s.CC.Noop(b, kind)
	for i := range count {
		s.Register(wine.Path(s.Copy(noop, fmt.Sprintf("drivers/noop%d.dll", i))))
	}
}

// The number of rounds, and the indices of the samples to show. As in tests/bench, the median is used only for times
// of a few cycles.
const rounds, median, lowest = 7, 3, 0

// printRow alternates between the programs in each round, so that drift in the machine's speed affects them equally.
func printRow(b *testing.B, s *wine.Scenario, label string, rank int, programs []string, args ...string) {
	samples := make([][]float64, len(programs))
	for turn := range rounds * len(programs) {
		i := (turn + turn/len(programs)) % len(programs)
		figure, err := strconv.ParseFloat(s.Run(programs[i], args...).OK().Lines("ns ")[0], 64)
		require.NoError(b, err)
		samples[i] = append(samples[i], figure)
	}
	fmt.Printf("%-58s", label+": "+args[0])
	for i := range samples {
		slices.Sort(samples[i])
		fmt.Printf("%10.2f", samples[i][rank])
	}
	if len(programs) == 3 {
		fmt.Printf("%10.2f", samples[0][rank]/samples[2][rank])
	}
	fmt.Println()
}

func BenchmarkCalls(b *testing.B) {
	for _, arch := range wine.Arches {
		b.Run(string(arch), func(b *testing.B) {
			s := wine.New(b, arch)
			source := []string{"-O2", filepath.Join(harness.Root(), "tests/bench/testdata/calls.c"), "-static", "-lwinpthread"}
			ours := s.CC.Program(b, source...)
			programs := []string{ours, s.CC.Program(b, append(source, "-DDIRECT")...)}
			fmt.Printf("\n%-58s%10s%10s", "Call on "+arch+" under Wine, ns", "clmux", "direct")
			if peer := folderFromVariable("PEER", arch); peer != "" {
				s.Copy(filepath.Join(peer, "OpenCL.dll"), "peer/OpenCL.dll")
				programs = append(programs, s.Copy(ours, "peer/calls.exe"))
				fmt.Printf("%10s%10s", "peer", "ratio")
			}
			fmt.Println()
			for i, label := range []string{"one driver", "three drivers in turn"} {
				count := 1 + 2*i
				register(b, s, count, harness.Noop{})
				for _, function := range []string{"clFlush", "clSetKernelArg", "clGetDeviceInfo", "clEnqueueNDRangeKernel"} {
					printRow(b, s, label, median, programs, function, "0", strconv.Itoa(count), "100000")
				}
			}
			if arch == wine.I386 {
				register(b, s, 1, harness.Noop{Cdecl: true})
				printRow(b, s, "a cdecl driver", median, programs[:1], "clSetKernelArg", "0", "1", "100000")
			}
			register(b, s, 1, harness.Noop{Old: true})
			for _, function := range []string{"clRetainDevice", "clCreateCommandQueueWithProperties", "clEnqueueMarkerWithWaitList"} {
				printRow(b, s, "translated", lowest, programs[:1], function, "0", "1", "5000")
			}
		})
	}
}
