//go:build linux

package bench

import (
	"fmt"
	"testing"

	"clmux/tests/harness"
)

func summaryOf(key string) func(int, ...func() float64) []float64 {
	if key == "ms" {
		return lowest
	}
	return medians
}

func BenchmarkNeverCalled(b *testing.B) {
	loaders, s := loadersToCompare(b), scenario(b)
	spawn, start := harness.Program(b, "testdata/spawn.c"), harness.Program(b, "testdata/start.c")
	row := func(label, key, program string) {
		printRow(label, summaryOf(key)(21, onEach(loaders, func(l loaderInfo) float64 { return run(b, s, l, key, program) })...), len(loaders)-1)
	}
	printHeading("Linked, never called", loaders)
	row("process time, ms", "ms", spawn)
	row("private memory, KiB", "Anonymous", start)
}

func BenchmarkFirstCall(b *testing.B) {
	loaders, program := loadersToCompare(b), harness.Program(b, "testdata/start.c")
	row := func(label string, s *harness.Scenario, key, platforms string) []float64 {
		figures := summaryOf(key)(41, onEach(loaders, func(l loaderInfo) float64 { return run(b, s, l, key, program, platforms) })...)
		printRow(label, figures, len(loaders)-1)
		return figures
	}
	printHeading("First clGetPlatformIDs", loaders)
	debian, one := scenario(b), withNoops(b, 1)
	debian.AddReal(harness.PoCL, harness.Rusticl, harness.Clover)
	row("PoCL, rusticl and Clover, ms", debian, "ms", "3")
	row("one no-op driver, ms", one, "ms", "1")
	row("one no-op driver, resident KiB", one, "Rss", "1")
	row("one no-op driver, private KiB", one, "Anonymous", "1")
	ten := row("10 no-op drivers, ms", withNoops(b, 10), "ms", "10")
	hundred := row("100 no-op drivers, ms", withNoops(b, 100), "ms", "100")
	fmt.Printf("100 drivers cost clmux %.1f times as much as 10\n", hundred[0]/ten[0])
}

func BenchmarkSelection(b *testing.B) {
	ours, program := loadersToCompare(b)[0], harness.Program(b, "testdata/start.c")
	fmt.Printf("\n%-58s%10s%10s%10s%10s\n", "First clGetPlatformIDs, four real drivers, ms", "selected", "all", "ratio", "excess")
	for _, driver := range harness.RealDrivers {
		selected, all := scenario(b), scenario(b)
		selected.AddReal(harness.RealDrivers...)
		all.AddReal(harness.RealDrivers...)
		selected.Env["CLMUX_SELECT"] = driver.Name
		printRow("CLMUX_SELECT="+driver.Name, lowest(15,
			func() float64 { return run(b, selected, ours, "ms", program, "1") },
			func() float64 { return run(b, all, ours, "ms", program, "4") }), 1)
	}
}
