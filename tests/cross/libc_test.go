//go:build linux

package cross_test

import (
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"clmux/internal/release"
	"clmux/tests/harness"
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

func TestTheManualStatesTheOldestGlibc(t *testing.T) {
	manual, err := os.ReadFile(filepath.Join(harness.Root(), "docs", "install.md"))
	require.NoError(t, err)
	oldest := 0
	for _, g := range glibcTargets {
		oldest = max(oldest, newestGlibc(t, g.built(t, "libOpenCL.so.1")), newestGlibc(t, g.built(t, "clmux")))
	}
	assert.Contains(t, string(manual), "need glibc 2."+strconv.Itoa(oldest)+" or later")
}

// scenario has the target's library and one driver.
func (g target) scenario(t *testing.T) (*harness.Scenario, harness.Toolchain) {
	t.Helper()
	s := harness.New(t)
	library := g.built(t, "libOpenCL.so.1")
	s.Env["LD_LIBRARY_PATH"], s.Env["CLMUX_TEST_LIBRARY"] = filepath.Dir(library), library
	toolchain := harness.Toolchain{CC: []string{g.cc}, Link: []string{"-Wl,--no-as-needed", "-L" + filepath.Dir(library), "-lOpenCL"}}
	s.Register("only", toolchain.Driver(t, s.Path("libonly.so"), harness.Driver{Name: "only"}).Path)
	return s, toolchain
}

func (g target) run(t *testing.T, s *harness.Scenario, command ...string) harness.Result {
	t.Helper()
	if g.launcher != nil {
		harness.NeedTool(t, g.launcher[0])
	}
	return s.Exec(slices.Concat(g.launcher, command)...).Silent()
}

func TestTheLibraryOpensAtRunTime(t *testing.T) {
	for _, g := range append(slices.Clone(glibcTargets), musl) {
		t.Run(g.name, func(t *testing.T) {
			s, toolchain := g.scenario(t)
			assert.Equal(t, "platforms: 1\n", g.run(t, s, toolchain.Compile(t, "testdata/open.c")).Stdout)
		})
	}
}

func TestTheToolRuns(t *testing.T) {
	for _, g := range append(slices.Clone(glibcTargets), musl) {
		t.Run(g.name, func(t *testing.T) {
			s, _ := g.scenario(t)
			tool := g.built(t, "clmux")
			assert.Contains(t, g.run(t, s, tool, "--version").Stdout, release.Version)
			// Listing starts the tool again, which a launcher does not follow. The musl build's tool is for this machine's libc.
			if g.launcher == nil && g.name != musl.name {
				assert.Contains(t, g.run(t, s, tool, "list").Stdout, "Platform 0: only")
			}
		})
	}
}

func TestMuslRunsALinkedProgram(t *testing.T) {
	s, toolchain := musl.scenario(t)
	assert.Equal(t, []string{"only"}, musl.run(t, s, toolchain.Program(t, harness.FakeSource("list.c"))).Lines("platform "))
}
