//go:build linux

package main

import (
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"clmux/tests/targets"
)

const realLibrary = "clmux/cmd/libopencl"

// sourceChange replaces some text in a file under GOROOT/src.
type sourceChange struct{ file, before, after string }

// useChangedGo points GOROOT at a tree of links to Go's own, in which some files are changed.
func useChangedGo(t *testing.T, changes ...sourceChange) {
	t.Helper()
	standard, root := strings.TrimSpace(output(t, "go", "env", "GOROOT")), filepath.Join(t.TempDir(), "go")
	require.NoError(t, os.Symlink(standard, root))
	for _, c := range changes {
		path := root
		for name := range strings.SplitSeq("src/"+c.file, "/") {
			expandLink(t, path)
			path = filepath.Join(path, name)
		}
		text, err := os.ReadFile(path)
		require.NoError(t, err)
		require.Contains(t, string(text), c.before, c.file)
		require.NoError(t, os.Remove(path))
		require.NoError(t, os.WriteFile(path, []byte(strings.ReplaceAll(string(text), c.before, c.after)), 0o644))
	}
	t.Setenv("GOROOT", root)
}

// expandLink turns a link to a folder into a folder of links.
func expandLink(t *testing.T, path string) {
	t.Helper()
	folder, err := os.Readlink(path)
	if err != nil { // It is a folder already.
		return
	}
	entries, err := os.ReadDir(folder)
	require.NoError(t, err)
	require.NoError(t, os.Remove(path))
	require.NoError(t, os.Mkdir(path, 0o755))
	for _, entry := range entries {
		require.NoError(t, os.Symlink(filepath.Join(folder, entry.Name()), filepath.Join(path, entry.Name())))
	}
}

// refusal builds the library, requires that to fail, and returns the messages.
func refusal(t *testing.T, flags ...string) string {
	t.Helper()
	library := filepath.Join(t.TempDir(), "library.so")
	messages, err := buildlib(".", append(flags, "-o", library, realLibrary)...)
	require.Error(t, err)
	assert.NoFileExists(t, library)
	return messages
}

func TestSwappedResultsStopTheBuild(t *testing.T) {
	// The types stay as they were.
	const before, after = "() (sec int64, nsec int32, mono int64)", "() (mono int64, nsec int32, sec int64)"
	useChangedGo(t,
		sourceChange{"time/time.go", "func runtimeNow" + before, "func runtimeNow" + after},
		sourceChange{"runtime/time.go", "func time_runtimeNow" + before, "func time_runtimeNow" + after})
	assert.Contains(t, refusal(t), ".tsv:\n"+
		"\ttime.runtimeNow (runtime) found:  func"+after+"\n\ttime.runtimeNow (runtime) listed: func"+before+"\n"+
		"\ttime.runtimeNow (time) found:  func"+after+"\n\ttime.runtimeNow (time) listed: func"+before+"\nBuild with")
}

func TestEachKindOfDifferenceIsNamed(t *testing.T) {
	differences := map[string]sourceChange{
		// What the overlay replaces, in Go, in assembly, and for cgo's C.
		"runtime.mallocgc (runtime) found":      {"runtime/malloc.go", "func mallocgc(size uintptr,", "func mallocgc(size uint32,"},
		"runtime.rtype.textOff (runtime) found": {"runtime/type.go", "(t rtype) textOff(", "(t *rtype) textOff("},
		"syscall.copyenv (syscall) found":       {"syscall/env_unix.go", "env = make(map[string]int)", "env = nil"},
		"runtime.morestack (runtime) found":     {"runtime/stubs.go", "func morestack()", "func morestack(int)"},
		"crosscall2 (cmd/cgo) found":            {"cmd/cgo/out.go", "crosscall2(void (*fn)(void *), void *, int,", "crosscall2(void (*fn)(void *), int, void *,"},
		// What it calls, and what the library reaches through go:linkname or assembly.
		"runtime.step (runtime) found":     {"runtime/symtab.go", "func step(p []byte, pc *uintptr,", "func step(p []byte, end *uintptr,"},
		"syscall.prlimit (syscall) found":  {"syscall/syscall_linux.go", "func prlimit(pid int, resource int,", "func prlimit(resource int, pid int,"},
		"syscall.Syscall6 (syscall) found": {"syscall/syscall_linux.go", "func Syscall6(trap, a1,", "func Syscall6(a1, trap,"},
		// A go:linkname that is changed or removed.
		"time.moved (runtime) found":            {"runtime/time.go", "time_runtimeNano time.runtimeNano", "time_runtimeNano time.moved"},
		"runtime.exitsyscall (syscall) listed:": {"syscall/syscall_linux.go", "//go:linkname runtime_exitsyscall", "//"},
		// An erased init that is changed or removed.
		"syscall.init (syscall) found:  erased from rlimit.go":  {"syscall/rlimit.go", "func init() {", "func init() { println()"},
		"runtime.init (runtime) listed: erased from mgcwork.go": {"runtime/mgcwork.go", "func init() {", "func notInit() {"},
	}
	useChangedGo(t, slices.Collect(maps.Values(differences))...)
	messages := refusal(t)
	for want := range differences {
		assert.Contains(t, messages, "\t"+want)
	}
}

func TestADifferenceStopsOnlyItsOwnTargets(t *testing.T) {
	useChangedGo(t, sourceChange{"runtime/timeasm.go", "(sec int64, nsec int32, mono int64)", "(mono int64, nsec int32, sec int64)"})
	assert.Contains(t, refusal(t, "-os", "windows", "-arch", "386"), "time.now (runtime) found")
	assert.NoError(t, checkLibrary())
}

func checkLibrary() error {
	return withOverlay(options{goos: "linux", goarch: runtime.GOARCH, compiler: "cc"}, func(tools *toolchain, replacements *overlay) error {
		packages, err := readPackages(tools, replacements, realLibrary)
		if err != nil {
			return err
		}
		return checkSignatures(tools, packages)
	})
}

func TestTheChangesOfAPatchReleaseDoNotStopTheBuild(t *testing.T) {
	useChangedGo(t,
		sourceChange{"syscall/rlimit.go", "func init() {", "func init() {\n\n// a comment"},
		sourceChange{"runtime/time.go", "func time_runtimeNano() int64 {", "func added() {}\nfunc time_runtimeNano() int64 { added()"},
		sourceChange{"runtime/proc.go", "func schedule() {", "func schedule(_ ...int) {"})
	assert.NoError(t, checkLibrary())
}

// make test-other-go runs this for the other release's list.
func TestTheListOfSignaturesIsFresh(t *testing.T) {
	t.Parallel()
	folder := t.TempDir()
	args := []string{"-signatures", folder, realLibrary}
	for _, target := range targets.Where(t, func(g targets.Target) bool { return g.GOARCH != "" }) {
		args = append(args, target.OS+"-"+target.GOARCH)
	}
	messages, err := buildlib(".", args...)
	require.NoError(t, err, messages)
	name := listName(runtime.Version())
	written, err := os.ReadFile(filepath.Join(folder, name))
	require.NoError(t, err)
	committed, err := os.ReadFile(name)
	require.NoError(t, err)
	assert.Equal(t, string(written), string(committed), "run make signatures")
}
