//go:build linux

// Package wine runs Windows programs against the built DLLs, in a Wine prefix of
// its own under the build folder. Run make windows first.
//
//	func TestOneDriver(t *testing.T) {
//		wine.Each(t, func(t *testing.T, s *wine.Scenario) {
//			s.AddDriver(harness.Driver{Name: "fake"})
//			assert.Equal(t, []string{"fake"}, s.Platforms())
//			assert.Contains(t, s.Run(s.Arch.Built(t, "clmux.exe"), "list").OK().Stdout, "fake")
//		})
//	}
//
// Wine reports high integrity for every process, so the loader ignores path
// variables and the user's folder.
package wine

import (
	"slices"
	"strings"
	"testing"

	"clmux/tests/harness"
)

// Arch is an architecture of Windows, named as GOARCH.
type Arch string

// The architectures.
const (
	AMD64 Arch = "amd64"
	I386  Arch = "386"
)

// Arches holds both.
var Arches = []Arch{AMD64, I386}

// Other returns the other architecture.
func (a Arch) Other() Arch { return Arches[1-slices.Index(Arches, a)] }

// Triplet is the prefix of the names of the architecture's mingw-w64 tools.
func (a Arch) Triplet() string {
	return map[Arch]string{AMD64: "x86_64", I386: "i686"}[a] + "-w64-mingw32"
}

// Built is harness.Built for a file that make windows builds.
func (a Arch) Built(t testing.TB, name string) string {
	t.Helper()
	harness.NeedTool(t, a.Triplet()+"-gcc")
	return harness.Built(t, "windows-"+string(a)+"/"+name)
}

// Toolchain returns mingw-w64 with the given extra flags, linking our import library.
func (a Arch) Toolchain(t testing.TB, flags ...string) harness.Toolchain {
	t.Helper()
	return harness.Toolchain{CC: append([]string{a.Triplet() + "-gcc"}, flags...), Windows: true, Link: []string{a.Built(t, "libOpenCL.dll.a")}}
}

// Path returns the name by which Windows programs know a file of this machine.
func Path(native string) string { return "Z:" + strings.ReplaceAll(native, "/", `\`) }

// Each runs a test on both architectures, side by side.
func Each(t *testing.T, test func(t *testing.T, s *Scenario)) {
	t.Helper()
	t.Parallel()
	for _, arch := range Arches {
		t.Run(string(arch), func(t *testing.T) { runOn(t, arch, test) })
	}
}

// Either is Each for a long test that goes the same way on both. It leaves 386 to make test-all.
func Either(t *testing.T, test func(t *testing.T, s *Scenario)) {
	t.Helper()
	t.Parallel()
	t.Run(string(AMD64), func(t *testing.T) { runOn(t, AMD64, test) })
	t.Run(string(I386), func(t *testing.T) {
		harness.Slow(t)
		runOn(t, I386, test)
	})
}

func runOn(t *testing.T, arch Arch, test func(t *testing.T, s *Scenario)) {
	t.Helper()
	t.Parallel()
	test(t, New(t, arch))
}
