//go:build linux

package static_test

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"

	"clmux/tests/harness"
)

// seen is what user.c prints for the drivers of withDrivers, if translations and the filter apply to each.
const seen = " first 1 managed 1 older 1"

// withDrivers adds a plain driver, and one of cl_khr_icd 2.0 whose two platforms differ but share a table that has only the tags.
func withDrivers(s *harness.Scenario, flags ...string) (managed harness.Fake) {
	devices := []harness.Device{{Type: harness.CPU}, {}}
	s.Env["CLMUX_DEVICES"] = "type:gpu"
	s.AddDriver(harness.Driver{Name: "first", Devices: devices})
	return s.AddDriver(harness.Driver{Name: "managed", ICD: harness.ICD2Bare, Devices: devices, Flags: flags, Siblings: []harness.Driver{{
		Name: "older", Version: "1.1", ICD: harness.ICD2Bare, SameTable: true, Devices: devices,
		Slots: map[string]harness.Slot{"clRetainDevice": harness.Null},
	}}})
}

func assertEachUseWorks(t *testing.T, s *harness.Scenario, program string, steps ...string) {
	t.Helper()
	uses := len(slices.DeleteFunc(slices.Clone(steps), func(step string) bool { return step == "close" }))
	assert.Equal(t, slices.Repeat([]string{seen}, uses), s.Run(program, steps...).Silent().Lines("used:"))
}

func TestTwoPluginsEachHaveALoader(t *testing.T) {
	withEachLinker(t, func(t *testing.T, s *harness.Scenario, cc harness.Toolchain) {
		withDrivers(s)
		host := cc.Compile(t, "-DWITHOUT_LOADER", "testdata/loaders.c")
		// With this flag each keeps to its own loader, even if the other is opened globally.
		plugin := cc.Plugin(t, "-Wl,-Bsymbolic", "testdata/user.c")
		a, b := s.Copy(plugin, "a.so"), s.Copy(plugin, "b.so")
		assertEachUseWorks(t, s, host, a, b, a, b)
		s.Env["CLMUX_TRACE"] = s.Mkdir("traces")
		s.Env["OPEN_GLOBALLY"] = "1"
		assertEachUseWorks(t, s, host, a, b, a, b)
		assert.Len(t, s.TraceReport("traces").Processes, 2, "each loader writes a trace")
	})
}

func TestADriverMayRefuseASecondLoadersDispatchData(t *testing.T) {
	s, cc := bare(t), harness.Static(t, "bfd")
	withDrivers(s, "-DFAKE_KEEPS_DISPATCH_DATA")
	plugin := cc.Plugin(t, "testdata/user.c")
	a, b := s.Copy(plugin, "a.so"), s.Copy(plugin, "b.so")
	assertEachUseWorks(t, s, cc.Compile(t, "-DWITHOUT_LOADER", "testdata/loaders.c"), a, b, a)
}

// The driver keeps the dispatch data of the loader that came last, and the other loader may call through it.
func TestAPluginThatHasCalledStaysLoaded(t *testing.T) {
	s, cc := bare(t), harness.Static(t, "bfd")
	withDrivers(s)
	plugin := cc.Plugin(t, "testdata/user.c")
	s.Env["CLMUX_TRACE"] = s.Mkdir("traces")
	assertEachUseWorks(t, s, cc.Compile(t, "-DWITHOUT_LOADER", "testdata/loaders.c"), plugin, "close", plugin)
	assert.Len(t, s.TraceReport("traces").Processes, 1, "a second copy would write another trace")
}

func TestAProgramAlsoLoadsTheSharedLibrary(t *testing.T) {
	withEachLinker(t, func(t *testing.T, s *harness.Scenario, cc harness.Toolchain) {
		withDrivers(s)
		s.Env["LD_LIBRARY_PATH"] += ":" + harness.BuildDir()
		library := cc.Shared(t, "testdata/user.c", harness.LibraryPath(t))
		for _, exports := range [][]string{nil, {"-rdynamic"}} {
			program := cc.Program(t, append(exports, "testdata/loaders.c", "testdata/user.c")...)
			assertEachUseWorks(t, s, program, "program", library, "program", library)
			assertEachUseWorks(t, s, program, library, "program", library, "close", "program")
		}
	})
}

func TestAnotherLoadersDispatchDataIsNeverRead(t *testing.T) {
	s := bare(t)
	driver := withDrivers(s)
	result := s.Run(harness.Static(t, "bfd").Program(t, "testdata/replaced.c", "testdata/user.c"), driver.Path).Silent()
	assert.Equal(t, []string{seen, seen}, result.Lines("used:"))
}
