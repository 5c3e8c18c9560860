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
// The tests run on the system's Wine, for amd64 and 386. CLMUX_TEST_WINE names a
// folder that mk/need-wine has filled instead, and CLMUX_TEST_WINE_ARCH the one
// architecture that it runs.
//
// Wine reports high integrity for every process, so the loader ignores path
// variables and the user's folder.
package wine

import (
	"cmp"
	"os"
	"path/filepath"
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
	ARM64 Arch = "arm64"
)

// Arches holds the architectures that the chosen Wine runs.
var Arches = func() []Arch {
	if arch := os.Getenv("CLMUX_TEST_WINE_ARCH"); arch != "" {
		return []Arch{Arch(arch)}
	}
	return []Arch{AMD64, I386}
}()

// Other returns an architecture whose files Windows keeps beside this one's. The chosen Wine may not run it.
func (a Arch) Other() Arch { return map[Arch]Arch{AMD64: I386, I386: AMD64, ARM64: AMD64}[a] }

// Triplet is the architecture's name in mingw-w64.
func (a Arch) Triplet() string {
	return map[Arch]string{AMD64: "x86_64", I386: "i686", ARM64: "aarch64"}[a] + "-w64-mingw32"
}

// Tool returns the command for one of the architecture's mingw-w64 tools, such as gcc. As for make, MINGW_ARCH may give its prefix.
func (a Arch) Tool(name string) string {
	prefix := a.Triplet() + "-"
	if a == ARM64 {
		prefix = filepath.Join(harness.Root(), "mk", "zig", prefix)
	}
	return cmp.Or(os.Getenv("MINGW_"+string(a)), prefix) + name
}

// Built is harness.Built for a file that make windows builds.
func (a Arch) Built(t testing.TB, name string) string {
	t.Helper()
	harness.NeedTool(t, a.Tool("gcc"))
	return harness.Built(t, "windows-"+string(a)+"/"+name)
}

// Toolchain returns mingw-w64 with the given extra flags, linking our import library.
func (a Arch) Toolchain(t testing.TB, flags ...string) harness.Toolchain {
	t.Helper()
	if a == ARM64 { // Clang warns where a fake exports a function that the OpenCL headers declare.
		flags = append([]string{"-Wno-dll-attribute-on-redeclaration"}, flags...)
	}
	return harness.Toolchain{CC: append([]string{a.Tool("gcc")}, flags...), Windows: true, Link: []string{a.Built(t, "libOpenCL.dll.a")}}
}

// Path returns the name by which Windows programs know a file of this machine.
func Path(native string) string { return "Z:" + strings.ReplaceAll(native, "/", `\`) }

// Each runs a test on each of Arches, side by side.
func Each(t *testing.T, test func(t *testing.T, s *Scenario)) {
	t.Helper()
	On(t, Arches, test)
}

// Either is Each for a long test that goes the same way everywhere. It leaves 386 to make test-all.
func Either(t *testing.T, test func(t *testing.T, s *Scenario)) {
	t.Helper()
	Each(t, func(t *testing.T, s *Scenario) {
		if s.Arch == I386 {
			harness.Slow(t)
		}
		test(t, s)
	})
}

// On is Each for a test that is about some architectures only.
func On(t *testing.T, arches []Arch, test func(t *testing.T, s *Scenario)) {
	t.Helper()
	t.Parallel()
	if !slices.ContainsFunc(arches, Arch.isRun) {
		arches[0].skipUnlessRun(t)
	}
	for _, arch := range arches {
		if !arch.isRun() {
			continue
		}
		t.Run(string(arch), func(t *testing.T) {
			t.Parallel()
			test(t, New(t, arch))
		})
	}
}

func (a Arch) isRun() bool { return slices.Contains(Arches, a) }

func (a Arch) skipUnlessRun(t testing.TB) {
	t.Helper()
	if !a.isRun() {
		t.Skipf("it is about %s, and this run is for %s", a, Arches)
	}
}
