//go:build linux

package builds

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"clmux/internal/cl"
	"clmux/tests/harness"
)

func cached(s scenario) scenario {
	s.Env["CLMUX_CACHE"] = "1"
	return s
}

func (s scenario) entries() []string {
	var entries []string
	_ = filepath.WalkDir(s.Path("home/.cache/clmux"), func(path string, entry os.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() && len(entry.Name()) >= 64 {
			entries = append(entries, path)
		}
		return nil
	})
	return entries
}

// kinds returns what the fake compiler did, without the options.
func (o outcome) kinds() string {
	var kinds []string
	for _, build := range o.builds {
		kinds = append(kinds, strings.Fields(build)[0])
	}
	return strings.Join(kinds, " ")
}

// assertCannotTell checks that a program sees the same with the cache off, cold and warm, and returns the warm run.
func (s scenario) assertCannotTell(steps ...string) outcome {
	s.t.Helper()
	off, cold, warm := s.with("CLMUX_CACHE", "0", steps...), s.run(steps...), s.run(steps...)
	assert.Equal(s.t, off.seen, cold.seen, "cold")
	assert.Equal(s.t, off.seen, warm.seen, "warm")
	return warm
}

func TestAProgramCannotTellThatItIsCached(t *testing.T) {
	t.Parallel()
	for steps, want := range map[string]string{
		"show kernel=a build=-DA show kernel=x all-kernels show show-kernels":         "loads",
		"build kernel=b share clone release show-kernels show retain release-kernels": "loads",
		"retain build retain release release show":                                    "loads",
		"callback build=-w show":                                                        "loads",
		"callback=release build":                                                        "loads",
		"build create build show":                                                       "loads loads",
		"build=-DA build=-DB show kernel=a show-kernels":                                "loads compiles compiles",
		"build=-DA device=1 build=-DB show":                                             "loads compiles compiles",
		"build=-DA kernel=a build=-DB show kernel=b show-kernels":                       "loads compiles",
		"setenv=COMPILER_REBUILDS=1 build=-DA kernel=a build=-DB kernel=b show-kernels": "loads compiles compiles",
		"build kernel=a release-kernels compile=-DB show":                               "loads compiles compiles",
		"build link show":                                                               "loads compiles compiles",
		"compile link show kernel=a show-kernels":                                       "compiles compiles",
		"device=1 build show":                                                           "compiles",
		"setenv=SOURCE=mistake create build show":                                       "compiles",
		"setenv=COMPILER_CALLS=later callback build":                                    "compiles",
	} {
		t.Run(steps, func(t *testing.T) {
			s := cached(onCompiler(t, harness.Device{}, harness.Device{}))
			assert.Equal(t, want, s.assertCannotTell(strings.Fields(steps)...).kinds())
		})
	}
}

func TestKernelsThatWereNeverAskedAboutAreDescribedFromTheSource(t *testing.T) {
	s, steps := cached(onCompiler(t)), []string{"build=-DA", "all-kernels", "show-kernels", "show"}
	s.run("build=-DA")
	want := s.with("CLMUX_CACHE", "0", steps...).seen
	for _, builds := range [][]string{{"loads -DA", "compiles -DA"}, {"loads -DA"}} {
		got := s.run(steps...)
		assert.Equal(t, want, got.seen)
		assert.Equal(t, builds, got.builds)
	}
}

func TestARetriedBuildIsCachedOnlyForThoseWhoRetry(t *testing.T) {
	s := cached(refusing30(t))
	assert.Equal(t, "loads loads", s.assertCannotTell(build30, "show").kinds())
	assert.Equal(t, []string{"-43"}, s.with("CLMUX_TRANSLATE", "0", build30).Lines("result: "))
}

func TestTheCacheIsOffByDefault(t *testing.T) {
	s := onCompiler(t)
	s.run("build")
	assert.Equal(t, "compiles", s.run("build").kinds())
	assert.NoDirExists(t, s.Path("home/.cache"))
}

