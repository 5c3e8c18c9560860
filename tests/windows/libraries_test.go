//go:build linux

package windows

import (
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"clmux/tests/harness"
	"clmux/tests/wine"
)

// plainLibrary builds testdata/library.c.
func plainLibrary(t *testing.T, cc harness.Toolchain, flags ...string) string {
	return cc.Shared(t, append([]string{"testdata/library.c"}, flags...)...)
}

// needing returns the flags for a library that imports a function from a DLL. An export such as "f @9 NONAME" is by ordinal.
func needing(t *testing.T, s *wine.Scenario, dll, export string) []string {
	return []string{"-DNEEDS=" + strings.Fields(export)[0], importLibrary(t, s, dll, export)}
}

// importLibrary writes an import library for a DLL with the given exports, one on each line.
func importLibrary(t *testing.T, s *wine.Scenario, dll, exports string) string {
	function := strings.Fields(exports)[0]
	definition := s.Write(function+".def", "LIBRARY "+dll+"\nEXPORTS\n"+exports+"\n")
	archive := s.Path(dll + function + ".a")
	toolOutput(t, "llvm-dlltool", "-m", map[wine.Arch]string{wine.AMD64: "i386:x86-64", wine.I386: "i386", wine.ARM64: "arm64"}[s.Arch], "-d", definition, "-l", archive)
	return archive
}

