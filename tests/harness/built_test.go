//go:build linux

package harness

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// project is a copy of this one whose files are an hour old. Go caches no result that depends on a very new file.
type project struct {
	*Scenario
	t     *testing.T
	build string
	clock time.Time
}

func copyProject(t *testing.T, build string) *project {
	p := &project{Scenario: NewBare(t), t: t, build: build, clock: time.Now().Add(-time.Hour)}
	for _, entry := range must(os.ReadDir(Root())) {
		if name := entry.Name(); name[0] != '.' && name != "dist" && inRoot(name) != BuildDir() && name != "build" {
			p.Exec("cp", "-R", inRoot(name), ".").OK()
		}
	}
	p.Exec("find", ".", "-exec", "touch", "-d", p.clock.Format(time.DateTime)+p.clock.Format(" -0700"), "{}", "+").OK()
	return p
}

// change gives a file a later time than any before.
func (p *project) change(path string) {
	p.clock = p.clock.Add(time.Second)
	require.NoError(p.t, os.Chtimes(path, p.clock, p.clock))
}

// pretendToBuild leaves a file that make takes for up to date.
func (p *project) pretendToBuild(name string) {
	p.Exec("make", "BUILD="+p.build, p.build+"/sources.txt").OK()
	p.change(p.build + "/sources.txt")
	writeFile(p.t, filepath.Join(p.build, name), nil, 0o644)
	p.change(filepath.Join(p.build, name))
}

func (p *project) goTest() string {
	command := exec.Command("go", "test", "-trimpath", "-vet=off", "./tests/harness/testdata/consumer")
	command.Dir, command.Env = p.Root, append(os.Environ(), "CLMUX_TEST_BUILD="+p.build, "GOFLAGS=", "PWD="+p.Root)
	output, _ := command.CombinedOutput()
	return string(output)
}

// The build folder is outside the module, where Go by itself would notice no change.
func TestGoTestNeverPassesOnAMissingStaleOrChangedLibrary(t *testing.T) {
	t.Parallel()
	const ran, replayed = `^ok .*\ds\n$`, `^ok .*\(cached\)\n$`
	const missing, stale = "libOpenCL.so.1 is missing: build it with make", "libOpenCL.so.1 is older than its sources: build it with make"
	p := copyProject(t, t.TempDir())
	assert.Contains(t, p.goTest(), missing)

	p.pretendToBuild("libOpenCL.so.1")
	require.Regexp(t, ran, p.goTest())
	require.Regexp(t, replayed, p.goTest(), "or the rest would prove nothing")

	p.pretendToBuild("libOpenCL.so.1")
	assert.Regexp(t, ran, p.goTest(), "the library has changed")

	p.change(p.Path("exports/zentries.c"))
	assert.Contains(t, p.goTest(), stale, "a source has changed")

	p.pretendToBuild("libOpenCL.so.1")
	require.Regexp(t, ran, p.goTest())
	require.NoError(t, os.Remove(p.Path("exports/zentries.c")))
	assert.Contains(t, p.goTest(), stale, "a source is gone")
}

// make takes a file for which it has no rule to be up to date.
func TestMakeKnowsEachFileThatTestsRun(t *testing.T) {
	for _, name := range []string{"libOpenCL.so.1", "clmux", "tree/install.sh", "windows-386/OpenCL.dll", "windows-amd64/clmux.exe", "windows-amd64/libOpenCL.dll.a"} {
		folder, longAgo := t.TempDir(), time.Unix(0, 0)
		writeFile(t, filepath.Join(folder, name), nil, 0o644)
		require.NoError(t, os.Chtimes(filepath.Join(folder, name), longAgo, longAgo))
		assert.ErrorContains(t, checkFresh(folder, name), "is older than its sources", name)
	}
}
