//go:build linux

package cross_test

import (
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"clmux/internal/release"
	"clmux/tests/harness"
	"clmux/tests/targets"
)

// newestGlibc returns the N of the newest GLIBC_2.N that a file needs.
func newestGlibc(t *testing.T, path string) int {
	t.Helper()
	needs, err := openELF(t, path).DynamicVersionNeeds()
	if err != nil {
		require.ErrorContains(t, err, "missing version table")
	}
	newest := 0
	for _, library := range needs {
		for _, need := range library.Needs {
			rest, ok := strings.CutPrefix(need.Dep, "GLIBC_2.")
			require.True(t, ok, "%s needs %s", path, need.Dep)
			minor, _, _ := strings.Cut(rest, ".")
			number, err := strconv.Atoi(minor)
			require.NoError(t, err)
			newest = max(newest, number)
		}
	}
	return newest
}

// Ubuntu 22.04 and RHEL 9 have that release.
func TestEachBuildNeedsNoGlibcAfter2_34(t *testing.T) {
	targets.Each(t, targets.Glibc, func(t *testing.T, g targets.Target) {
		newest := max(newestGlibc(t, g.Built(t, "libOpenCL.so.1")), newestGlibc(t, g.Built(t, "clmux")))
		assert.Positive(t, newest)
		assert.LessOrEqual(t, newest, 34)
	})
}

// scenario has the target's library and one driver.
func scenario(t *testing.T, g targets.Target) (*harness.Scenario, harness.Toolchain) {
	t.Helper()
	s := harness.New(t)
	library := g.Built(t, "libOpenCL.so.1")
	s.Env["LD_LIBRARY_PATH"], s.Env["CLMUX_TEST_LIBRARY"] = filepath.Dir(library), library
	toolchain := harness.Toolchain{CC: []string{g.CC}, Link: []string{"-Wl,--no-as-needed", "-L" + filepath.Dir(library), "-lOpenCL"}}
	s.Register("only", toolchain.Driver(t, s.Path("libonly.so"), harness.Driver{Name: "only"}).Path)
	return s, toolchain
}

func run(t *testing.T, g targets.Target, s *harness.Scenario, command ...string) harness.Result {
	t.Helper()
	return s.Exec(slices.Concat(g.Launcher(t), command)...).Silent()
}

func TestTheLibraryOpensAtRunTime(t *testing.T) {
	targets.Each(t, targets.Linux, func(t *testing.T, g targets.Target) {
		s, toolchain := scenario(t, g)
		assert.Equal(t, "platforms: 1\n", run(t, g, s, toolchain.Compile(t, "testdata/open.c")).Stdout)
	})
}

func TestTheToolRuns(t *testing.T) {
	targets.Each(t, targets.Linux, func(t *testing.T, g targets.Target) {
		s, _ := scenario(t, g)
		assert.Contains(t, run(t, g, s, g.Built(t, "clmux"), "--version").Stdout, release.Version)
	})
}

func TestTheToolLists(t *testing.T) {
	targets.Each(t, targets.Linux, func(t *testing.T, g targets.Target) {
		if g.Qemu != "" {
			t.Skip("listing starts the tool again, which the emulator does not follow")
		}
		if !targets.Glibc(g) {
			t.Skip("the tool is built for this machine's C library")
		}
		s, _ := scenario(t, g)
		assert.Contains(t, run(t, g, s, g.Built(t, "clmux"), "list").Stdout, "Platform 0: only")
	})
}

func TestMuslRunsALinkedProgram(t *testing.T) {
	musl := targets.Named(t, "linux-musl")
	s, toolchain := scenario(t, musl)
	assert.Equal(t, []string{"only"}, run(t, musl, s, toolchain.Program(t, harness.FakeSource("list.c"))).Lines("platform "))
}
