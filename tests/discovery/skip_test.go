package discovery_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"clmux/tests/harness"
)

const badFile = harness.SystemVendors + "/m-bad.icd"

// requireSkipped registers a good driver before and after badFile, and returns why badFile was skipped.
func requireSkipped(t *testing.T, s *harness.Scenario) harness.Decision {
	t.Helper()
	s.AddDriver(driver{Name: "a"})
	s.AddDriver(driver{Name: "z"})
	require.Equal(t, []string{"a", "z"}, s.List().Silent().Lines("platform "))
	return explain(s).Decision(badFile)
}

func TestABadFileIsSkippedWithItsReason(t *testing.T) {
	holding := func(content string) func(*harness.Scenario) error {
		return func(s *harness.Scenario) error { return os.WriteFile(s.Path(badFile), []byte(content), 0o644) }
	}
	linkTo := func(target string) func(*harness.Scenario) error {
		return func(s *harness.Scenario) error { return os.Symlink(target, s.Path(badFile)) }
	}
	for _, c := range []struct {
		name, reason string
		create       func(s *harness.Scenario) error
	}{
		{"no bytes", "empty", holding("")},
		{"blank", "empty", holding(" \r\n\n")},
		{"comments", "empty", holding("# liba.so\n")},
		{"empty quotes", "empty", holding("\"\"\n")},
		{"one byte too many", "too large", holding("libm.so" + strings.Repeat("\n", 64<<10-6))},
		{"binary", "malformed", holding("\x7fELF\x02\x01\x01\x00\x00\x00\x00\x00\x03\x00>\x00\x01")},
		{"unknown name", "missing library", holding("libabsent.so\n")},
		{"folder", "not a regular file", func(s *harness.Scenario) error { return os.Mkdir(s.Path(badFile), 0o755) }},
		{"pipe", "not a regular file", func(s *harness.Scenario) error { s.Exec("mkfifo", s.Path(badFile)).OK(); return nil }},
		{"endless device", "not a regular file", linkTo("/dev/zero")},
		{"dangling link", "unreadable", linkTo("absent")},
		{"link to itself", "unreadable", linkTo(filepath.Base(badFile))},
	} {
		t.Run(c.name, func(t *testing.T) {
			s := harness.New(t)
			s.Mkdir(harness.SystemVendors)
			require.NoError(t, c.create(s))
			assert.Equal(t, c.reason, requireSkipped(t, s).Reason)
		})
	}
}

func TestABrokenLibraryIsSkippedWithItsReason(t *testing.T) {
	for _, fault := range harness.Faults {
		t.Run(fault.Name, func(t *testing.T) {
			s := harness.New(t)
			s.Write(badFile, s.Broken(fault))
			decision := requireSkipped(t, s)
			assert.Equal(t, fault.Reason, decision.Reason)
			assert.Contains(t, decision.Detail, fault.Mention)
		})
	}
}

func TestAnUnusableLibraryIsSkippedWithItsReason(t *testing.T) {
	link := func(t *testing.T, s *harness.Scenario, target string) string {
		require.NoError(t, os.Symlink(target, s.Path("link.so")))
		return s.Path("link.so")
	}
	fake := func(d driver) func(*testing.T, *harness.Scenario) string {
		d.Name = "bad"
		return func(_ *testing.T, s *harness.Scenario) string { return s.Driver(d).Path }
	}
	for _, c := range []struct {
		name, reason string
		library      func(t *testing.T, s *harness.Scenario) string
	}{
		{"this loader by name", "a loader", func(*testing.T, *harness.Scenario) string { return "libOpenCL.so.1" }},
		{"this loader by a link", "a loader", func(t *testing.T, s *harness.Scenario) string { return link(t, s, harness.LibraryPath(t)) }},
		{"a copy of this loader", "a loader", func(t *testing.T, s *harness.Scenario) string { return s.Copy(harness.LibraryPath(t), "copy.so") }},
		{"the same path", "duplicate", func(_ *testing.T, s *harness.Scenario) string { return s.Path("lib/liba.so") }},
		{"the same library by name", "duplicate", func(*testing.T, *harness.Scenario) string { return "liba.so" }},
		{"the same library by a link", "duplicate", func(t *testing.T, s *harness.Scenario) string { return link(t, s, "lib/liba.so") }},
		{"a layer", "not a driver", func(_ *testing.T, s *harness.Scenario) string { return s.Layer(harness.Layer{Name: "layer"}).Path }},
		{"a pipe", "not a regular file", func(_ *testing.T, s *harness.Scenario) string {
			s.Exec("mkfifo", "pipe.so").OK()
			return s.Path("pipe.so")
		}},
		{"no handshake", "not a driver", fake(driver{Exports: harness.ExportLookupOnly, Withhold: "clIcdGetPlatformIDsKHR"})},
		{"no platforms", "no platforms", fake(driver{NoPlatforms: true})},
	} {
		t.Run(c.name, func(t *testing.T) {
			s := harness.New(t)
			s.Write(badFile, c.library(t, s))
			assert.Equal(t, c.reason, requireSkipped(t, s).Reason)
		})
	}
}

