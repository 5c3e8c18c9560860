//go:build linux

package windows

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"clmux/tests/harness"
	"clmux/tests/wine"
)

func TestNoDriverIsNoPlatformAndNoNoise(t *testing.T) {
	wine.Each(t, func(t *testing.T, s *wine.Scenario) {
		assert.Equal(t, []string{"-1001"}, s.List().Silent().Lines("status "))
	})
}

func TestVendorsKeyValues(t *testing.T) {
	wine.Each(t, func(t *testing.T, s *wine.Scenario) {
		s.Set(wine.Vendors, "", wine.DWORD(0))
		s.Set(wine.Vendors, "a.dll", wine.DWORD(1))
		s.Set(wine.Vendors, "b.dll", wine.String("a string longer than a DWORD"))
		s.Set(wine.Vendors, "c.dll", wine.Value{Type: wine.TypeQWORD, Data: make([]byte, 8)})
		s.Set(wine.Vendors, "d.dll", wine.Value{Type: wine.TypeDWORD, Data: make([]byte, 2)})
		s.Set(wine.Vendors, "e.dll", wine.Value{Type: wine.TypeDWORD, Data: make([]byte, 8)})
		s.AddDriver(harness.Driver{Name: "good"})
		s.Env["CLMUX_DEBUG"] = "drivers"

		result := s.List()

		assert.Equal(t, []string{"good"}, platforms(result))
		assert.Equal(t, []string{
			"empty: the default value names no library: a value's name is the library",
			"disabled: a.dll has the value 1; 0 enables it",
			"malformed: b.dll is REG_SZ, not REG_DWORD",
			"malformed: c.dll is REG_QWORD, not REG_DWORD",
			"malformed: d.dll has 2 bytes, not the 4 of a REG_DWORD",
			"malformed: e.dll has 8 bytes, not the 4 of a REG_DWORD",
		}, skipped(result))
		assert.Equal(t, s.Arch.Key(wine.Vendors), result.Decisions()[0].Origin)
	})
}

func TestEachArchitectureReadsItsOwnView(t *testing.T) {
	t.Parallel()
	var scenarios []*wine.Scenario
	for _, arch := range wine.Arches {
		s := wine.New(t, arch)
		s.AddDriver(harness.Driver{Name: string(arch)})
		s.Env["CLMUX_DEBUG"] = "drivers"
		s.List()
		scenarios = append(scenarios, s)
	}
	for _, s := range scenarios {
		result := s.List()
		assert.Equal(t, []string{string(s.Arch)}, platforms(result))
		assert.Empty(t, skipped(result))
	}
}

