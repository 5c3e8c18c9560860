package harness

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"sync"
	"testing"
)

// buildFolder is as make names it: relative to the root, unless it was given otherwise.
func buildFolder() string { return cmp.Or(os.Getenv("CLMUX_TEST_BUILD"), "build") }

// BuildDir returns the folder of the library under test.
func BuildDir() string { return inRoot(buildFolder()) }

func inRoot(path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(Root(), path)
}

// LibraryPath returns the library under test, as Built does.
func LibraryPath(t testing.TB) string {
	t.Helper()
	return Built(t, "libOpenCL.so.1")
}

// Built returns the path of a file in the build folder. It fails the test if
// make would build that file: if it is missing, or older than its sources.
func Built(t testing.TB, name string) string {
	t.Helper()
	return BuiltIn(t, buildFolder(), name)
}

var freshness sync.Map // by path, a function that returns what checkFresh did

// BuiltIn is Built for what make builds with BUILD=folder.
func BuiltIn(t testing.TB, folder, name string) string {
	t.Helper()
	path := inRoot(filepath.Join(folder, name))
	check, _ := freshness.LoadOrStore(path, sync.OnceValue(func() error { return checkFresh(folder, name) }))
	if err := check.(func() error)(); err != nil {
		t.Fatal(err)
	}
	return path
}

// checkFresh builds nothing. Only the caller of make knows the compiler and the
// flags, and other packages' tests may be running on the file.
func checkFresh(folder, name string) error {
	const advice = "build it with make, or run the tests with make check or make test"
	target := folder + "/" + name
	if err := errors.Join(watchSources(), watch(inRoot(target))); err != nil {
		return err
	}
	if _, err := os.Stat(inRoot(target)); err != nil {
		return fmt.Errorf("%s is missing: %s", target, advice)
	}
	question := exec.Command("make", "--question", "BUILD="+folder, target)
	// An outer make's options, such as --always-make, are not meant for this one.
	question.Dir, question.Env = Root(), append(os.Environ(), "MAKEFLAGS=")
	output, err := question.CombinedOutput()
	switch {
	case err == nil:
		return nil
	case question.ProcessState.ExitCode() == 1:
		return fmt.Errorf("%s is older than its sources: %s", target, advice)
	default:
		return fmt.Errorf("cannot ask make whether %s is up to date: %w\n%s", target, err, output)
	}
}

// watch keeps Go from replaying a cached result once the file has changed. Go notes
// what the test process itself looks at, and only by paths inside the module.
func watch(path string) error {
	link := filepath.Join(cacheDir(), fmt.Sprintf("watched-%.12x", sha256.Sum256([]byte(path))))
	if err := os.Symlink(path, link); err != nil && !os.IsExist(err) {
		return err
	}
	_, _ = os.Stat(link)
	return nil
}

// watchSources is watch for what make reads. Go notes the size and time of every file in a folder that is listed.
var watchSources = sync.OnceValue(func() error {
	return filepath.WalkDir(Root(), func(path string, entry fs.DirEntry, err error) error {
		isOutput := path == BuildDir() || filepath.Dir(path) == Root() && slices.Contains([]string{".git", "build", "dist"}, entry.Name())
		if err == nil && entry.IsDir() && (isOutput || path == inRoot("tests")) {
			return fs.SkipDir
		}
		return nil // A folder that cannot be read holds nothing that make can.
	})
})
