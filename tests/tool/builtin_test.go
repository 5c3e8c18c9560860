//go:build linux

package tool_test

import (
	"path/filepath"
	"regexp"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"clmux/tests/harness"
	"clmux/tests/wine"
)

// This file tests the tool on programs that link the static library.

const smallest = "-Wl,-s,--gc-sections"

func archive(t *testing.T) string { return harness.Built(t, "libOpenCL.a") }

// withOtherLoaderOnly has a driver, and a loader that counts 99 platforms where programs look for one.
func withOtherLoaderOnly(t *testing.T) (s scenario, loader string) {
	s = withGoodDriver(t)
	loader = s.Copy(stubLoader(t), "other/libOpenCL.so.1")
	s.Env["LD_LIBRARY_PATH"] = filepath.Dir(loader)
	return s, loader
}

// builtInLibrary returns a library that has clmux built in, and the flags that link it.
func (s scenario) builtInLibrary(flags ...string) (path string, link []string) {
	path = s.Copy(harness.Native().Shared(s.t, append([]string{"testdata/caller.c", "-DLIBRARY", "-Wl,-soname,libown.so", archive(s.t)}, flags...)...), "app/libown.so")
	return path, []string{"testdata/caller.c", "-DMAIN", path, asRunPath + "$ORIGIN"}
}

func (s scenario) compile(name string, args ...string) string {
	return s.Copy(harness.Native().Compile(s.t, args...), name)
}

func TestABuiltInLoaderIsTheProgramsLoader(t *testing.T) {
	s, other := withOtherLoaderOnly(t)
	library, link := s.builtInLibrary(smallest)
	own, indirect := s.compile("app/own", "testdata/caller.c", smallest, archive(t)), s.compile("app/indirect", link...)
	withLibc := withSystemLibraries(t)
	for program, chain := range map[string][]string{own: {own}, indirect: {indirect, library}} {
		holder := chain[len(chain)-1]
		r := withLibc.report("check", program)
		assert.Empty(t, r.Findings)
		assert.Equal(t, []use{{
			Name: "clmux", How: "built in", Library: holder, Why: "built in", Loader: "clmux", Chain: chain,
			Imports: []string{}, Unsatisfied: []string{}, PassedOver: []struct{ Path, Architecture string }{},
		}}, r.Uses)
		assert.Contains(t, s.clmux("check", program).Stdout, "clmux, built in to "+holder)

		doctor := s.clmux("doctor", "--program", program).OK().Stdout
		assert.Contains(t, doctor, "clmux, built in to "+holder)
		assert.NotRegexp(t, regexp.QuoteMeta(other)+"|not_installed|Install", doctor)
		assert.Equal(t, "1 platforms\n", s.clmux("run", program).Silent().Stdout)
	}
}

func TestTheDoctorSaysThatABuiltInLoaderNeedsTheToolToProbe(t *testing.T) {
	s := withGoodDriver(t)
	s.AddDriver(faulty("bad", harness.AtLoad, harness.Crash))
	program := s.compile("app/own", "testdata/caller.c", smallest, archive(t))
	message := func() string { return s.report("doctor", "--program", program).finding("crashed").Message }

	s.Env["CLMUX_PROBE"] = "1"
	assert.Empty(t, s.Exec(program).Stdout)
	assert.Contains(t, message(), "CLMUX_TOOL names "+toolPath())
	s.Env["CLMUX_TOOL"] = toolPath()
	assert.Equal(t, "1 platforms\n", s.Exec(program).Stdout)
	assert.Contains(t, message(), "programs skip it")
}

func TestOnlyTheStaticLibraryCountsAsBuiltIn(t *testing.T) {
	s := newScenario(t)
	for _, path := range []string{toolPath(), harness.LibraryPath(t), listProgram(t)} {
		assert.NotContains(t, s.clmux("check", path).Stdout, "built in", path)
	}
}

