//go:build linux

package windows

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"clmux/tests/harness"
	"clmux/tests/wine"
)

// Flags of SetDefaultDllDirectories.
const (
	systemOnly       = "0x800"
	programAndSystem = "0xA00"
	defaultDirs      = "0x1000" // the program's folder, the added ones and the system folder
)

// searchHost is a program that has given the folder "added" to AddDllDirectory,
// has "path" on PATH, and runs in "current".
type searchHost struct {
	defaults     string // for SetDefaultDllDirectories
	dllDirectory bool   // it gives the folder "set" to SetDllDirectory
}

func (h searchHost) list(t *testing.T, s *wine.Scenario) harness.Result {
	t.Helper()
	s.Dir, s.Env["WINEPATH"], s.Env["CLMUX_DEBUG"] = s.Mkdir("current"), ".;"+wine.Path(s.Mkdir("path")), "drivers"
	s.Env["TEST_ADDED_DIRECTORY"] = wine.Path(s.Mkdir("added"))
	s.Env["TEST_DEFAULT_DIRECTORIES"], s.Env["TEST_DLL_DIRECTORY"] = h.defaults, ""
	if h.dllDirectory {
		s.Env["TEST_DLL_DIRECTORY"] = wine.Path(s.Mkdir("set"))
	}
	return s.Run(s.CC.Program(t, harness.FakeSource("list.c"), "testdata/search.c")).OK()
}

