//go:build linux

// Package install_test installs what make and make dist built, always into a
// scratch folder, and uses it as a user would. Run make first, and make dist for the slow tests.
package install_test

import (
	"crypto/sha256"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"clmux/internal/release"
	"clmux/tests/harness"
)

const (
	saxpyWorked   = "The kernel computed all 1024 values correctly."
	squaresWorked = "sum of squares: 385"

	tarballName = "clmux-" + release.Version + "-linux-amd64"
	tarball     = tarballName + ".tar.gz"
	deb         = "clmux_" + release.Version + "-1_amd64.deb"
	rpm         = "clmux-" + release.Version + "-1.x86_64.rpm"
	zipName     = "clmux-" + release.Version + "-windows"
)

func inProject(name ...string) string { return filepath.Join(harness.Root(), filepath.Join(name...)) }
func saxpySource() string             { return inProject("cmd/example/saxpy.c") }
func squaresSource() string           { return inProject("tests/install/testdata/squares.cpp") }

func distFile(t *testing.T, name string) string {
	t.Helper()
	harness.Slow(t)
	path := harness.NeedFile(t, inProject("dist", name))
	packed, err := os.Stat(path)
	require.NoError(t, err)
	built, err := os.Stat(harness.BuiltIn(t, "build/linux-amd64", "tree/install.sh"))
	require.NoError(t, err)
	require.False(t, packed.ModTime().Before(built.ModTime()), "%s is older than what it packs: run make dist", path)
	return path
}

// newScenario knows nothing of the build folder, and has an ldconfig that does nothing.
func newScenario(t *testing.T) *harness.Scenario {
	t.Helper()
	s := harness.New(t)
	harness.BuiltIn(t, "build", "tree/install.sh")
	s.Timeout = 5 * time.Minute
	s.Env["LDCONFIG"] = "true"
	delete(s.Env, "LD_LIBRARY_PATH")
	return s
}

// runMake runs make in the project, and keeps it from rebuilding what other tests are using.
func runMake(t *testing.T, s *harness.Scenario, args ...string) harness.Result {
	t.Helper()
	return s.Exec(append([]string{"make", "-s", "-C", harness.Root(), "-o", "build/tree/install.sh"}, args...)...)
}

// run runs a command with this process's environment, which has Go's settings and caches.
func run(t *testing.T, dir string, command ...string) string {
	t.Helper()
	cmd := exec.Command(command[0], command[1:]...)
	cmd.Dir = dir
	cmd.Env = slices.DeleteFunc(os.Environ(), func(setting string) bool {
		name, _, _ := strings.Cut(setting, "=")
		return strings.HasPrefix(name, "GIT_") || slices.Contains([]string{"MAKEFLAGS", "DESTDIR", "LIBDIR", "SOURCE_DATE_EPOCH"}, name)
	})
	output, err := cmd.CombinedOutput()
	require.NoError(t, err, "%q\n%s", command, output)
	return string(output)
}

// clone commits the working tree to a new repository at the time that dist was
// built with, and clones that by its URL into a folder whose name has a space.
func clone(t *testing.T, s *harness.Scenario) string {
	t.Helper()
	harness.Slow(t)
	origin := s.Mkdir("origin")
	for name := range strings.SplitSeq(run(t, harness.Root(), "git", "ls-files", "-z", "--cached", "--others", "--exclude-standard"), "\x00") {
		if info, err := os.Stat(inProject(name)); err == nil && info.Mode().IsRegular() {
			require.NoError(t, os.Chmod(s.Copy(inProject(name), "origin/"+name), info.Mode()))
		}
	}
	date := strings.TrimSpace(run(t, harness.Root(), "git", "log", "-1", "--format=%cI"))
	s.Exec("sh", "-ec", `cd "$1"; git init -q; git add -A; GIT_COMMITTER_DATE=$2 git -c user.name=test -c user.email= commit -q -m test`, "sh", origin, date).OK()
	s.Exec("git", "clone", "-q", "file://"+origin, s.Path("a checkout")).OK()
	return s.Path("a checkout")
}

func read(t *testing.T, path string) string {
	t.Helper()
	content, err := os.ReadFile(path)
	require.NoError(t, err)
	return string(content)
}

func digest(t *testing.T, path string) string {
	t.Helper()
	return fmt.Sprintf("%x", sha256.Sum256([]byte(read(t, path))))
}

// snapshot describes everything under a folder: a file by its mode and content, a link by its target.
func snapshot(t *testing.T, root string) map[string]string {
	t.Helper()
	found := map[string]string{}
	require.NoError(t, filepath.Walk(root, func(path string, info fs.FileInfo, err error) error {
		if err != nil || path == root {
			return err
		}
		name := strings.TrimPrefix(path, root+"/")
		switch {
		case info.IsDir():
			found[name] = info.Mode().String()
		case info.Mode().IsRegular():
			found[name] = info.Mode().String() + " " + digest(t, path)
		default:
			target, err := os.Readlink(path)
			found[name] = "-> " + target
			return err
		}
		return nil
	}))
	return found
}

// requireRuns runs a program on PoCL, and requires that it loaded the loader in libdir and no other.
func requireRuns(t *testing.T, s *harness.Scenario, libdir, program, want string) {
	t.Helper()
	s.AddReal(harness.PoCL)
	s.Env["CLMUX_TEST_LIBRARY"] = filepath.Join(libdir, "libOpenCL.so.1")
	assert.Contains(t, s.RunTool(program).OK().Stdout, want)
}

// requireCAndCppRun builds both programs against libdir, and runs them on it.
func requireCAndCppRun(t *testing.T, s *harness.Scenario, libdir string) {
	t.Helper()
	harness.NeedFile(t, "/usr/include/CL/opencl.hpp")
	// Every installation has the same C++ program, which is slow to compile.
	squares := harness.Toolchain{CC: []string{"g++"}}.Compile(t, "-c", squaresSource())
	s.Exec("cc", "-o", "saxpy", saxpySource(), "-L"+libdir, "-lOpenCL").OK()
	s.Exec("g++", "-o", "squares", squares, "-L"+libdir, "-lOpenCL").OK()
	s.Env["LD_LIBRARY_PATH"] = libdir
	requireRuns(t, s, libdir, s.Path("saxpy"), saxpyWorked)
	requireRuns(t, s, libdir, s.Path("squares"), squaresWorked)
	delete(s.Env, "LD_LIBRARY_PATH")
}