func TestAnIncompletePlatformIsSkipped(t *testing.T) {
	for name, d := range map[string]driver{
		"first tag only":        {ICD: harness.ICD2FirstTagOnly},
		"second tag only":       {ICD: harness.ICD2SecondTagOnly},
		"no function look-up":   {ICD: harness.ICD2, Withhold: "clIcdGetFunctionAddressForPlatformKHR"},
		"no dispatch data":      {ICD: harness.ICD2, Withhold: "clIcdSetPlatformDispatchDataKHR"},
		"no sign of cl_khr_icd": {Suffix: harness.None, Extensions: "cl_khr_icd_like cl_khr_fp64"},
		"no clGetPlatformInfo":  {Exports: harness.ExportLookupOnly, Slots: map[string]harness.Slot{"clGetPlatformInfo": harness.Null}},
	} {
		t.Run(name, func(t *testing.T) {
			s := harness.New(t)
			d.Name, d.File = "bad", "m-bad"
			s.AddDriver(d)
			decision := requireSkipped(t, s)
			assert.Equal(t, "no platforms", decision.Reason)
			assert.NotEmpty(t, decision.Detail)
		})
	}
}

func TestAnIncompletePlatformDoesNotHideTheDriversOthers(t *testing.T) {
	s := harness.New(t)
	s.AddDriver(driver{Name: "bad", ICD: harness.ICD2FirstTagOnly, Siblings: []driver{{Name: "good", ICD: harness.ICD2}}})
	assert.Equal(t, []string{"good"}, s.Platforms())
}

func TestAPlatformNeedsASuffixOrTheICDExtension(t *testing.T) {
	s := harness.New(t)
	s.AddDriver(driver{Name: "extension", Suffix: harness.None, Extensions: "cl_khr_fp64 cl_khr_icd"})
	s.AddDriver(driver{Name: "neither", Suffix: harness.None, Extensions: harness.None})
	s.AddDriver(driver{Name: "suffix", Extensions: harness.None})
	s.Env["OCL_ICD_ASSUME_ICD_EXTENSION"] = ""
	assert.Equal(t, []string{"extension", "suffix"}, s.Platforms())
	s.Env["OCL_ICD_ASSUME_ICD_EXTENSION"] = "1"
	assert.Equal(t, []string{"extension", "neither", "suffix"}, s.Platforms())
}

func TestADriverMayCallTheLoaderWhileLoading(t *testing.T) {
	for _, stage := range []string{harness.AtLoad, "clGetExtensionFunctionAddress", harness.AtPlatforms, "clGetPlatformInfo", harness.AtDevices} {
		for _, action := range []harness.Action{harness.CallBack, harness.CallBackFromThread} {
			t.Run(stage+" "+string(action), func(t *testing.T) {
				s := harness.New(t)
				s.AddDriver(driver{Name: "a"})
				caller := s.AddDriver(driver{Name: "m", Exports: harness.ExportLookupOnly, At: map[string]harness.Action{stage: action}, Log: true})
				s.AddDriver(driver{Name: "z"})
				assert.Equal(t, []string{"a", "m", "z"}, s.List().Silent().Lines("platform "))
				assert.Contains(t, caller.Calls(), harness.CalledBack)
			})
		}
	}
}

// A driver that is built on other drivers lists the platforms when it is first asked for devices.
func TestADriverThatIsAskedForDevicesSeesEveryPlatform(t *testing.T) {
	for variable, value := range map[string]string{"OCL_ICD_PLATFORM_SORT": "", "CLMUX_DEVICES": "type:gpu"} {
		t.Run(variable, func(t *testing.T) {
			s := harness.New(t)
			s.Env[variable] = value
			caller := s.AddDriver(driver{Name: "a", At: map[string]harness.Action{harness.AtDevices: harness.CallBack}, Log: true})
			s.AddDriver(driver{Name: "b"})
			assert.Equal(t, []string{"a", "b"}, s.Platforms())
			assert.Contains(t, caller.Log(), harness.Call{Name: harness.CalledBack, Args: []uint64{0, 2}})
		})
	}
}

func TestAPluginOpenedDuringASlowFirstCallWaitsForIt(t *testing.T) {
	s, cc := harness.New(t), harness.Native()
	s.Register("a", cc.Shared(t, "testdata/slow.c"))
	s.AddDriver(driver{Name: "b"})
	plugin := cc.Shared(t, append([]string{"testdata/slow.c", "-DCALLER"}, cc.Link...)...)
	s.Run(harness.Program(t, "testdata/late_plugin.c", "-rdynamic"), plugin).Silent()
}