// searchOrder copies a library into every folder, and then repeatedly removes the copy that was loaded until none
// loads. It returns the folders in that order, and the reason that the entry was finally skipped.
func searchOrder(t *testing.T, s *wine.Scenario, host searchHost, name string) (order, reason string) {
	t.Helper()
	content, err := os.ReadFile(plainLibrary(t, s.CC, "-DGIVES=f", "-DANNOUNCES"))
	require.NoError(t, err)
	copies := map[string]string{"system": filepath.Join(s.SystemFolder(), name)}
	for _, folder := range []string{wine.Programs, wine.Drivers, "added", "set", "path", "current"} {
		copies[folder] = filepath.Join(s.Mkdir(folder), name)
	}
	for _, path := range copies {
		require.NoError(t, os.WriteFile(path, content, 0o644))
		defer os.Remove(path)
	}
	folderOf := strings.NewReplacer(wine.Path(s.Root)+`\`, "", `\`+name, "")
	for {
		result := host.list(t, s)
		started := result.Lines("started ")
		if len(started) == 0 {
			return strings.TrimSpace(order), strings.Join(skipped(result), "\n")
		}
		folder := folderOf.Replace(started[0])
		if strings.HasPrefix(strings.ToLower(folder), `c:\windows\sys`) {
			folder = "system"
		}
		require.NoError(t, os.Remove(copies[folder]), started)
		order += " " + folder
	}
}

func turnedOff(s *wine.Scenario, folder, rule string) string {
	return "in " + wine.Path(s.Path(folder)) + ", but the program has turned off the search of " + rule
}

func TestABareDriverIsSearchedForWhereTheHostAllows(t *testing.T) {
	wine.Either(t, func(t *testing.T, s *wine.Scenario) {
		const name, absent = "clmux-sought.dll", "not beside the program, in the system's folders or on PATH"
		s.Register(name)
		for host, want := range map[searchHost][2]string{
			{}:                           {"app system path", absent},
			{dllDirectory: true}:         {"app set system path", absent},
			{defaults: defaultDirs}:      {"app added system", turnedOff(s, "path", "PATH")},
			{defaults: programAndSystem}: {"app system", turnedOff(s, "path", "PATH")},
			{defaults: systemOnly}:       {"system", turnedOff(s, wine.Programs, "the program's folder")},
		} {
			order, reason := searchOrder(t, s, host, name)
			assert.Equal(t, want[0], order, "%+v", host)
			assert.Equal(t, "missing library: "+name+" is "+want[1], reason, "%+v", host)
		}
	})
}

func TestADependencyIsSearchedForWhereTheHostAllows(t *testing.T) {
	wine.Either(t, func(t *testing.T, s *wine.Scenario) {
		const name, absent = "clmux-needed.dll", "not beside it, in the system's folders or on PATH"
		needy := plainLibrary(t, s.CC, needing(t, s, name, "f")...)
		byPath := wine.Path(s.Copy(needy, "drivers/needy.dll"))
		s.Register(byPath)
		for host, want := range map[searchHost][2]string{
			{}:                      {"drivers system path app", absent},
			{dllDirectory: true}:    {"drivers system set path app", absent},
			{defaults: defaultDirs}: {"drivers system app added", turnedOff(s, "path", "PATH")},
			{defaults: systemOnly}:  {"drivers system", turnedOff(s, wine.Programs, "the program's folder")},
		} {
			order, reason := searchOrder(t, s, host, name)
			assert.Equal(t, want[0], order, "%+v", host)
			assert.Equal(t, "missing dependency: "+byPath+" needs "+name+", which is "+want[1], reason, "%+v", host)
		}

		s.Clear()
		s.Register(filepath.Base(s.Copy(needy, "path/bare.dll")))
		order, _ := searchOrder(t, s, searchHost{}, name)
		assert.Equal(t, "app system path", order, "the folder of a driver with a bare name has no precedence")
	})
}

func TestADriverNamedByItsPathNeedsNtdllOnlyForADependencyElsewhere(t *testing.T) {
	wine.Either(t, func(t *testing.T, s *wine.Scenario) {
		const name = "clmux-needed.dll"
		// The driver needs a library beside it, and then one that is moved from folder to folder.
		s.Copy(plainLibrary(t, s.CC, "-DGIVES=g", "-DANNOUNCES"), "drivers/beside.dll")
		s.AddDriver(harness.Driver{Name: "gpu", Flags: slices.Concat(importing(t, s, "beside.dll", "g"), importing(t, s, name, "f"))})
		s.Env["WINEPATH"] = wine.Path(s.Mkdir("path"))
		for folder, needsNtdll := range map[string]bool{s.Path(wine.Drivers): false, s.SystemFolder(): false, s.Path("path"): true} {
			remove := install(t, plainLibrary(t, s.CC, "-DGIVES=f"), filepath.Join(folder, name))
			result := listOn(t, s, system{})
			remove()
			assert.Equal(t, []string{"gpu"}, platforms(result), folder)
			assert.Len(t, result.Lines("started "), 1, folder)
			assert.Equal(t, needsNtdll, result.Figure("ntdll calls") > 0, folder)
		}
	})
}

// The Khronos loader never tries the system folder's copy, because it searches the host's folder first.
func TestABrokenDependencyInTheSystemFolderFallsBackToTheHostsCopy(t *testing.T) {
	wine.Either(t, func(t *testing.T, s *wine.Scenario) {
		const name = "clmux-needed.dll"
		s.AddDriver(harness.Driver{Name: "gpu", Flags: importing(t, s, name, "f")})
		s.Copy(plainLibrary(t, s.CC, "-DGIVES=f"), "set/"+name)
		for fault, unusable := range map[string]string{
			"damaged":  s.Write("text.dll", strings.Repeat("Not a library.\n", 10)),
			"refusing": plainLibrary(t, s.CC, "-DGIVES=f", "-DREFUSES"),
		} {
			remove := install(t, unusable, filepath.Join(s.SystemFolder(), name))
			result := searchHost{dllDirectory: true}.list(t, s)
			remove()
			assert.Equal(t, []string{"gpu"}, platforms(result), fault)
		}
	})
}

// install copies a file to any folder. The copy is removed by remove, or else when the test ends.
func install(t *testing.T, source, target string) (remove func()) {
	content, err := os.ReadFile(source)
	require.NoError(t, err)
	require.NoError(t, os.WriteFile(target, content, 0o644))
	remove = sync.OnceFunc(func() { require.NoError(t, os.Remove(target)) })
	t.Cleanup(remove)
	return remove
}

func TestDependenciesInDifferentFoldersMayNeedEachOther(t *testing.T) {
	wine.Either(t, func(t *testing.T, s *wine.Scenario) {
		needsA := plainLibrary(t, s.CC, append(needing(t, s, "a.dll", "f"), "-DGIVES=g")...)
		s.Copy(plainLibrary(t, s.CC, append(needing(t, s, "b.dll", "g"), "-DGIVES=f")...), "first/a.dll")
		s.Copy(needsA, "second/b.dll")
		s.Register(wine.Path(s.Copy(needsA, "drivers/needy.dll")))
		s.Env["WINEPATH"], s.Env["CLMUX_DEBUG"] = wine.Path(s.Path("first"))+";"+wine.Path(s.Path("second")), "drivers"

		assert.Equal(t, "not a driver", s.List().Decision(wine.Vendors).Reason)
	})
}

func TestNamesAreCompletedAsLoadLibraryDoes(t *testing.T) {
	wine.Either(t, func(t *testing.T, s *wine.Scenario) {
		put := func(path string) string {
			return wine.Path(s.CC.Driver(t, s.Path(path), harness.Driver{Name: filepath.Base(path)}).Path)
		}
		s.Mkdir("drivers/like a folder")
		put("app/sub/nested.dll")
		put("app/spaced.dll")
		put("current/sub/relative.dll")
		s.Dir = s.Path("current")
		s.Env["OCL_ICD_FILENAMES"] = strings.Join([]string{
			strings.TrimSuffix(put("drivers/like a folder.dll"), ".dll"), put("drivers/plain") + ".", `sub\nested.dll`, `sub\relative.dll`,
		}, ";")
		s.Register("spaced ")

		assert.Equal(t, []string{"like a folder.dll", "plain", "nested.dll", "relative.dll", "spaced.dll"}, platforms(listOn(t, s, system{})))
	})
}

func TestTheHostsManifestMaySupplyADriver(t *testing.T) {
	wine.Either(t, func(t *testing.T, s *wine.Scenario) {
		const assembly = `<assembly xmlns="urn:schemas-microsoft-com:asm.v1" manifestVersion="1.0">%s</assembly>`
		const identity = `<assemblyIdentity type="win32" name="Vendor" version="1.0.0.0" processorArchitecture="*"/>`
		s.CC.Driver(t, s.Path(wine.Programs, "Vendor", "private.dll"), harness.Driver{Name: "private"})
		s.Write("app/Vendor/Vendor.manifest", fmt.Sprintf(assembly, identity+`<file name="private.dll"/>`))
		manifest := s.Write("list.manifest", fmt.Sprintf(assembly, "<dependency><dependentAssembly>"+identity+"</dependentAssembly></dependency>"))
		toolOutput(t, s.Arch.Tool("windres"), s.Write("list.rc", `1 24 "`+manifest+`"`), s.Path("manifest.o"))
		s.Register("private.dll")

		assert.Equal(t, []string{"private"}, platforms(s.Run(s.CC.Program(t, harness.FakeSource("list.c"), s.Path("manifest.o"))).OK()))
	})
}

// importing returns the flags that make any library import the functions from a DLL.
func importing(t *testing.T, s *wine.Scenario, dll string, functions ...string) []string {
	// A forced reference pulls in each import.
	var flags []string
	for _, function := range functions {
		flags = append(flags, "-Wl,-u,"+map[wine.Arch]string{wine.I386: "_"}[s.Arch]+function)
	}
	return append(flags, importLibrary(t, s, dll, strings.Join(functions, "\n")))
}

// importingMany builds a library that imports the functions from many.dll.
func importingMany(t *testing.T, s *wine.Scenario, functions []string) string {
	return plainLibrary(t, s.CC, importing(t, s, "many.dll", functions...)...)
}

func TestFilesAreReadFewTimesHoweverManyTheImports(t *testing.T) {
	wine.Either(t, func(t *testing.T, s *wine.Scenario) {
		var functions []string
		exports := "EXPORTS\n"
		for i := range 500 {
			functions = append(functions, fmt.Sprint("function", i))
			exports += functions[i] + "=f\n"
		}
		s.Copy(plainLibrary(t, s.CC, "-DGIVES=f", s.Write("many.def", exports)), "path/many.dll")
		s.Env["WINEPATH"] = wine.Path(s.Path("path"))
		s.Env["CLMUX_QUARANTINE"] = "0" // Only the reads of libraries are to be counted.

		s.Register(wine.Path(s.Copy(importingMany(t, s, functions), "drivers/sound.dll")))
		result := listOn(t, s, system{}, "once")
		assert.Equal(t, "not a driver", result.Decision(wine.Vendors).Reason)
		assert.Equal(t, 1, result.Figure("reads"), "its headers")

		s.Clear()
		s.Register(wine.Path(s.Copy(importingMany(t, s, slices.Concat(functions, []string{"zAbsent"})), "drivers/unbound.dll")))
		result = listOn(t, s, system{}, "once")
		assert.Contains(t, result.Decision(wine.Vendors).Detail, "needs zAbsent, which ")
		assert.Less(t, result.Figure("reads"), 50, "to explain a failure")
	})
}