func TestEachBrokenLibraryHasItsReason(t *testing.T) {
	wine.Each(t, func(t *testing.T, s *wine.Scenario) {
		content, err := os.ReadFile(plainLibrary(t, s.CC))
		require.NoError(t, err)
		put := func(name, source string) { s.Copy(source, "broken/"+name+".dll") }
		put("unrelated", plainLibrary(t, s.CC))
		put("other", plainLibrary(t, s.Arch.Other().Toolchain(t)))
		put("refusing", plainLibrary(t, s.CC, "-DREFUSES"))
		put("program", s.CC.Program(t, harness.FakeSource("list.c")))
		put("loader", s.Arch.Built(t, "OpenCL.dll"))
		put("needy", plainLibrary(t, s.CC, append(needing(t, s, "absent.dll", "f"), "-DGIVES=g")...))
		put("indirect", plainLibrary(t, s.CC, needing(t, s, "needy.dll", "g")...))
		put("mixed", plainLibrary(t, s.CC, needing(t, s, "other.dll", "f")...))
		put("unbound", plainLibrary(t, s.CC, needing(t, s, "kernel32.dll", "AbsentFunction")...))
		put("unbound ordinal", plainLibrary(t, s.CC, needing(t, s, "needy.dll", "h @9 NONAME")...))
		s.Write("broken/cut.dll", string(content[:2048]))
		s.Write("broken/cut header.dll", string(content[:30]))
		s.Write("broken/text.dll", strings.Repeat("Not a library.\n", 10))
		s.Mkdir("broken/folder.dll")
		want := map[string]string{
			"absent":          "missing library: .* does not exist",
			"unrelated":       "not a driver: .* does not export clGetExtensionFunctionAddress",
			"other":           "wrong architecture: .* is for ..-bit " + string(s.Arch.Other()),
			"refusing":        "failed to start: ",
			"program":         "not a library: .* is a program",
			"loader":          "a loader: ",
			"needy":           "missing dependency: .*needy.dll needs absent.dll",
			"indirect":        "missing dependency: .*needy.dll needs absent.dll",
			"mixed":           "missing dependency: .* needs other.dll, but .* is for ..-bit",
			"unbound":         "undefined symbol: .* needs AbsentFunction, which .*kernel32.dll does not export",
			"unbound ordinal": "undefined symbol: .* needs ordinal 9, which .*needy.dll does not export",
			"cut":             "truncated: .* after 2048 bytes",
			"cut header":      "truncated: ",
			"text":            "not a library: .* is not a Windows library",
			"folder":          "not a regular file: .* it is a folder",
		}
		for name := range want {
			s.Write("vendors/"+name+".icd", wine.Path(s.Path("broken", name+".dll")))
		}
		s.Write("vendors/zz.icd", driver(s, "good"))
		s.Env["OPENCL_VENDOR_PATH"] = wine.Path(s.Path("vendors"))

		result := listOn(t, s, system{})

		assert.Equal(t, []string{"good"}, platforms(result))
		for name, reason := range want {
			decision := result.Decision(`\` + name + ".icd")
			assert.Regexp(t, "^"+reason, decision.Reason+": "+decision.Detail, name)
		}
	})
}

// These libraries are not drivers, so the reason "not a driver" shows that one was loaded.
func TestDependenciesComeFromPATHButNotTheCurrentFolder(t *testing.T) {
	wine.Either(t, func(t *testing.T, s *wine.Scenario) {
		s.Dir, s.Env["WINEPATH"] = s.Mkdir("current"), ".;"+wine.Path(s.Path("first"))+";"+wine.Path(s.Path("second"))
		giving := plainLibrary(t, s.CC, "-DGIVES=f")
		s.Copy(giving, "current/planted.dll")
		s.Copy(giving, "drivers/beside.dll")
		s.Copy(giving, "second/deep.dll")
		s.Copy(plainLibrary(t, s.CC, append(needing(t, s, "deep.dll", "f"), "-DGIVES=g")...), "first/onpath.dll")
		for i, need := range [][2]string{{"beside.dll", "f"}, {"onpath.dll", "g"}, {"planted.dll", "f"}} {
			s.Register(wine.Path(s.Copy(plainLibrary(t, s.CC, needing(t, s, need[0], need[1])...), "drivers/"+string(rune('a'+i))+".dll")))
		}
		s.Env["CLMUX_DEBUG"] = "drivers"

		var reasons []string
		for _, decision := range s.List().Decisions() {
			reasons = append(reasons, decision.Reason)
		}
		assert.Equal(t, []string{"not a driver", "not a driver", "missing dependency"}, reasons)
	})
}

func TestADependencyOnPATHFindsItsOwnBesideTheDriver(t *testing.T) {
	wine.Either(t, func(t *testing.T, s *wine.Scenario) {
		s.Env["WINEPATH"], s.Env["CLMUX_DEBUG"] = wine.Path(s.Path("path")), "drivers"
		s.Copy(plainLibrary(t, s.CC, "-DGIVES=f"), "drivers/beside.dll")
		s.Copy(plainLibrary(t, s.CC, append(needing(t, s, "beside.dll", "f"), "-DGIVES=g")...), "path/onpath.dll")
		s.Register(wine.Path(s.Copy(plainLibrary(t, s.CC, needing(t, s, "onpath.dll", "g")...), "drivers/a.dll")))

		decisions := s.List().Decisions()

		require.Len(t, decisions, 1)
		assert.Equal(t, "not a driver", decisions[0].Reason, decisions[0].Detail)
	})
}

func TestADriverThatRefusesToStartIsRunOnce(t *testing.T) {
	wine.Either(t, func(t *testing.T, s *wine.Scenario) {
		refusing := s.Copy(s.CC.Shared(t, "testdata/refusing.c"), "vendors/refusing.dll")
		// Use upper case, so that the path differs textually from that of the library beside the .icd file.
		s.Write("vendors/refusing.icd", strings.ToUpper(wine.Path(refusing)))
		s.Env["OPENCL_VENDOR_PATH"], s.Env["CLMUX_LAZY"] = wine.Path(s.Path("vendors")), "*"

		result := listOn(t, s, system{}, "once")

		assert.Equal(t, "failed to start", result.Decision("refusing.icd").Reason)
		assert.Len(t, result.Lines("refused"), 1)
	})
}

func TestADriverMayCallBackWhileLoading(t *testing.T) {
	wine.Either(t, func(t *testing.T, s *wine.Scenario) {
		fakes := []harness.Fake{
			s.AddDriver(harness.Driver{Name: "a", Log: true, At: map[string]harness.Action{harness.AtLoad: harness.CallBack}}),
			s.AddDriver(harness.Driver{Name: "b", Log: true, At: map[string]harness.Action{harness.AtPlatforms: harness.CallBack}}),
			s.AddDriver(harness.Driver{Name: "c", Log: true, At: map[string]harness.Action{harness.AtPlatforms: harness.CallBackFromThread}}),
		}
		assert.Equal(t, []string{"a", "b", "c"}, s.Platforms())
		for _, fake := range fakes {
			assert.Contains(t, fake.Calls(), harness.CalledBack)
		}
	})
}

func TestProbeSkipsDriversThatCrashExitOrHang(t *testing.T) {
	wine.Either(t, func(t *testing.T, s *wine.Scenario) {
		s.Copy(s.Arch.Built(t, "clmux.exe"), wine.Programs+"/clmux.exe")
		for _, action := range []harness.Action{harness.Crash, harness.Exit, harness.Hang} {
			s.AddDriver(harness.Driver{Name: string(action), At: map[string]harness.Action{harness.AtPlatforms: action}})
		}
		s.AddDriver(harness.Driver{Name: "works ü"})
		s.Env["CLMUX_PROBE"], s.Env["CLMUX_PROBE_TIMEOUT"], s.Env["CLMUX_DEBUG"] = "1", "8s", "drivers"

		result := s.List()

		assert.Equal(t, []string{"works ü"}, platforms(result))
		assert.Regexp(t, "(?s)skipped: crashed.*skipped: exited.*skipped: timed out", result.Stderr)
	})
}
