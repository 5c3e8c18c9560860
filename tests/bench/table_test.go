//go:build linux

// Package bench times the library beside other loaders. Run it with make bench.
package bench

import (
	"fmt"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"clmux/tests/harness"
)

// loaderInfo names a loader, and the folder of its libOpenCL.so.1.
type loaderInfo struct{ name, folder string }

// loadersToCompare returns clmux, Debian's ocl-icd, and the loader in $PEER if that is set.
func loadersToCompare(b *testing.B) []loaderInfo {
	all := []loaderInfo{{"clmux", harness.BuildDir()}}
	private := b.TempDir()
	triplet, err := exec.Command("cc", "-print-multiarch").Output()
	require.NoError(b, err)
	debian := harness.NeedFile(b, filepath.Join("/usr/lib", strings.TrimSpace(string(triplet)), "libOpenCL.so.1.0.0"))
	require.NoError(b, os.Symlink(debian, filepath.Join(private, "libOpenCL.so.1")))
	all = append(all, loaderInfo{"ocl-icd", private})
	if peer := os.Getenv("PEER"); peer != "" {
		all = append(all, loaderInfo{"peer", peer})
	}
	return all
}

// scenario makes a scenario whose drivers and layers every loader finds.
func scenario(b *testing.B) *harness.Scenario {
	s := harness.NewSerial(b)
	s.Env["OCL_ICD_VENDORS"] = s.Mkdir(harness.SystemVendors)
	s.Env["OPENCL_LAYER_PATH"] = s.Mkdir(harness.SystemLayers)
	return s
}

// withNoops registers copies of the no-op driver.
func withNoops(b *testing.B, count int) *harness.Scenario {
	return withNoopsOf(b, count, harness.Noop{})
}

func withNoopsOf(b *testing.B, count int, kind harness.Noop) *harness.Scenario {
	s := scenario(b)
	driver := harness.Native().Noop(b, kind)
	for i := range count {
		name := fmt.Sprintf("noop%03d", i)
		s.Register(name, s.Copy(driver, "lib/lib"+name+".so"))
	}
	return s
}

// run runs a program on a loader, and returns the figure that it prints after key; NaN if another loader gives none.
func run(b *testing.B, s *harness.Scenario, loader loaderInfo, key, program string, args ...string) float64 {
	s.Env["LD_LIBRARY_PATH"], s.Env["CLMUX_TEST_LIBRARY"] = loader.folder, filepath.Join(loader.folder, "libOpenCL.so.1")
	lines := s.Run(program, args...).OK().Lines(key + " ")
	if len(lines) == 0 {
		require.NotEqual(b, harness.BuildDir(), loader.folder, "clmux gave no figure for %q", args)
		return math.NaN()
	}
	figure, err := strconv.ParseFloat(lines[0], 64)
	require.NoError(b, err)
	return figure
}

// lowest returns each measurement's minimum. It suits times, which other work on the machine can only raise.
func lowest(rounds int, measurements ...func() float64) []float64 {
	return sampleAtRank(0, rounds, measurements)
}

// medians returns each measurement's median. It suits sizes, and times of a few cycles, whose minimum depends on a
// lucky address layout.
func medians(rounds int, measurements ...func() float64) []float64 {
	return sampleAtRank(rounds/2, rounds, measurements)
}

// sampleAtRank returns each measurement's sample of the given rank, from the lowest. It interleaves the measurements,
// so that drift affects all alike.
func sampleAtRank(rank, rounds int, measurements []func() float64) []float64 {
	samples := make([][]float64, len(measurements))
	for round := range rounds {
		for offset := range measurements {
			i := (round + offset) % len(measurements)
			samples[i] = append(samples[i], measurements[i]())
		}
	}
	results := make([]float64, len(samples))
	for i := range samples {
		slices.Sort(samples[i])
		results[i] = samples[i][rank]
	}
	return results
}

func onEach(loaders []loaderInfo, measure func(loaderInfo) float64) []func() float64 {
	var measurements []func() float64
	for _, loader := range loaders {
		measurements = append(measurements, func() float64 { return measure(loader) })
	}
	return measurements
}

func printHeading(title string, loaders []loaderInfo, more ...string) {
	fmt.Printf("\n%-58s", title)
	for _, loader := range loaders {
		fmt.Printf("%10s", loader.name)
	}
	for _, name := range append(more, "ratio", "excess") {
		fmt.Printf("%10s", name)
	}
	fmt.Println()
}

// printRow prints the figures, and then compares the first with the best of figures[1:1+others].
func printRow(label string, figures []float64, others int) {
	fmt.Printf("%-58s", label)
	best := math.Inf(1)
	for i, figure := range figures {
		if math.IsNaN(figure) {
			fmt.Printf("%10s", "-")
			continue
		}
		fmt.Printf("%10.2f", figure)
		if i >= 1 && i <= others {
			best = min(best, figure)
		}
	}
	if !math.IsInf(best, 1) {
		fmt.Printf("%10.2f%+10.2f", figures[0]/best, figures[0]-best)
	}
	fmt.Println()
}