func TestAnyChangeThatMaySwayTheCompilerIsAMiss(t *testing.T) {
	t.Parallel()
	replaceDevice := func(device harness.Device) func(scenario) []string {
		return func(s scenario) []string {
			// Only the fake's settings are replaced, and not its library.
			other := harness.Native().Driver(s.t, s.Path("other/libcompiler.so"), compilerOf(device))
			require.NoError(s.t, os.Rename(other.Path+".conf", s.Path("lib/libcompiler.so.conf")))
			return []string{"build=-DA"}
		}
	}
	setting := func(variable, value string) func(scenario) []string {
		return func(s scenario) []string {
			s.Env[variable] = value
			return []string{"build=-DA"}
		}
	}
	for name, c := range map[string]struct {
		change func(scenario) []string
		want   string
	}{
		"nothing":               {replaceDevice(harness.Device{}), "loads"},
		"an unrelated variable": {setting("PWD", "/"), "loads"},
		"a loader's variable":   {setting("OCL_ICD_PLATFORM_SORT", "none"), "loads"},
		"source":                {setting("SOURCE", "some| sourcf"), "compiles"},
		"its first part":        {setting("SOURCE", "somf| source"), "compiles"},
		"options":               {func(scenario) []string { return []string{"build=-DB"} }, "compiles"},
		"device":                {replaceDevice(harness.Device{Name: "other"}), "compiles"},
		"extensions":            {replaceDevice(harness.Device{Extensions: "cl_khr_fp64"}), "compiles"},
		"driver's version":      {replaceDevice(harness.Device{Info: map[uint32][]byte{cl.DriverVersion: harness.Text("1.1")}}), "compiles"},
		"Intel's variable":      {setting("CL_CONFIG_USE_VECTORIZER", "False"), "compiles"},
		"AMD's variable":        {setting("AMD_OCL_BUILD_OPTIONS_APPEND", "-O0"), "compiles"},
		"Mesa's variable":       {setting("RUSTICL_FEATURES", "fp64"), "compiles"},
		"one that it sets":      {func(scenario) []string { return []string{"setenv=CLOVER_EXTRA_BUILD_OPTIONS=-w", "build=-DA"} }, "compiles"},
		"any with debug keys": {func(s scenario) []string {
			s.Env["NEOReadDebugKeys"] = "1"
			s.run("build=-DA")
			return setting("InjectApiBuildOptions", "-w")(s)
		}, "compiles"},
		"driver's file": {func(s scenario) []string {
			require.NoError(s.t, os.Chtimes(s.Path("lib/libcompiler.so"), time.Time{}, time.Unix(1, 0)))
			return []string{"build=-DA"}
		}, "compiles"},
	} {
		t.Run(name, func(t *testing.T) {
			s := cached(onCompiler(t))
			s.run("build=-DA")
			assert.Equal(t, c.want, s.run(c.change(s)...).kinds())
		})
	}
}

func TestWhatReadsFromOutsideIsNotCached(t *testing.T) {
	t.Parallel()
	for _, c := range [][2]string{{"#inc|lude <a.h>", "-I."}, {"char *built = __DA|TE__;", ""}, {"source", "-include a.h"}, {"source", "-DT=__TIME__"}} {
		t.Run(c[0]+c[1], func(t *testing.T) {
			s := cached(onCompiler(t))
			s.Env["SOURCE"], s.Env["CLMUX_DEBUG"] = c[0], "drivers"
			assert.Contains(t, s.run("build="+c[1]).Stderr, "program cache: a program is not cached, since ")
			assert.Empty(t, s.entries())
		})
	}
}

func TestAnIncludeThatAVendorsVariableAddsIsNotCached(t *testing.T) {
	const reason = "since a vendor's variable adds an option"
	s := cached(onCompiler(t))
	s.Env["CLMUX_DEBUG"] = "drivers"
	assert.Contains(t, s.with("AMD_OCL_BUILD_OPTIONS_APPEND", "-include a.h", "build").Stderr, reason)
	assert.Contains(t, s.run("setenv=IGC_ExtraOCLOptions=-include a.h", "build").Stderr, reason)
	assert.Empty(t, s.entries())
}

func TestLookingUpAFunctionThatTakesAProgramSuspendsTheCache(t *testing.T) {
	const function = "clGetDeviceFunctionPointerINTEL"
	s, driver := cached(onCompiler(t)), compilerOf()
	driver.Functions = map[string]string{function: "", "clOtherINTEL": ""}
	s.AddDriver(driver)
	s.run("build")
	assert.Equal(t, "loads", s.run("look-up=clOtherINTEL", "build").kinds())
	assert.Equal(t, "compiles", s.run("look-up="+function, "build").kinds())
	assert.Equal(t, "compiles", s.assertCannotTell("build=-DA", "look-up="+function).kinds())
}

