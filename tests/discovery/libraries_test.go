package discovery_test

import (
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"clmux/tests/harness"
)

func named(d driver, soname string) driver {
	d.Flags = []string{"-Wl,-soname," + soname}
	return d
}

func TestALibraryWithNoPlatformDoesNotHideOneOfTheSameName(t *testing.T) {
	for name, c := range map[string]struct {
		file  string
		first driver
	}{
		"no platform":              {"libamd.so", driver{NoPlatforms: true}},
		"no handshake":             {"libamd.so", driver{Exports: harness.ExportLookupOnly, Withhold: harness.AtPlatforms}},
		"without cl_khr_icd":       {"libamd.so", driver{Standalone: true}},
		"alike in its SONAME only": {"libamd.so.2.1", driver{NoPlatforms: true}},
	} {
		t.Run(name, func(t *testing.T) {
			s := harness.New(t)
			c.first.Name = "empty"
			s.Register("a", harness.Native().Driver(t, s.Path("store", c.file), named(c.first, "libamd.so")).Path)
			s.Driver(named(driver{Name: "amd"}, "libamd.so"))
			s.Register("b", "libamd.so")
			assert.Equal(t, []string{"amd"}, s.Platforms())
			if log := explain(s).Stderr; harness.OnMusl() {
				assert.NotContains(t, log, ": closed ", "musl finds no library by its SONAME, so none is in the way")
			} else {
				assert.Contains(t, log, "b.icd: closed "+s.Path("store", c.file))
			}
		})
	}
}

// Two releases of a driver each bring their own build of one dependency.
func TestALibraryWithNoPlatformDoesNotLeaveItsDependenciesToOneOfTheSameName(t *testing.T) {
	if harness.OnMusl() {
		t.Skip("musl never unloads a library")
	}
	s, cc := harness.New(t), harness.Native()
	for release, d := range map[string]driver{"1": {Name: "old", NoPlatforms: true}, "2": harness.WithUndefinedSymbol("new", true)} {
		function := map[string]string{"1": "older_symbol", "2": "absent_symbol"}[release]
		runtime := cc.Shared(t, harness.FakeSource("broken.c"), "-Dunrelated_function="+function, "-Wl,-soname,libruntime.so")
		s.Copy(runtime, release+"/libruntime.so")
		d.Flags = append(d.Flags, "-Wl,--no-as-needed", runtime, "-Wl,-rpath,$ORIGIN")
		s.Register(release, cc.Driver(t, s.Path(release, "libamd.so"), d).Path)
	}
	assert.Equal(t, []string{"new"}, s.Platforms())
}

func TestALibraryWithNoPlatformStaysLoadedUnlessItsNameCollides(t *testing.T) {
	s := harness.New(t)
	empty := s.AddDriver(driver{Name: "a", NoPlatforms: true, Log: true})
	require.NoError(t, os.Symlink(s.Path(harness.Libraries), s.Path("link")))
	s.Register("b", empty.Path)
	s.Register("c", s.Path("link/liba.so"))
	s.AddDriver(driver{Name: "z"})
	result := explain(s)
	assert.NotContains(t, result.Stderr, ": closed ")
	assert.Equal(t, "duplicate", result.Decision("c.icd").Reason)
	assert.Equal(t, 1, strings.Count(strings.Join(empty.Calls(), " "), harness.AtLoad))
}

// Closing the library would unmap the code of any thread that it has started.
func TestALibraryWithNoPlatformStaysLoadedIfOneOfTheSameNameWorks(t *testing.T) {
	s := harness.New(t)
	for folder, d := range map[string]driver{"a": {Name: "empty", NoPlatforms: true}, "b": {Name: "amd"}} {
		s.Register(folder, harness.Native().Driver(t, s.Path(folder, "libamd.so"), named(d, "libamd.so")).Path)
	}
	result := explain(s)
	assert.Equal(t, []string{"amd"}, result.Lines("platform "))
	assert.NotContains(t, result.Stderr, ": closed ")
}

func TestADriverWithoutICDIsReopenedIfOneOfTheSameNameFails(t *testing.T) {
	s := harness.New(t)
	for folder, d := range map[string]driver{"a": {Name: "board", Standalone: true}, "b": {Name: "empty", NoPlatforms: true}} {
		s.Register(folder, harness.Native().Driver(t, s.Path(folder, "libgpu.so"), d).Path)
	}
	result := explain(s)
	assert.Equal(t, []string{"board"}, result.Lines("platform "))
	assert.Contains(t, result.Stderr, ": closed ")
}

