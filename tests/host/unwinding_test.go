//go:build linux

package host

import (
	"slices"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"

	"clmux/tests/harness"
)

// eachWayOut runs a test on the program that jumps, and on the one that throws.
func eachWayOut(t *testing.T, test func(t *testing.T, program string)) {
	t.Parallel()
	t.Run("longjmp", func(t *testing.T) {
		t.Parallel()
		test(t, harness.Program(t, "-O2", "testdata/escapes.c"))
	})
	t.Run("exception", func(t *testing.T) {
		t.Parallel()
		if harness.OnMusl() {
			t.Skip("Debian has no C++ library for musl")
		}
		harness.Needs(t, "a C++ compiler")
		test(t, harness.Program(t, "-O2", "-xc++", "testdata/escapes.c", "-xnone", "-l:libstdc++.a", "-shared-libgcc"))
	})
}

func dlopenStopsExceptions(h host, program string) bool {
	driver := h.Driver(harness.Driver{Name: "other", Hook: true})
	return h.run(program, "out_of_dlopen", harness.AtLoad, driver.Path).Signal == syscall.SIGABRT
}

func TestControlLeavesADriverAndLaterCallsWork(t *testing.T) {
	eachWayOut(t, func(t *testing.T, program string) {
		for _, stage := range slices.Concat(harness.FirstCallStages, harness.LaterStages) {
			for _, name := range []string{"then_from_the_same_depth", "then_from_higher_up", "then_from_further_down", "then_from_another_thread"} {
				inEachMode(t, stage+" "+name, func(t *testing.T, h host) {
					switch {
					case stage == harness.AtLoad && (name == "then_from_another_thread" || harness.OnMusl()):
						t.Skip("under any loader, the dynamic linker stays locked by the thread that left a constructor")
					case harness.OnMusl() && name == "then_from_further_down" && slices.Contains(harness.FirstCallStages, stage):
						t.Skip("musl tells no library of a jump; the README has this limit")
					case stage == harness.AtLoad && dlopenStopsExceptions(h, program):
						t.Skip("with any loader or none, this C library's dlopen lets no exception out of a constructor")
					}
					h.run(program, name, stage).Silent()
				})
			}
		}
	})
}

func TestADriversThreadMayCallWhileTheFirstCallIsTriedAgain(t *testing.T) {
	eachWayOut(t, func(t *testing.T, program string) {
		s, driver := harness.NewSerial(t), harness.OldDriver()
		driver.At, driver.Log = map[string]harness.Action{"clGetPlatformInfo": harness.CallBackFromThread}, true
		fake := s.AddDriver(driver)
		s.Run(program, "then_from_the_same_depth", harness.AtPlatforms).Silent()
		assert.Contains(t, fake.Calls(), harness.CalledBack)
	})
}

func TestADriverThatAlwaysLeavesHidesNoOther(t *testing.T) {
	eachWayOut(t, func(t *testing.T, program string) {
		s, second := harness.NewSerial(t), harness.OldDriver()
		second.Name, second.Hook = "second", false
		s.AddDriver(harness.OldDriver())
		s.AddDriver(second)
		s.Env["CLMUX_DEBUG"] = "drivers"
		assert.Regexp(t, `old\.icd: skipped: .* ended the first call twice`, s.Run(program, "every_time", harness.AtPlatforms).OK().Stderr)
	})
}
