//go:build linux

// Package static_test checks what is particular to the static library. make test-static also runs the host tests on it.
package static_test

import (
	"debug/elf"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"clmux/tests/harness"
)

// bare returns a scenario in which no shared loader of ours can be found.
func bare(t *testing.T) *harness.Scenario {
	s := harness.New(t)
	s.Env["LD_LIBRARY_PATH"] = s.Path(harness.Libraries)
	return s
}

// withEachLinker runs a test with GNU ld and, for this machine, with lld. Debian's cross compilers do not find lld.
func withEachLinker(t *testing.T, test func(t *testing.T, s *harness.Scenario, cc harness.Toolchain)) {
	t.Parallel()
	linkers := []string{"bfd"}
	if os.Getenv("CLMUX_TEST_CC") == "" {
		linkers = append(linkers, "lld")
	}
	for _, linker := range linkers {
		t.Run(linker, func(t *testing.T) { test(t, bare(t), harness.Static(t, linker)) })
	}
}

func list(t *testing.T, cc harness.Toolchain, flags ...string) string {
	return cc.Program(t, append(flags, harness.FakeSource("list.c"))...)
}

func TestOnlyTheAPIIsGlobal(t *testing.T) {
	var want []string
	for _, symbol := range harness.ExportedSymbols(t, harness.LibraryPath(t)) {
		name, _, _ := strings.Cut(symbol, "@")
		want = append(want, name)
	}
	require.NotEmpty(t, want)
	assert.ElementsMatch(t, want, harness.Native().GlobalSymbols(t, harness.ArchivePath(t)))
}

// linkage returns a program's segments, and the libraries that it needs apart from the loader.
func linkage(t *testing.T, path string) (segments []*elf.Prog, libraries []string) {
	program, err := elf.Open(path)
	require.NoError(t, err)
	libraries, err = program.ImportedLibraries()
	require.NoError(t, errors.Join(err, program.Close()))
	return program.Progs, slices.DeleteFunc(libraries, func(name string) bool { return name == "libOpenCL.so.1" })
}

func TestAProgramGainsNoTLSNoLibraryAndNoWritableCode(t *testing.T) {
	withEachLinker(t, func(t *testing.T, _ *harness.Scenario, cc harness.Toolchain) {
		segments, libraries := linkage(t, list(t, cc))
		for _, segment := range segments {
			assert.NotEqual(t, elf.PT_TLS, segment.Type)
			assert.NotEqual(t, elf.PF_W|elf.PF_X, segment.Flags&(elf.PF_W|elf.PF_X), segment.Type)
		}
		_, withTheSharedLibrary := linkage(t, list(t, harness.Native()))
		assert.Subset(t, withTheSharedLibrary, libraries)
	})
}

func TestAProgramStartsWithNoLoaderAndNoDriver(t *testing.T) {
	withEachLinker(t, func(t *testing.T, s *harness.Scenario, cc harness.Toolchain) {
		programs := []string{list(t, cc, "-Wl,--fatal-warnings"), list(t, cc, "-fno-pic", "-no-pie", "-s", "-Wl,--gc-sections")}
		for _, program := range programs {
			assert.Equal(t, []string{"-1001"}, s.Run(program).Silent().Lines("status "))
		}
		s.AddDriver(harness.Driver{Name: "wanted"})
		s.AddDriver(harness.Driver{Name: "unwanted"})
		s.Write("etc/OpenCL/clmux.conf", "disable = unwanted\n")
		for _, program := range programs {
			assert.Equal(t, []string{"wanted"}, s.Run(program).Silent().Lines("platform "))
		}
	})
}

func TestAPlainFlagLinksTheSharedLibrary(t *testing.T) {
	s := harness.New(t)
	harness.ArchivePath(t)
	harness.Built(t, "libOpenCL.so")
	cc := harness.Toolchain{CC: harness.Native().CC, Link: []string{"-L" + harness.BuildDir(), "-lOpenCL"}}
	assert.Equal(t, []string{"-1001"}, s.Run(list(t, cc)).Silent().Lines("status "), "the program proves which loader it has")
}

