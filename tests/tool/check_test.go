//go:build linux

package tool_test

import (
	"debug/elf"
	"encoding/binary"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"clmux/tests/harness"
)

const (
	asRPath   = "-Wl,--disable-new-dtags,-rpath,"
	asRunPath = "-Wl,--enable-new-dtags,-rpath,"
)

func stubLoader(t *testing.T, flags ...string) string {
	return harness.Native().Shared(t, append([]string{"testdata/stub_loader.c", "-Wl,-soname,libOpenCL.so.1"}, flags...)...)
}

func caller(t *testing.T, flags ...string) string {
	return harness.Native().Compile(t, append([]string{"testdata/caller.c"}, flags...)...)
}

// withSystemLibraries returns a scenario whose root holds this machine's libraries, and none of its OpenCL settings.
func withSystemLibraries(t *testing.T) scenario {
	s := newScenario(t)
	// The links to system folders go in a separate root, so that no test writes through one.
	s.Env["CLMUX_SYSROOT"] = s.Path("machine")
	for _, name := range []string{"/lib", "/lib64", "/usr", "/etc/ld.so.cache"} {
		s.link(name, "machine"+name)
	}
	delete(s.Env, "LD_LIBRARY_PATH")
	return s
}

// assertStarts runs a finding's command, and checks that the program then starts. The scenario must have no driver.
func (s scenario) assertStarts(f finding) {
	s.t.Helper()
	applied.Store(f.Code, true)
	assert.Equal(s.t, "0 platforms\n", s.paste(f.Command).Silent().Stdout, f.Command)
}

var loaderInLddOutput = regexp.MustCompile(`(?m)(/\S*/libOpenCL\.so\.1) \(0x`)

// Each result is compared with the real dynamic linker's, obtained as ldd does.
func TestCheckFollowsTheDynamicLinker(t *testing.T) {
	for name, c := range map[string]struct {
		program, library []string // flags; with none for a library the program links OpenCL itself
		variable, value  string
		why              string
	}{
		"the cache":                       {why: "ld.so.cache"},
		"LD_LIBRARY_PATH":                 {variable: "LD_LIBRARY_PATH", value: "/absent;ROOT/b", why: "LD_LIBRARY_PATH"},
		"RPATH beats LD_LIBRARY_PATH":     {program: []string{asRPath + "$ORIGIN/../a"}, variable: "LD_LIBRARY_PATH", value: "ROOT/b", why: "the RPATH of program"},
		"LD_LIBRARY_PATH beats RUNPATH":   {program: []string{asRunPath + "$ORIGIN/../a"}, variable: "LD_LIBRARY_PATH", value: "ROOT/b", why: "LD_LIBRARY_PATH"},
		"RUNPATH beats the cache":         {program: []string{asRunPath + "${ORIGIN}/../a"}, why: "the RUNPATH of program"},
		"LD_PRELOAD beats RPATH":          {program: []string{asRPath + "$ORIGIN/../a"}, variable: "LD_PRELOAD", value: "ROOT/b/libOpenCL.so.1", why: "LD_PRELOAD"},
		"another architecture is skipped": {variable: "LD_LIBRARY_PATH", value: "ROOT/foreign:ROOT/b", why: "LD_LIBRARY_PATH"},
		"RPATH is inherited":              {program: []string{asRPath + "$ORIGIN:$ORIGIN/../a"}, library: []string{}, why: "the RPATH of program"},
		"RUNPATH is not inherited":        {program: []string{asRunPath + "$ORIGIN:$ORIGIN/../a"}, library: []string{}, why: "ld.so.cache"},
		"a library's RUNPATH ends RPATH": {
			program: []string{asRPath + "$ORIGIN:$ORIGIN/../a"}, library: []string{asRunPath + "$ORIGIN/../b"}, why: "the RUNPATH of libmiddle.so",
		},
	} {
		t.Run(name, func(t *testing.T) {
			s := withSystemLibraries(t)
			s.Copy(stubLoader(t), "a/libOpenCL.so.1")
			s.Copy(stubLoader(t), "b/libOpenCL.so.1")
			s.foreignLoader("foreign/libOpenCL.so.1")
			links, chain := []string{stubLoader(t)}, 1
			if c.library != nil {
				middle := harness.Native().Shared(t, append([]string{"testdata/caller.c", "-DLIBRARY", "-Wl,-soname,libmiddle.so", stubLoader(t)}, c.library...)...)
				s.Copy(middle, "bin/libmiddle.so")
				links, chain = []string{"-DMAIN", middle, "-Wl,--allow-shlib-undefined"}, 2
			}
			s.Copy(caller(t, append(links, c.program...)...), "bin/program")
			// $ORIGIN is the folder of the real file.
			program := s.link("../../bin/program", "deep/er/program")
			if c.variable != "" {
				s.Env[c.variable] = strings.ReplaceAll(c.value, "ROOT", s.Root)
			}
			r := s.report("check", program)
			require.Len(t, r.Uses, 1)
			assert.True(t, r.OK)
			assert.Equal(t, c.why, r.Uses[0].Why)
			assert.Len(t, r.Uses[0].Chain, chain)
			assert.Equal(t, []string{"clGetPlatformIDs"}, r.Uses[0].Imports)

			s.Env["LD_TRACE_LOADED_OBJECTS"] = "1"
			actual := loaderInLddOutput.FindStringSubmatch(s.Exec(program).OK().Stdout)
			require.NotNil(t, actual)
			assert.Equal(t, filepath.Clean(actual[1]), strings.TrimPrefix(r.Uses[0].Library, s.Path("machine")))
		})
	}
}