func TestTwoLibrariesOfOneNameAreEachFoundBesideTheirOwnFile(t *testing.T) {
	s := harness.New(t)
	for _, name := range []string{"a", "b"} {
		harness.Native().Driver(t, s.Path(name, "libcpu.so"), named(driver{Name: name}, "libcpu.so"))
		s.Write(name+"/"+name+".icd", "libcpu.so")
	}
	s.Env["OCL_ICD_VENDORS"] = s.Path("a") + ":" + s.Path("b")
	assert.Equal(t, []string{"a", "b"}, s.Platforms())
}

func TestALibraryIsSearchedForBesideItsFile(t *testing.T) {
	for name, c := range map[string]struct{ written, file string }{
		"by bare name":              {"libcpu.so", "libcpu.so"},
		"by relative path":          {"../wheel/sub/libcpu.so", "sub/libcpu.so"},
		"after its folder is moved": {"/absent/build/libcpu.so", "libcpu.so"},
		"named as the loader is":    {"libOpenCL.so.1", "libOpenCL.so.1"},
	} {
		t.Run(name, func(t *testing.T) {
			s := harness.New(t)
			harness.Native().Driver(t, s.Path("wheel", c.file), driver{Name: "wheel"})
			file := s.Write("wheel/cpu.icd", c.written)
			s.Mkdir(harness.SystemVendors)
			require.NoError(t, os.Symlink("../../../wheel/cpu.icd", s.Path(harness.SystemVendors, "cpu.icd")))
			assert.Equal(t, []string{"wheel"}, s.Platforms(), "through a link")
			s.Env["OCL_ICD_VENDORS"] = file
			assert.Equal(t, []string{"wheel"}, s.Platforms())
			assert.Contains(t, explain(s).Decision("cpu.icd").Loaded, s.Path("wheel")+"/")
		})
	}
}

func TestTheUsualSearchComesBeforeTheFilesFolder(t *testing.T) {
	s := harness.New(t)
	s.Driver(driver{Name: "usual", File: "cpu"})
	harness.Native().Driver(t, s.Path(harness.SystemVendors, "libcpu.so"), driver{Name: "beside"})
	s.Register("cpu", "libcpu.so")
	assert.Equal(t, []string{"usual"}, s.Platforms())
}

func TestALayerIsSearchedForBesideItsFile(t *testing.T) {
	s := harness.New(t)
	s.AddDriver(driver{Name: "a"})
	harness.Native().Layer(t, s.Path(harness.SystemLayers, "libtrace.so"), harness.Layer{Name: "trace"})
	s.Write(harness.SystemLayers+"/trace.lay", "libtrace.so")
	assert.Contains(t, s.List().Lines("layer trace "), "clGetPlatformIDs")
}

func TestOnlyTheDriversThatTheSettingNamesAreBoundLazily(t *testing.T) {
	s := harness.New(t)
	s.AddDriver(harness.WithUndefinedSymbol("harmless", false))
	s.AddDriver(harness.WithUndefinedSymbol("fatal", true))
	s.AddDriver(driver{Name: "sound"})
	assert.Equal(t, []string{"sound"}, s.Platforms())
	s.Write("etc/OpenCL/clmux.conf", "lazy = harm*, sound\n")
	assert.Equal(t, []string{"harmless", "sound"}, s.Platforms())
	result := explain(s)
	assert.Equal(t, "undefined symbol", result.Decision("fatal.icd").Reason)
	assert.Contains(t, result.Stderr, "harmless.icd: bound lazily: a call of absent_symbol")
	assert.NotContains(t, result.Stderr, "sound.icd: bound lazily")
}

func TestWhenTheLibraryBesideTheFileFailsTooTheOneToRepairIsReported(t *testing.T) {
	s := harness.New(t)
	for _, fault := range faultsOfDlopen() {
		s.Write(harness.SystemVendors+"/lib"+registerByName(t, s, fault)+".so", "Not a library.\n")
	}
	result := explain(s)
	assert.Equal(t, "not a library", result.Decision("/absent.icd").Reason)
	assert.Equal(t, "missing dependency", result.Decision("/absent-dependency.icd").Reason)
}

func TestADriverWithoutICDBesideItsFileReplacesABrokenOne(t *testing.T) {
	s := harness.New(t)
	s.Register("board", s.Write("lib/libboard.so", "Not a library.\n"))
	harness.Native().Driver(t, s.Path(harness.SystemVendors, "libboard.so"), driver{Name: "board", Standalone: true})
	assert.Equal(t, []string{"board"}, s.Platforms())
}
