//go:build linux

package tool_test

import (
	"os"
	"os/exec"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"clmux/tests/harness"
)

var mingw = map[string]string{"amd64": "x86_64-w64-mingw32-", "386": "i686-w64-mingw32-"}

func windowsTools(arch string) harness.Toolchain {
	return harness.Toolchain{CC: []string{mingw[arch] + "gcc"}, Windows: true}
}

// importLibrary builds an import library for both functions that caller.c uses. newer holds the .def attributes of
// clCloneKernel.
func (s scenario) importLibrary(arch, newer string) string {
	definition := s.Write("OpenCL.def", "LIBRARY OpenCL.dll\nEXPORTS\nclGetPlatformIDs\nclCloneKernel "+newer+"\n")
	machine := map[string]string{"amd64": "i386:x86-64", "386": "i386"}[arch]
	s.Exec(harness.NeedTool(s.t, "llvm-dlltool"), "-m", machine, "-d", definition, "-l", "OpenCL.lib").OK()
	return s.Path("OpenCL.lib")
}

func TestCheckPEImports(t *testing.T) {
	for arch := range mingw {
		for newer, want := range map[string][2]string{"": {"missing_symbol", "clCloneKernel"}, "@2 NONAME": {"missing_ordinal", "ordinal 2"}} {
			t.Run(arch+newer, func(t *testing.T) {
				s, tools := newScenario(t), windowsTools(arch)
				program := s.Copy(tools.Compile(t, "testdata/caller.c", "-DNEWER", s.importLibrary(arch, newer)), "app/app.exe")
				s.Copy(tools.Shared(t, "testdata/stub_loader.c"), "app/opencl.DLL")
				r := s.report("check", program)
				assert.Equal(t, []string{"PE", arch}, []string{r.Format, r.Architecture})
				assert.Equal(t, []string{"error " + want[0]}, r.faults())
				assert.Equal(t, []string{want[1]}, r.Uses[0].Unsatisfied)
				assert.True(t, s.report("check", program, "--library", tools.Shared(t, "testdata/stub_loader.c", "-DNEWER")).OK)
			})
		}
	}
}

func TestCheckPESearchOrder(t *testing.T) {
	s := newScenario(t)
	stub := func(arch, folder string) string {
		return s.Copy(windowsTools(arch).Shared(t, "testdata/stub_loader.c"), folder+"/OpenCL.dll")
	}
	tools := windowsTools("386")
	s.Copy(tools.Shared(t, "testdata/caller.c", "-DLIBRARY", s.importLibrary("386", "")), "app/middle.dll")
	s.Write("middle.def", "LIBRARY MIDDLE.dll\nEXPORTS\ncount_platforms\n")
	s.Exec(mingw["386"]+"dlltool", "-d", "middle.def", "-l", "middle.a").OK()
	program := s.Copy(tools.Compile(t, "testdata/caller.c", "-DMAIN", s.Path("middle.a")), "app/app.exe")
	s.Dir = s.Mkdir("current")

	assert.Equal(t, []string{"warning library_unknown"}, s.report("check", program).faults())
	stub("amd64", "windows/system32")
	s.Mkdir("windows/syswow64")
	assert.Equal(t, []string{"error library_not_found"}, s.report("check", program).faults())
	stub("amd64", "app")
	assert.Equal(t, []string{"error wrong_architecture"}, s.report("check", program).faults())
	for _, folder := range []string{"current", "windows", "windows/syswow64", "app"} {
		path := stub("386", folder)
		r := s.report("check", program)
		assert.True(t, r.OK)
		assert.Equal(t, path, r.Uses[0].Library)
		assert.Equal(t, []string{program, s.Path("app/middle.dll")}, r.Uses[0].Chain)
	}
}

func TestCheckPEDelayImports(t *testing.T) {
	for arch, target := range map[string]string{"amd64": "x86_64", "386": "i686"} {
		t.Run(arch, func(t *testing.T) {
			s := newScenario(t)
			source := s.Write("delayed.c", `int clCloneKernel(void);
int __stdcall __delayLoadHelper2(void *a, void *b) { return a == b; }
int start(void) { return clCloneKernel(); }`)
			command := exec.Command(harness.NeedTool(t, "clang"), "--target="+target+"-pc-windows-msvc", "-fuse-ld=lld", "-nostdlib",
				"-Wl,-entry:start,-subsystem:console,-delayload:OpenCL.dll", "-o", s.Path("app.exe"), source, s.importLibrary(arch, ""))
			command.Stderr = os.Stderr
			require.NoError(t, command.Run())
			s.Copy(windowsTools(arch).Shared(t, "testdata/stub_loader.c"), "OpenCL.dll")
			r := s.report("check", "app.exe")
			require.Len(t, r.Uses, 1)
			assert.Equal(t, "delay-loaded", r.Uses[0].How)
			assert.Equal(t, []string{"clCloneKernel"}, r.Uses[0].Unsatisfied)
		})
	}
}