func TestCheckSaysWhereCallsGoWithTwoLoaders(t *testing.T) {
	s, other := withOtherLoaderOnly(t)
	both := func(flags ...string) (program string, note finding) {
		_, link := s.builtInLibrary(flags...)
		program = s.compile("app/app", append([]string{"-Wl,--no-as-needed", other}, link...)...)
		r := s.report("check", program)
		require.Len(t, r.Uses, 2)
		assert.Equal(t, []string{other, "built in"}, []string{r.Uses[0].Library, r.Uses[1].How})
		return program, r.finding("two_loaders")
	}

	program, note := both()
	assert.Equal(t, "99 platforms\n", s.Exec(program).Stdout)
	assert.Contains(t, note.Message, "may all go to libOpenCL.so.1")
	assert.Equal(t, note, s.report("doctor", "--program", program).finding("two_loaders"))

	program, note = both(regexp.MustCompile(`-Wl,\S+\.a`).FindString(note.Fix))
	assert.Equal(t, "1 platforms\n", s.Exec(program).Stdout)
	assert.NotContains(t, note.Message, "may all go")
}

func TestAProgramIsNotToldToHideItsLoaderFromItsLibraries(t *testing.T) {
	s, other := withOtherLoaderOnly(t)
	note := s.report("check", s.compile("app/app", "testdata/caller.c", archive(t), "-Wl,--no-as-needed", other)).finding("two_loaders")
	assert.Contains(t, note.Message, "may all go to app")
	assert.Empty(t, note.Fix)
}

func TestAFullyStaticProgramIsAnError(t *testing.T) {
	s := withGoodDriver(t)
	for _, flag := range []string{"-static", "-static-pie"} {
		program := s.compile("app/app", "testdata/caller.c", flag, archive(t))
		assert.Equal(t, "0 platforms\n", s.Exec(program).Stdout)
		assert.Contains(t, s.report("check", program).faults(), "error fully_static", flag)
		assert.Contains(t, s.report("doctor", "--program", program).faults(), "error fully_static", flag)
	}
	program := s.compile("app/app", "testdata/caller.c", archive(t))
	assert.Equal(t, "1 platforms\n", s.Exec(program).Stdout)
	assert.Empty(t, withSystemLibraries(t).report("check", program).Findings)
}

func TestAProgramWithABuiltInLoaderMayLackTheOneThatItOpens(t *testing.T) {
	s := newScenario(t)
	delete(s.Env, "LD_LIBRARY_PATH")
	r := s.report("check", s.compile("app", "testdata/caller.c", s.Write("name.c", `const char name[] = "libOpenCL.so.1";`), archive(t)))
	require.Len(t, r.Uses, 2)
	assert.Equal(t, []string{"run time", ""}, []string{r.Uses[1].How, r.Uses[1].Library})
	assert.NotContains(t, r.faults(), "error library_not_found")
}

func TestTraceNeedsNoSharedLibraryAndNamesTheProgramsOwnLine(t *testing.T) {
	s := withGoodDriver(t)
	source := s.Write("failing.c", "int clGetPlatformIDs(unsigned, void *, void *);\nint main(void) {\nreturn !clGetPlatformIDs(0, 0, 0);\n}\n")
	program := s.compile("app/app", source, "-g", "-O0", archive(t))
	assert.Contains(t, s.Exec(s.Copy(toolPath(), "alone/clmux"), "trace", program).OK().Stderr, "main (failing.c:3)")
}

func TestABuiltInLoaderOnWindows(t *testing.T) {
	wine.Either(t, func(t *testing.T, s *wine.Scenario) {
		s.AddDriver(healthy("good"))
		program := wine.Path(s.Copy(s.CC.Compile(t, "testdata/caller.c", "-DCALL=__stdcall", smallest, s.Arch.Built(t, "libOpenCL_static.a")), "app/app.exe"))
		s.Copy(s.CC.Shared(t, "testdata/stub_loader.c"), "app/OpenCL.dll")

		r := wineReport(t, s, "check", program)
		require.Len(t, r.Uses, 1)
		assert.Equal(t, []string{"built in", program}, []string{r.Uses[0].How, r.Uses[0].Library})
		assert.Empty(t, r.Findings)
		tool := s.Arch.Built(t, "clmux.exe")
		assert.NotContains(t, s.Run(tool, "doctor", "--timeout", wineLimit, "--program", program).OK().Stdout, "OpenCL.dll")
		assert.Contains(t, s.Run(tool, "run", program).Silent().Stdout, "1 platforms")
	})
}
