//go:build linux

package main

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"clmux/tests/harness"
	"clmux/tests/targets"
)

// TestMain lets the test binary stand in for the command, which Go's linker runs again.
func TestMain(m *testing.M) {
	if os.Getenv("BUILDLIB_TEST_AS_COMMAND") != "" {
		main()
		return
	}
	os.Exit(m.Run())
}

func buildlib(folder string, args ...string) (string, error) {
	command := exec.Command(os.Args[0], args...)
	command.Dir, command.Env = folder, append(os.Environ(), "BUILDLIB_TEST_AS_COMMAND=1",
		"GOARM=6", // This is the default on some boards, and must have no effect.
	)
	messages, err := command.CombinedOutput()
	return string(messages), err
}

// output runs a command that must succeed.
func output(t *testing.T, command ...string) string {
	t.Helper()
	text, err := exec.Command(command[0], command[1:]...).CombinedOutput()
	require.NoError(t, err, "%s", text)
	return string(text)
}

// runLanguage builds testdata/language, checks what a C program gets from it, and returns the library's content.
func runLanguage(t *testing.T, target targets.Target, compilerFlags ...string) []byte {
	t.Helper()
	cc, launcher := harness.Native().CC, []string(nil)
	if target.GOARCH != runtime.GOARCH {
		cc, launcher = []string{harness.NeedTool(t, target.CC)}, target.Launcher(t)
	}
	library, host := filepath.Join(t.TempDir(), "language.so"), filepath.Join(t.TempDir(), "host")
	messages, err := buildlib(".", "-arch", target.GOARCH, "-cc", strings.Join(slices.Concat(cc, compilerFlags), " "), "-o", library, "./testdata/language")
	require.NoError(t, err, messages)
	assert.Empty(t, messages)
	output(t, append(cc, "-fasynchronous-unwind-tables", "-o", host, "testdata/host.c", library)...)
	const deferred = "second first loop1 loop0 "
	assert.Equal(t, []string{
		"interfaces 777 4294967296 " + deferred + "= 1",
		deferred + "reported failure = 0",
		deferred + "reported runtime error: integer divide by zero = 0",
		deferred + "reported again = 0",
		"unwound",
	}, strings.Split(strings.TrimSpace(output(t, append(launcher, host)...)), "\n"))
	content, err := os.ReadFile(library)
	require.NoError(t, err)
	return content
}

func TestTheLanguageWorksWithoutTheScheduler(t *testing.T) {
	targets.Each(t, targets.Glibc, func(t *testing.T, target targets.Target) {
		t.Parallel()
		// A signal handler could wait for ever for the locks of Go's 64-bit atomics.
		assert.False(t, bytes.Contains(runLanguage(t, target), []byte("atomic.(*spinlock).lock")), "an atomic operation takes a lock")
	})
}

func TestMoldCanBeTheLinker(t *testing.T) {
	// A cross compiler does not look for it on PATH.
	folder := t.TempDir()
	require.NoError(t, os.Symlink(harness.NeedTool(t, "ld.mold"), filepath.Join(folder, "ld.mold")))
	targets.Each(t, targets.Glibc, func(t *testing.T, target targets.Target) {
		t.Parallel()
		assert.True(t, bytes.Contains(runLanguage(t, target, "-B"+folder, "-fuse-ld=mold"), []byte("mold ")), "another linker was used")
	})
}

func TestTheSchedulerCheckMustSeeTheEntryPoints(t *testing.T) {
	for entryPoint, edit := range map[string]string{"freestanding_start": "s/ -> / => /", "_cgoexp_*_takeEvents": "/takeEvents/d"} {
		folder := t.TempDir()
		otherLinker := "#!/bin/sh\ncase $1 in */link) \"$@\" | sed '" + edit + "' ;; *) exec \"$@\" ;; esac\n"
		require.NoError(t, os.WriteFile(filepath.Join(folder, "wrapper"), []byte(otherLinker), 0o755))
		t.Setenv("GOFLAGS", "-toolexec="+filepath.Join(folder, "wrapper"))
		library := filepath.Join(folder, "language.so")
		messages, err := buildlib(".", "-o", library, "./testdata/language")
		require.Error(t, err)
		assert.Contains(t, messages, "does not show the entry point "+entryPoint+",")
		assert.NoFileExists(t, library)
	}
}

func TestAnUnknownProcessorIsRefused(t *testing.T) {
	messages, err := buildlib(".", "-arch", "mips", "-o", filepath.Join(t.TempDir(), "language.so"), "./testdata/language")
	require.Error(t, err)
	assert.Contains(t, messages, "GOARCH is mips, and the library runs on 386, amd64, arm")
}