func TestAFullyStaticProgramGetsAnErrorAndAReason(t *testing.T) {
	s, cc := bare(t), harness.Static(t, "bfd")
	driver := s.AddDriver(harness.Driver{Name: "fake", Log: true})
	s.AddLayer(harness.Layer{Name: "layer"})
	s.Write("etc/OpenCL/clmux.conf", "[other]\ndisable = *\n")
	s.Env["CLMUX_PROBE"], s.Env["CLMUX_AS"], s.Env["CLMUX_TOOL"], s.Env["CLMUX_TRACE"] = "1", "1.2", "/bin/true", s.Path("traces")
	program := cc.Compile(t, slices.Concat([]string{"-static", harness.FakeSource("list.c")}, cc.Link)...)
	assert.Equal(t, "status -1001\nno-default -32\n", s.Run(program).Silent().Stdout)

	s.Env["CLMUX_DEBUG"] = "errors"
	assert.Contains(t, s.Run(program).OK().Stderr, "clmux: no driver can be loaded, because the program is linked with -static")
	assert.Empty(t, driver.Calls())
}

func TestTheProgramsOwnFunctionsAreNotTakenForTheLoaders(t *testing.T) {
	withEachLinker(t, func(t *testing.T, s *harness.Scenario, cc harness.Toolchain) {
		s.AddDriver(harness.Driver{Name: "fake"})
		s.Run(cc.Program(t, "testdata/own_table.c")).Silent()
	})
}

func TestADriverThatIsBoundToTheProgramsExportsIsCalledItself(t *testing.T) {
	s := bare(t)
	driver := s.AddDriver(harness.Driver{Name: "fake", Log: true, Exports: harness.ExportAll, Slots: map[string]harness.Slot{"clFlush": harness.GlobalExport}})
	s.Run(harness.Static(t, "bfd").Program(t, "-rdynamic", "testdata/loaders.c", "testdata/user.c"), "program").Silent()
	assert.Contains(t, driver.Calls(), "clFlush")
}

func TestACppProgramCallsBeforeAndAfterMain(t *testing.T) {
	if harness.OnMusl() {
		t.Skip("Debian has no C++ library for musl")
	}
	harness.Needs(t, "a C++ compiler")
	withEachLinker(t, func(t *testing.T, s *harness.Scenario, cc harness.Toolchain) {
		s.AddDriver(harness.OldDriver())
		layer := s.AddLayer(harness.Layer{Name: "layer", Quiet: true, Log: true, Generation: harness.InitWithProperties, Deinit: true})
		result := s.Run(cc.Program(t, "testdata/lifetime.cpp", "-l:libstdc++.a", "-shared-libgcc")).Silent()
		assert.Equal(t, "caught from the driver\n", result.Stdout)
		assert.Regexp(t, `clFinish .*clReleaseContext clDeinitLayer$`, strings.Join(layer.Calls(), " "), "the layer outlives the program's destructors")
	})
}

func TestTheToolIsTheOneThatTheSettingsName(t *testing.T) {
	s := bare(t)
	s.AddDriver(harness.Driver{Name: "fake"})
	s.Env["CLMUX_PROBE"], s.Env["CLMUX_DEBUG"] = "1", "drivers"
	program := s.Copy(list(t, harness.Static(t, "bfd")), "lib/list")
	tool := s.Write("lib/clmux", "#!/bin/sh\nprintf '0\\tcrashed\\tsaid the tool\\n'\n")
	require.NoError(t, os.Chmod(tool, 0o755))

	result := s.Run(program).OK()
	assert.Equal(t, []string{"fake"}, result.Lines("platform "), "anyone may have put a tool beside the program")
	assert.Contains(t, result.Stderr, "cannot probe drivers: CLMUX_TOOL must name the clmux tool")

	s.Env["CLMUX_TOOL"] = filepath.Base(tool)
	assert.Contains(t, s.Run(program).OK().Stderr, `"clmux" is not an absolute path`)

	s.Env["CLMUX_TOOL"] = tool
	assert.Contains(t, s.Run(program).OK().Stderr, "said the tool")
}

func TestRunTellsTheProgramWhereTheToolIs(t *testing.T) {
	if os.Getenv("CLMUX_TEST_CC") != "" {
		t.Skip("the tool's child processes run only on this machine's architecture")
	}
	s := bare(t)
	s.AddDriver(harness.Driver{Name: "fake", Devices: []harness.Device{{Name: "real"}}})
	cc := harness.Static(t, "bfd")
	// run preloads the shared library too, which the usual proof would refuse.
	program := cc.Compile(t, append([]string{harness.FakeSource("list.c")}, cc.Link...)...)
	devices := s.Exec(harness.Built(t, "clmux"), "run", "--as", "1.2", "--", program, "devices").OK().Lines("device ")
	require.Len(t, devices, 1)
	assert.NotEqual(t, "real", devices[0])
}