func TestALibraryIsListedOnceHoweverItIsSpelt(t *testing.T) {
	wine.Each(t, func(t *testing.T, s *wine.Scenario) {
		fake := s.Driver(harness.Driver{Name: "one", Log: true})
		path := wine.Path(fake.Path)
		require.NoError(t, os.Link(fake.Path, s.Path(wine.Programs, "linked.dll")))
		spellings := []string{"Z:" + fake.Path, `\\?\` + path, wine.Path(s.Root + "/app/../drivers/ONE"), "linked.dll"}
		for _, spelling := range spellings {
			s.Register(spelling)
		}
		s.Env["OCL_ICD_FILENAMES"] = path

		result := listOn(t, s, system{devices: []device{{inKernel: true, driver: wine.String(strings.ToUpper(path))}}})
		assert.Equal(t, []string{"one"}, platforms(result))
		assert.Equal(t, len(spellings)+1, strings.Count(result.Stderr, "skipped: duplicate"), result.Stderr)

		s.Env["CLMUX_DISABLE"] = "one"
		assert.Empty(t, platforms(listOn(t, s, system{})), "no other spelling lets it in")
	})
}

func TestLongAndNonASCIIPaths(t *testing.T) {
	wine.Each(t, func(t *testing.T, s *wine.Scenario) {
		folder := "Grüße 驱动 🚀" + strings.Repeat("/"+strings.Repeat("long", 15), 6)
		put := func(name string) string {
			return wine.Path(s.CC.Driver(t, s.Path(folder, name+" é.dll"), harness.Driver{Name: name}).Path)
		}
		s.Register(put("key"))
		s.Env["OCL_ICD_FILENAMES"] = put("variable")
		s.Env["OPENCL_VENDOR_PATH"] = wine.Path(s.Path(folder))
		s.Write(folder+"/驱动.ICD", put("file")+"\r\n")
		s.Env["CLMUX_LOG"] = wine.Path(s.Path(folder, "日志.txt"))

		result := listOn(t, s, system{devices: []device{
			{inKernel: true, driver: wine.String(put("kernel"))}, {inTree: true, driver: wine.String(put("tree"))},
		}})

		assert.Equal(t, []string{"variable", "kernel", "tree", "key", "file"}, platforms(result))
		log, err := os.ReadFile(s.Path(folder, "日志.txt"))
		require.NoError(t, err)
		assert.Contains(t, string(log), "loaded "+wine.Path(s.Path(folder, "key é.dll")))
	})
}

func TestBareNamesAreNeverSearchedForInTheCurrentFolder(t *testing.T) {
	wine.Each(t, func(t *testing.T, s *wine.Scenario) {
		s.Dir = s.Mkdir("current")
		planted := s.CC.Driver(t, s.Path("current", "planted.dll"), harness.Driver{Name: "planted", Log: true})
		s.CC.Driver(t, s.Path(wine.Programs, "beside.dll"), harness.Driver{Name: "beside"})
		s.Arch.Other().Toolchain(t).Driver(t, s.Path("first", "onpath.dll"), harness.Driver{Name: "other"})
		s.CC.Driver(t, s.Path("second", "onpath.dll"), harness.Driver{Name: "on PATH"})
		inSystem := s.CC.Driver(t, filepath.Join(s.SystemFolder(), "clmux-test.dll"), harness.Driver{Name: "system"})
		t.Cleanup(func() { assert.NoError(t, os.Remove(inSystem.Path)) })
		s.Env["WINEPATH"] = ".;" + wine.Path(s.Path("first")) + ";" + wine.Path(s.Path("second"))
		for _, name := range []string{"beside.dll", "clmux-test", "onpath.dll", "planted.dll", `.\planted.dll`, "Z:planted.dll"} {
			s.Register(name)
		}
		s.Env["CLMUX_DEBUG"] = "drivers"

		result := s.List()

		assert.Equal(t, []string{"beside", "system", "on PATH"}, platforms(result))
		assert.Contains(t, skipped(result), "missing library: planted.dll is not beside the program, in the system's folders or on PATH")
		assert.Empty(t, planted.Calls())
	})
}

// setPathVariables names a driver or layer in each place that an ordinary user controls.
func setPathVariables(s *wine.Scenario) {
	s.Env["OCL_ICD_FILENAMES"] = driver(s, "first") + ";" + driver(s, "second")
	s.Env["OPENCL_LAYERS"] = wine.Path(s.Layer(harness.Layer{Name: "variable"}).Path)
	s.Env["TEST_APPDATA"] = wine.Path(s.Path("data"))
	s.Write("data/OpenCL/vendors/user.icd", driver(s, "user"))
	s.Write("data/OpenCL/clmux.conf", "[*.exe]\r\ndisable = unwanted\r\n")
	s.AddDriver(harness.Driver{Name: "key"})
	s.AddDriver(harness.Driver{Name: "unwanted"})
}

func TestAnOrdinaryProcessUsesTheUsersVariablesAndFiles(t *testing.T) {
	wine.Each(t, func(t *testing.T, s *wine.Scenario) {
		setPathVariables(s)
		result := listOn(t, s, system{integrity: medium})
		assert.Equal(t, []string{"first", "second", "key", "user"}, platforms(result))
		assert.Contains(t, result.Stdout, "layer variable clGetPlatformIDs")

		s.Env["OCL_ICD_VENDORS"] = "user.icd;" + driver(s, "named")
		assert.Equal(t, []string{"first", "second", "user", "named"}, platforms(listOn(t, s, system{})), "it replaces the search")
	})
}

func TestAnElevatedProcessTakesNoPathFromTheUser(t *testing.T) {
	wine.Each(t, func(t *testing.T, s *wine.Scenario) {
		setPathVariables(s)
		others := []string{"OCL_ICD_VENDORS", "OPENCL_VENDOR_PATH", "OPENCL_LAYER_PATH", "CLMUX_SYSROOT", "CLMUX_LOG"}
		for _, variable := range others {
			s.Env[variable] = wine.Path(s.Path("elsewhere"))
		}
		s.Env["CLMUX_SELECT"] = "unwanted,key"

		result := listOn(t, s, system{integrity: high})

		assert.Equal(t, []string{"unwanted", "key"}, platforms(result), "the other variables still work")
		assert.NotContains(t, result.Stdout, "layer ")
		assert.NoFileExists(t, s.Path("elsewhere"))
		for _, variable := range append(others, "OCL_ICD_FILENAMES", "OPENCL_LAYERS") {
			assert.Regexp(t, variable+": (skipped: )?ignored: a privileged process", result.Stderr)
		}
	})
}

func TestAnythingAboveMediumIntegrityIsPrivileged(t *testing.T) {
	wine.Each(t, func(t *testing.T, s *wine.Scenario) {
		s.Env["OCL_ICD_FILENAMES"] = driver(s, "variable")
		s.AddDriver(harness.Driver{Name: "key"})
		assert.Equal(t, []string{"variable", "key"}, platforms(listOn(t, s, system{integrity: low})))
		assert.Equal(t, []string{"key"}, platforms(listOn(t, s, system{integrity: uiAccess})))
	})
}

func TestLayersStackByPriority(t *testing.T) {
	wine.Each(t, func(t *testing.T, s *wine.Scenario) {
		s.AddDriver(harness.Driver{Name: "fake"})
		layer := func(name string) harness.Layer {
			return harness.Layer{Name: name, Generation: harness.BothInits, Deinit: true, Only: []string{"clGetPlatformIDs"}}
		}
		s.AddLayer(layer("a"), 0x80000000)
		s.AddLayer(layer("b"), 0)
		s.AddLayer(layer("c"), 7)
		s.Set(wine.Layers, "bad.dll", wine.String("1"))
		s.Env["OPENCL_LAYERS"] = wine.Path(s.Layer(layer("variable")).Path)

		result := listOn(t, s, system{})

		assert.Equal(t, []string{
			"b clInitLayerWithProperties", "c clInitLayerWithProperties", "a clInitLayerWithProperties", "variable clInitLayerWithProperties",
			"variable clGetPlatformIDs", "a clGetPlatformIDs", "c clGetPlatformIDs", "b clGetPlatformIDs",
			"variable clDeinitLayer", "a clDeinitLayer", "c clDeinitLayer", "b clDeinitLayer",
		}, result.Lines("layer "))
		assert.Equal(t, []string{"malformed: bad.dll is REG_SZ, not REG_DWORD"}, skipped(result))
	})
}