func TestTheBuildRefusesWhatCannotRun(t *testing.T) {
	const path = `reaches the scheduler.*\n(\t.*\n)*\t-> main\.culprit.*\n(\t-> .*\n)*\t-> `
	for name, c := range map[string]struct{ imports, body, want string }{
		"a goroutine":   {"", `go func() { sink = 1 }()`, path + `runtime\.newproc`},
		"a channel":     {"", `c := make(chan any, 1); c <- 1; sink = <-c`, path + `runtime\.(make)?chan`},
		"a timer":       {"time", `time.AfterFunc(1, func() {})`, path + `time\.(AfterFunc|newTimer)`},
		"a sleep":       {"time", `time.Sleep(1)`, path + `time\.Sleep`},
		"a finalizer":   {"runtime", `runtime.SetFinalizer(new(int), func(*int) {})`, path + `runtime\.SetFinalizer`},
		"a mutex":       {"sync", `sink.(*sync.Mutex).Lock()`, path + `internal/sync\.\(\*Mutex\)\.lockSlow`},
		"recover":       {"", `sink = recover()`, path + `runtime\.gorecover`},
		"a file":        {"path/filepath", `sink, _ = filepath.EvalSymlinks("a")`, path + `path/filepath\.`},
		"a large frame": {"", `var room [5000]byte; room[sink.(int)] = 1; sink = room[7]`, `main\.culprit has a frame of 5\d+ bytes`},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			if c.imports != "" { // Each case is a whole build, and the others reach the same checks.
				harness.Slow(t)
			}
			source := "package main\nimport \"C\"\nimport _ \"unsafe\"\n"
			if c.imports != "" {
				source += `import "` + c.imports + "\"\n"
			}
			source += "var sink any\n//go:linkname report runtime.freestandingReportPanic\nfunc report(cause any) {}\n" +
				"//export entry\nfunc entry() { culprit() }\n//go:noinline\nfunc culprit() { " + c.body + " }\nfunc main() {}\n"
			folder := t.TempDir()
			require.NoError(t, os.WriteFile(filepath.Join(folder, "main.go"), []byte(source), 0o644))
			require.NoError(t, os.WriteFile(filepath.Join(folder, "go.mod"), []byte("module sample\ngo 1.26\n"), 0o644))
			messages, err := buildlib(folder, "-o", "sample.so", ".")
			require.Error(t, err)
			assert.Regexp(t, c.want, messages)
			assert.NoFileExists(t, filepath.Join(folder, "sample.so"))
		})
	}
}

func TestOnlyTestedReleasesAreAccepted(t *testing.T) {
	for _, release := range []string{"go1.26.0", "go1.26.8 X:nodwarf5", "go1.26.8-X:nodwarf5", "go1.27.11"} {
		require.NoError(t, checkRelease(release), release)
	}
	for _, release := range []string{"go1.25.9", "go1.28.0", "go1.27rc1", "devel go1.28-0123abc", "go1.28-devel_0123abc"} {
		err := checkRelease(release)
		require.ErrorContains(t, err, "GOTOOLCHAIN=go1.27.3", release)
		assert.ErrorContains(t, err, "UNTESTED_GO=1")
	}
}

func TestAnUntestedReleaseCanBeTried(t *testing.T) {
	useChangedGo(t, sourceChange{"cmd/cgo/out.go", "_cgo_release_context(size_t)", "_cgo_release_context(int)"})
	standard, err := exec.LookPath("go")
	require.NoError(t, err)
	folder := t.TempDir()
	newer := "#!/bin/sh\necho go1.99.0\nexec '" + standard + "' env GOROOT\n"
	require.NoError(t, os.WriteFile(filepath.Join(folder, "go"), []byte(newer), 0o755))
	t.Setenv("PATH", folder+":"+os.Getenv("PATH"))
	library := filepath.Join(folder, "language.so")

	messages, err := buildlib(".", "-o", library, "./testdata/language")
	require.Error(t, err)
	assert.Contains(t, messages, "has not been tested with go1.99.0")
	messages, err = buildlib(".", "-untested", "-o", library, "./testdata/language")
	require.NoError(t, err, messages)
	assert.Contains(t, messages, "_cgo_release_context (cmd/cgo) found")
	assert.FileExists(t, library)
}

func TestEachInitIsDecidedByItsFile(t *testing.T) {
	const standard = "package syscall\nfunc init() {}\n"
	e, err := newEditor("syscall", nil)
	require.NoError(t, err)
	for file, want := range map[string]string{"rlimit.go": "package syscall\nfunc _() {}\n", "flock_linux_32bit.go": standard} {
		edited, err := e.edit(file, []byte(standard))
		require.NoError(t, err)
		assert.Equal(t, want, string(edited), file)
	}
	_, err = e.edit("new.go", []byte(standard))
	assert.ErrorContains(t, err, "new.go has an init function that inits.go neither keeps nor erases")
}

func TestAFunctionThatGoNoLongerHasIsNamed(t *testing.T) {
	e, err := newEditor("runtime", map[string][]byte{"freestanding.go": []byte("package runtime\nfunc kept() {}\nfunc gone() {}\nfunc freestandingOwn() {}\n")})
	require.NoError(t, err)
	edited, err := e.edit("standard.go", []byte("package runtime\nfunc kept() { getg() }\n"))
	require.NoError(t, err)
	assert.Equal(t, "package runtime\nfunc _() { freestandingNeedsScheduler() }\n", string(edited))
	assert.Equal(t, map[string]bool{"gone": true}, e.notFound)
}