func (s scenario) foreignLoader(name string) string {
	content, err := os.ReadFile(stubLoader(s.t))
	require.NoError(s.t, err)
	binary.NativeEndian.PutUint16(content[18:], uint16(elf.EM_RISCV))
	return s.Write(name, string(content))
}

func TestCheckFFmpeg(t *testing.T) {
	harness.Slow(t)
	s := withSystemLibraries(t)
	harness.NeedTool(t, "ffmpeg")
	for folder, loader := range map[string]string{"": "ocl-icd", harness.BuildDir(): "clmux"} {
		s.Env["LD_LIBRARY_PATH"] = folder
		r := s.report("check", "ffmpeg")
		assert.True(t, r.OK)
		require.NotEmpty(t, r.Uses)
		i := slices.IndexFunc(r.Uses, func(u use) bool { return strings.Contains(u.Chain[1], "libavutil") })
		require.GreaterOrEqual(t, i, 0)
		assert.Equal(t, loader, r.Uses[i].Loader)
		assert.Contains(t, r.Uses[i].Imports, "clGetPlatformIDs@OPENCL_1.0")
	}
}

// Each finding is compared with what happens when the program runs.
func TestCheckFindsUnsatisfiedImports(t *testing.T) {
	const old = "OPENCL_1.0 { global: clGetPlatformIDs; local: *; };"
	for name, c := range map[string]struct {
		script, fault, unsatisfied, stderr string
		newer, unversionedProgram          bool
	}{
		"a version":             {script: old, fault: "error missing_version", unsatisfied: "clCloneKernel@OPENCL_2.1", stderr: "version `OPENCL_2.1' not found"},
		"a versioned symbol":    {script: old + "OPENCL_2.1 {};", fault: "error missing_symbol", unsatisfied: "clCloneKernel@OPENCL_2.1", stderr: "undefined symbol"},
		"a plain symbol":        {unversionedProgram: true, fault: "error missing_symbol", unsatisfied: "clCloneKernel", stderr: "undefined symbol"},
		"an unversioned loader": {newer: true, fault: "warning no_versions", stderr: "no version information available"},
	} {
		t.Run(name, func(t *testing.T) {
			s := withSystemLibraries(t)
			var flags []string
			if c.newer {
				flags = append(flags, "-DNEWER")
			}
			if c.script != "" {
				flags = append(flags, s.Write("versions.ld", "VERSION { "+c.script+" }"))
			}
			s.Env["LD_LIBRARY_PATH"] = filepath.Dir(s.Copy(stubLoader(t, flags...), "old/libOpenCL.so.1"))
			linked := harness.LibraryPath(t)
			if c.unversionedProgram {
				linked = stubLoader(t, "-DNEWER")
			}
			program := caller(t, "-DNEWER", linked)
			r := s.report("check", program)
			require.Equal(t, []string{c.fault}, r.faults())
			assert.Equal(t, c.unsatisfied, strings.Join(r.Uses[0].Unsatisfied, " "))
			assert.Contains(t, s.Exec(program).Stderr, c.stderr)

			assert.True(t, s.report("check", program, "--library", harness.LibraryPath(t)).OK)
			s.assertStarts(r.Findings[0])
		})
	}
}

func TestCheckWithNoUsableLibrary(t *testing.T) {
	s := newScenario(t)
	s.Env["LD_LIBRARY_PATH"] = s.Path(harness.Libraries)
	program := caller(t, stubLoader(t))
	r := s.report("check", program)
	assert.ElementsMatch(t, []string{"error library_not_found", "warning missing_dependency"}, r.faults())
	s.assertStarts(r.finding("library_not_found"))

	foreign := s.foreignLoader("usr/lib/libOpenCL.so.1")
	f := s.report("check", program).finding("wrong_architecture")
	assert.Contains(t, f.Message, foreign+" is for riscv64")
	s.assertStarts(f)

	text := s.Write("lib/libOpenCL.so.1", "text")
	f = s.report("check", program).finding("broken_library")
	assert.Contains(t, f.Message, text)
	assert.NotRegexp(t, "(?i)remove|delete", f.Fix)
	s.assertStarts(f)
}

