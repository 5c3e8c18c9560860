//go:build linux && amd64

package stress_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"clmux/tests/harness"
)

// The hosts and drivers are instrumented, as an application's developer would have them. The library is not.
func TestSanitizersReportNothing(t *testing.T) {
	t.Parallel()
	harness.Needs(t, "the sanitizers of gcc and clang")
	for _, compiler := range []string{"gcc", "clang"} {
		for _, sanitizer := range []struct{ name, report string }{{"address", "LeakSanitizer"}, {"thread", "data race"}} {
			t.Run(compiler+" "+sanitizer.name, func(t *testing.T) {
				c := harness.Native()
				c.CC = []string{compiler, "-g", "-fsanitize=" + sanitizer.name}
				s := addEchoes(t, harness.New(t), c)
				s.Env["ASAN_OPTIONS"] = "detect_leaks=1:detect_stack_use_after_return=1"
				s.Env["TSAN_OPTIONS"] = "atexit_sleep_ms=0"
				if compiler == "clang" && sanitizer.name == "thread" {
					s.Env["NO_SIGNALS"] = "1" // LLVM 14's runtime deadlocks on its own locks when signals meet forks
				}
				run := func(source string, args ...string) harness.Result {
					// Older sanitizers fail by themselves where addresses have 32 random bits.
					return s.Exec(append([]string{harness.NeedTool(t, "setarch"), "-R", c.Program(t, source)}, args...)...)
				}

				assert.Contains(t, run("testdata/faulty.c").Stderr, sanitizer.report, "the host's own faults still show")
				run("testdata/crowd.c", "16").Silent()
				run("testdata/churn.c", "320").Silent()
				run("testdata/storm.c", "16", "160000", "16").Silent()

				// Drivers and layers that the loader skips or hides must not leak either.
				s.AddDriver(harness.Driver{Name: "hidden"})
				s.AddDriver(harness.Driver{Name: "no-icd", Suffix: harness.None, Extensions: harness.None})
				s.AddDriver(harness.Driver{Name: "empty", NoPlatforms: true})
				s.Register("absent", "libabsent.so")
				s.AddLayer(harness.Layer{Name: "refusing", Quiet: true, InitStatus: -30})
				s.AddLayer(harness.Layer{Name: "old", Quiet: true})
				s.AddLayer(harness.Layer{Name: "new", Quiet: true, Generation: harness.InitWithProperties, Deinit: true})
				s.Env["CLMUX_DEBUG"], s.Env["CLMUX_LOG"], s.Env["CLMUX_DEVICES"] = "all", s.Path("log"), "name:echo"
				run("testdata/storm.c", "16", "3200", "0").Silent()
			})
		}
	}
}
