//go:build linux

package bench

import (
	"strconv"
	"testing"

	"clmux/tests/harness"
)

// BenchmarkCache times a build with CLMUX_CACHE=1, and with the drivers' own caches on.
func BenchmarkCache(b *testing.B) {
	loaders, program := loadersToCompare(b), harness.Program(b, "testdata/build.c")
	for _, driver := range []harness.RealDriver{harness.IntelCPU, harness.Rusticl, harness.Clover, harness.PoCL} {
		// A driver that is not installed skips only its own rows.
		b.Run(driver.Name, func(b *testing.B) {
			s, sources := scenario(b), 0
			s.AddReal(driver)
			s.Env["CLMUX_CACHE"], s.Env["POCL_CACHE_DIR"] = "1", s.Path("pocl")
			first := lowest(9, onEach(loaders, func(l loaderInfo) float64 {
				sources++
				return run(b, s, l, "built", program, strconv.Itoa(sources))
			})...)
			run(b, s, loaders[0], "built", program, "0")
			second := func(step string) []float64 {
				return lowest(9, onEach(loaders, func(l loaderInfo) float64 { return run(b, s, l, step, program, "0") })...)
			}
			printHeading("Building 20 kernels on "+driver.Name+", ms", loaders)
			printRow("first start", first, len(loaders)-1)
			printRow("second start", second("built"), len(loaders)-1)
			printRow("second start, and creating the kernels", second("created"), len(loaders)-1)
		})
	}
}