func TestCheckReadsTheImportsOfEveryLibrary(t *testing.T) {
	s := withSystemLibraries(t)
	s.Env["LD_LIBRARY_PATH"] = filepath.Dir(s.Copy(stubLoader(t), "app/libOpenCL.so.1"))
	middle := s.Copy(harness.Native().Shared(t, "testdata/caller.c", "-DLIBRARY", "-DNEWER", "-Wl,-soname,libmiddle.so"), "app/libmiddle.so")
	flags := []string{"-DMAIN", "-Wl,--allow-shlib-undefined,--no-as-needed", middle}

	for code, program := range map[string]string{"missing_symbol": caller(t, append(flags, stubLoader(t))...), "unlinked": caller(t, flags...)} {
		require.Contains(t, s.Exec(program).Stderr, "undefined symbol")
		r := s.report("check", program)
		last := r.Uses[len(r.Uses)-1]
		assert.Equal(t, []string{"unlinked", middle, "clCloneKernel"}, slices.Concat([]string{last.How}, last.Chain[1:], last.Unsatisfied))
		s.assertStarts(r.finding(code))
	}
}

func TestCheckOtherKindsOfProgram(t *testing.T) {
	s := withSystemLibraries(t)
	s.Env["LD_LIBRARY_PATH"] = harness.BuildDir()

	r := s.report("check", caller(t, `-DOPEN="libOpenCL.so"`))
	require.Len(t, r.Uses, 1)
	assert.Equal(t, []string{"run time", "clmux"}, []string{r.Uses[0].How, r.Uses[0].Loader})

	assert.Equal(t, "note", s.report("check", "true").finding("no_opencl").Severity)

	for _, flags := range [][]string{{"-no-pie"}, {"-Wl,--hash-style=sysv"}, {"-shared", "-fPIC", "-fvisibility=hidden"}} {
		content, err := os.ReadFile(caller(t, append(flags, harness.LibraryPath(t))...))
		require.NoError(t, err)
		// As sstrip leaves it: with no section headers.
		clear(content[40:48])
		clear(content[60:64])
		assert.Equal(t, []string{"clGetPlatformIDs@OPENCL_1.0"}, s.report("check", s.Write("stripped", string(content))).Uses[0].Imports, flags)
	}
}

func TestCheckAForeignProgram(t *testing.T) {
	for arch, compiler := range map[string]string{"386": "i686-linux-gnu-gcc", "arm64": "aarch64-linux-gnu-gcc"} {
		t.Run(arch, func(t *testing.T) {
			s, cross := withSystemLibraries(t), harness.Toolchain{CC: []string{compiler}}
			stub := []string{"testdata/stub_loader.c", "-Wl,-soname,libOpenCL.so.1"}
			program := cross.Compile(t, "testdata/caller.c", "-DNEWER", cross.Shared(t, append(stub, "-DNEWER")...))
			r := s.report("check", program, "--library", cross.Shared(t, stub...))
			assert.Equal(t, arch, r.Architecture)
			assert.Equal(t, []string{"clCloneKernel"}, r.Uses[0].Unsatisfied)
			assert.Contains(t, s.report("check", program, "--library", s.foreignLoader("other")).faults(), "error wrong_architecture")
		})
	}
}

func TestCheckRefusesFilesThatAreNotPrograms(t *testing.T) {
	s := withSystemLibraries(t)
	huge := s.Copy(caller(t, stubLoader(t)), "huge")
	require.NoError(t, os.Truncate(huge, 1<<40))
	cut := s.Copy(caller(t, stubLoader(t)), "cut")
	require.NoError(t, os.Truncate(cut, 2000))
	require.NoError(t, syscall.Mkfifo(s.Path("pipe"), 0o644))
	for path, says := range map[string]string{
		huge: "over 4 GiB", cut: "truncated", s.Path("pipe"): "not a regular file", s.Root: "folder", "absent": "no such file",
		s.Write("empty", ""): "neither", s.Write("script", "#!/usr/bin/python3\n"): "script for /usr/bin/python3", s.Write("dos", "MZ"): "ends early",
	} {
		result := s.clmux("check", path)
		assert.Equal(t, 2, result.Code, path)
		assert.Contains(t, result.Stderr, says)
	}
}
