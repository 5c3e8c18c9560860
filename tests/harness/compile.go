package harness

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"
)

// Toolchain is a C compiler and the library that its programs link.
type Toolchain struct {
	CC      []string // the command, with flags such as -DFAKE_CDECL for a cdecl fake
	Windows bool     // it is mingw-w64
	Link    []string // the arguments that link the loader
}

// Local returns the toolchain for this machine. It links no loader.
func Local() Toolchain { return Toolchain{CC: strings.Fields(cmp.Or(os.Getenv("CC"), "cc"))} }

// Native returns the toolchain for the Linux library under test.
func Native() Toolchain {
	c := Toolchain{
		CC:   strings.Fields(cmp.Or(os.Getenv("CLMUX_TEST_CC"), os.Getenv("CC"), "cc")),
		Link: []string{"-Wl,--no-as-needed", "-L" + BuildDir(), "-l:libOpenCL.so.1"},
	}
	if linker := StaticLinker(); linker != "" {
		// The program exports the API, so that its plug-ins and drivers bind to it as they would to the shared library.
		c.Link = append(staticLink(linker), "-Wl,--export-dynamic-symbol=cl[A-Z]*")
	}
	return c
}

// OnMusl reports whether the library under test is built for musl.
func OnMusl() bool { return strings.Contains(os.Getenv("CLMUX_TEST_CC"), "musl") }

// Program is Native().Program.
func Program(t testing.TB, args ...string) string {
	t.Helper()
	LibraryPath(t)
	return Native().Program(t, args...)
}

// Program builds a program that links the loader. The arguments are as for Compile.
func (c Toolchain) Program(t testing.TB, args ...string) string {
	t.Helper()
	if !c.Windows {
		args = append(slices.Clone(args), FakeSource("proof.c"))
	}
	return c.Compile(t, slices.Concat(args, c.Link)...)
}

// Shared builds a shared library, which links the loader only if given c.Link.
func (c Toolchain) Shared(t testing.TB, args ...string) string {
	t.Helper()
	if c.Windows {
		return c.Compile(t, append([]string{"-shared", "-static-libgcc", "-Wl,--kill-at"}, args...)...)
	}
	return c.Compile(t, append([]string{"-shared", "-fPIC"}, args...)...)
}

// object compiles one source of a shared library.
func (c Toolchain) object(t testing.TB, args ...string) string {
	t.Helper()
	if !c.Windows {
		args = append([]string{"-fPIC", "-pthread"}, args...)
	}
	return c.Compile(t, append([]string{"-c"}, args...)...)
}

// FakeSource returns the path of a file in tests/fake.
func FakeSource(name string) string { return filepath.Join(Root(), "tests", "fake", name) }