func TestAProgramWithVariablesIsNotCachedOnIntelsDrivers(t *testing.T) {
	s, driver := cached(onCompiler(t)), compilerOf()
	driver.Name, driver.File = "Intel(R) OpenCL Graphics", "compiler"
	s.AddDriver(driver)
	assert.Equal(t, "loads", s.assertCannotTell(build30).kinds())
	s.Env["SOURCE"] = "a variable"
	assert.Equal(t, "compiles", s.assertCannotTell(build30).kinds())
	assert.Equal(t, "loads", s.assertCannotTell("build").kinds())
}

func TestABinaryThatIsDamagedOrRefusedIsDropped(t *testing.T) {
	s, steps := cached(onCompiler(t)), []string{"callback", "build", "show"}
	want := s.run(steps...).seen
	require.Len(t, s.entries(), 1)
	check := func(got outcome, kinds string) {
		t.Helper()
		assert.Equal(t, want, got.seen)
		assert.Equal(t, kinds, got.kinds())
		assert.Equal(t, "loads", s.run(steps...).kinds())
	}
	check(s.with("COMPILER_REFUSES_BINARIES", "create", steps...), "compiles")
	check(s.with("COMPILER_REFUSES_BINARIES", "build", steps...), "loads compiles")
	content, err := os.ReadFile(s.entries()[0])
	require.NoError(t, err)
	flipped := slices.Clone(content)
	flipped[strings.LastIndex(string(content), "source")] ^= 1
	for _, damaged := range [][]byte{flipped, content[:len(content)-8], nil} {
		require.NoError(t, os.WriteFile(s.entries()[0], damaged, 0o600))
		check(s.run(steps...), "compiles")
	}
}

func TestACacheThatCannotBeWrittenCostsOnlyTime(t *testing.T) {
	s := cached(onCompiler(t))
	s.Write("home/.cache", "not a folder")
	warm := s.assertCannotTell("build", "all-kernels", "show-kernels")
	assert.Equal(t, "compiles", warm.kinds())
	assert.Empty(t, warm.Stderr)
}

func TestCachedProgramsOnManyThreadsLeakNothing(t *testing.T) {
	s := cached(onCompiler(t))
	s.Env["COMPILER_IS_QUIET"] = "1"
	assert.Less(t, s.run("threads=-DA", "growth=-DA").Figure("growth"), 100)
}

// The manual's figure comes from what this logs. It includes the fake driver's own use.
func TestARetriedAndCachedBuildNeedsLittleStack(t *testing.T) {
	s := cached(refusing30(t))
	s.Env["COMPILER_IS_QUIET"], s.Env["COMPILER_IS_VAGUE"], s.Env["LD_BIND_NOW"] = "1", "1", "1"
	assert.Less(t, s.run("stack=-cl-std=CL3.0").Figure("stack"), 16<<10)
}

func TestRealDriversShowTheSameFromTheCache(t *testing.T) {
	t.Parallel()
	for _, driver := range []harness.RealDriver{harness.Rusticl, harness.Clover, harness.IntelCPU} {
		t.Run(driver.Name, func(t *testing.T) {
			if driver.Name == harness.IntelCPU.Name {
				harness.Slow(t)
			}
			s := cached(onReal(t, driver))
			s.Env["CLMUX_DEBUG"] = "drivers"
			warm := s.assertCannotTell("callback", "build=-DVALUE=7 -cl-kernel-arg-info", "show", "all-kernels", "release", "show-kernels", "run")
			assert.Equal(t, []string{"42"}, warm.Lines("value: "))
			assert.Contains(t, warm.Stderr, "built from its stored binary")
			assert.NotContains(t, warm.Stderr, "after all")
		})
	}
}

func TestDriversWhereTheCacheDoesNotPayAreLeftOut(t *testing.T) {
	t.Parallel()
	for _, name := range []string{harness.PoCL.Platform, harness.Oclgrind.Platform, "NVIDIA CUDA"} {
		t.Run(name, func(t *testing.T) {
			s, driver := cached(onCompiler(t)), compilerOf()
			driver.Name, driver.File = name, "compiler"
			s.AddDriver(driver)
			assert.Contains(t, s.with("CLMUX_DEBUG", "drivers", "build").Stderr, "program cache: not used for ")
			assert.Empty(t, s.entries())
		})
	}
}
