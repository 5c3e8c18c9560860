//go:build linux

package windows

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"clmux/tests/harness"
	"clmux/tests/wine"
)

func TestADriverIsDistinguishedFromALoaderWhateverTheyAreCalled(t *testing.T) {
	wine.Each(t, func(t *testing.T, s *wine.Scenario) {
		exports := s.Write("clvk.def", "LIBRARY OpenCL.dll\n")
		clvk := harness.Driver{Name: "clvk", Exports: harness.ExportAPIOnly, Flags: []string{exports}}
		s.Register(wine.Path(s.CC.Driver(t, s.Path("clvk/OpenCL.dll"), clvk).Path))
		s.Register(wine.Path(s.Copy(s.CC.Shared(t, "testdata/old_loader.c"), "toolkit/OpenCL64.dll")))
		s.Env["CLMUX_DEBUG"] = "drivers"
		result := s.List()
		assert.Equal(t, []string{"clvk"}, platforms(result))
		require.Len(t, skipped(result), 1)
		assert.Regexp(t, "^a loader: .*OpenCL64.dll", skipped(result)[0])
	})
}

// Some AMD drivers are registered like this. The copy in the driver store lists no platform, and the one in the
// system folder works.
func TestACopyWithNoPlatformIsClosedForOneOfTheSameName(t *testing.T) {
	wine.Each(t, func(t *testing.T, s *wine.Scenario) {
		store := s.CC.Driver(t, s.Path("store/AMDOCL.dll"), harness.Driver{Name: "store", NoPlatforms: true})
		working := s.CC.Driver(t, filepath.Join(s.SystemFolder(), "amdocl.dll"), harness.Driver{Name: "amd"})
		defer os.Remove(working.Path)
		defer os.Remove(working.Path + ".conf")
		s.Register("amdocl.dll")
		result := listOn(t, s, system{devices: []device{{inKernel: true, driver: wine.String(wine.Path(store.Path))}}})
		assert.Equal(t, []string{"amd"}, platforms(result))
		assert.Contains(t, result.Stderr, "closed "+wine.Path(store.Path))
	})
}

func TestARelativeNameIsSearchedForButNotInTheCurrentFolder(t *testing.T) {
	wine.Each(t, func(t *testing.T, s *wine.Scenario) {
		for name, c := range map[string]struct{ written, file string }{
			"bare":     {"bare.dll", "vendors/bare.dll"},
			"beside":   {`..\lib\beside.dll`, "lib/beside.dll"},
			"current":  {`sub\current.dll`, "current/sub/current.dll"},
			"searched": {`sub\searched.dll`, wine.Programs + "/sub/searched.dll"},
		} {
			s.CC.Driver(t, s.Path(c.file), harness.Driver{Name: name})
			s.Write("vendors/"+name+".icd", c.written)
		}
		s.Dir, s.Env["OPENCL_VENDOR_PATH"] = s.Path("current"), wine.Path(s.Path("vendors"))
		assert.Equal(t, []string{"bare", "beside", "searched"}, platforms(listOn(t, s, system{})))
	})
}

func TestEveryCallArrivesAtADriverWithoutICD(t *testing.T) {
	wine.Each(t, func(t *testing.T, s *wine.Scenario) {
		addBothConventions(t, s, func(kind string) harness.Driver { return harness.Driver{Name: kind, Standalone: true} })
		for _, kind := range []string{"cdecl", "stdcall"} {
			s.Env["CLMUX_SELECT"] = kind
			sweep := s.Sweep("warm")
			assert.Contains(t, sweep, kind)
			assert.Empty(t, sweep.Except(harness.Intact), kind)
		}
	})
}