// Compile runs the compiler on sources and flags, with warnings as errors, and
// returns the output's path. The output is shared: copy it before changing it.
// It is cached by the arguments, the files that they name and the headers
// beside those files.
func (c Toolchain) Compile(t testing.TB, args ...string) string {
	t.Helper()
	if c.CC[0] != Native().CC[0] && c.CC[0] != Local().CC[0] {
		NeedTool(t, c.CC[0])
	}
	// Nearly every test needs the headers, so to skip for want of them would pass with nothing tested.
	headers, err := headersDir()
	require.NoError(t, err)
	command := slices.Concat(c.CC, []string{
		"-O1", "-Wall", "-Wextra", "-Werror",
		"-fasynchronous-unwind-tables", // Exceptions pass through the fakes, and not every processor has tables by default.
		"-I" + FakeSource(""), "-iquote", filepath.Join(Root(), "exports"), "-isystem", headers,
	}, args)
	output := filepath.Join(cacheDir(), fingerprint(command))
	switch {
	case slices.Contains(args, "-c"):
		output += ".o"
	case !c.Windows:
		command = append(command, "-pthread", "-ldl", "-Wl,--export-dynamic-symbol=fake_hook")
	case slices.Contains(args, "-shared"):
		output += ".dll"
	default:
		output += ".exe"
	}

	if exists(output) {
		return output
	}
	defer lock(t, output+".lock")()
	if exists(output) { // Another test has compiled it meanwhile.
		return output
	}
	partial := filepath.Join(cacheDir(), "partial-"+filepath.Base(output))
	messages, err := exec.Command(command[0], append(command[1:], "-o", partial)...).CombinedOutput()
	require.NoError(t, err, "%s\n%s", strings.Join(command, " "), messages)
	require.NoError(t, os.Rename(partial, output))
	return output
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

var headerPath = regexp.MustCompile(`(\S+/CL)/cl\.h\b`)

// headersDir returns a folder that holds only a link to the OpenCL headers that
// this machine's compiler finds. A cross compiler must not see the rest of /usr/include.
var headersDir = sync.OnceValues(func() (string, error) {
	command := slices.Concat(Local().CC, strings.Fields(os.Getenv("CPPFLAGS")), []string{"-M", "-xc", "-"})
	search := exec.Command(command[0], command[1:]...)
	search.Dir, search.Stdin = Root(), strings.NewReader("#include <CL/cl.h>\n")
	output, err := search.CombinedOutput()
	if err != nil {
		return "", fmt.Errorf("the tests need a C compiler and the OpenCL headers (Debian's opencl-c-headers): %w\n%s", err, output)
	}
	headers := inRoot(string(headerPath.FindSubmatch(output)[1]))
	dir := filepath.Join(cacheDir(), fmt.Sprintf("include-%.12x", sha256.Sum256([]byte(headers))))
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return "", err
	}
	if err := os.Symlink(headers, filepath.Join(dir, "CL")); err != nil && !os.IsExist(err) {
		return "", err
	}
	return dir, nil
})

var cacheDir = sync.OnceValue(func() string {
	dir := filepath.Join(Root(), "build", "test-cache")
	if err := os.MkdirAll(dir, 0o755); err != nil {
		panic(err)
	}
	return dir
})

// fingerprints holds, by working folder and command, the fingerprints of commands that name only the project's own
// sources. Those do not change while the tests run, but a test may rewrite a source in its scratch folder.
var fingerprints sync.Map

// fingerprint hashes a compiler command, the files that it names, and the headers that those may include.
func fingerprint(command []string) string {
	quoted := fmt.Sprintf("%q", command)
	key := must(os.Getwd()) + quoted
	if known, ok := fingerprints.Load(key); ok {
		return known.(string)
	}
	inputs := []string{filepath.Join(Root(), "exports", "zapi.h"), filepath.Join(Root(), "exports", "zexports.map")}
	inputs = append(inputs, must(filepath.Glob(FakeSource("*.h")))...)
	for _, arg := range command[1:] {
		// A cached file's name is already its fingerprint.
		if info, err := os.Stat(arg); err == nil && info.Mode().IsRegular() && filepath.Dir(arg) != cacheDir() {
			inputs = append(append(inputs, arg), must(filepath.Glob(filepath.Join(filepath.Dir(arg), "*.h")))...)
		}
	}
	slices.Sort(inputs)
	sum := sha256.Sum256([]byte(quoted))
	for _, input := range slices.Compact(inputs) {
		sum = sha256.Sum256(append(sum[:], must(os.ReadFile(input))...))
	}
	result := fmt.Sprintf("%x", sum[:12])
	if !slices.ContainsFunc(inputs, mayChange) {
		fingerprints.Store(key, result)
	}
	return result
}

// mayChange reports whether a file is outside the project, or among what is built.
func mayChange(path string) bool {
	relative, err := filepath.Rel(Root(), must(filepath.Abs(path)))
	top, _, _ := strings.Cut(filepath.ToSlash(relative), "/")
	return err != nil || slices.Contains([]string{"..", "build", "dist"}, top)
}
