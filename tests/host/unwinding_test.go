//go:build linux

package host

import (
	"debug/elf"
	"slices"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"clmux/tests/harness"
)

// eachWayOut runs a test on the program that uses longjmp, and on the one that throws an exception.
// releasesLock says whether the library notices that kind of escape from the first call, and releases the init lock.
func eachWayOut(t *testing.T, test func(t *testing.T, program string, releasesLock bool)) {
	t.Parallel()
	t.Run("longjmp", func(t *testing.T) {
		t.Parallel()
		test(t, harness.Program(t, "-O2", "testdata/escapes.c"), !harness.OnMusl())
	})
	t.Run("exception", func(t *testing.T) {
		t.Parallel()
		if harness.OnMusl() {
			t.Skip("Debian has no C++ library for musl")
		}
		harness.Needs(t, "a C++ compiler")
		test(t, harness.Program(t, "-O2", "-xc++", "testdata/escapes.c", "-xnone", "-l:libstdc++.a", "-shared-libgcc"), !onArm32(t))
	})
}

func onArm32(t *testing.T) bool {
	library, err := elf.Open(harness.LibraryPath(t))
	require.NoError(t, err)
	require.NoError(t, library.Close())
	return library.Machine == elf.EM_ARM
}

const keepsTheInitLock = "on this target the thread keeps the init lock after this kind of escape from the first call"

func dlopenStopsExceptions(h host, program string) bool {
	driver := h.Driver(harness.Driver{Name: "other", Hook: true})
	return h.run(program, "out_of_dlopen", harness.AtLoad, driver.Path).Signal == syscall.SIGABRT
}

func TestControlLeavesADriverAndLaterCallsWork(t *testing.T) {
	eachWayOut(t, func(t *testing.T, program string, releasesLock bool) {
		for _, stage := range slices.Concat(harness.FirstCallStages, harness.LaterStages) {
			for _, name := range []string{"then_from_the_same_depth", "then_from_higher_up", "then_from_further_down", "then_from_another_thread"} {
				inEachMode(t, stage+" "+name, func(t *testing.T, h host) {
					switch {
					case !releasesLock && slices.Contains(harness.FirstCallStages, stage):
						t.Skip(keepsTheInitLock)
					case stage == harness.AtLoad && name == "then_from_another_thread":
						t.Skip("under any loader, the dynamic linker stays locked by the thread that left a constructor")
					case stage == harness.AtLoad && dlopenStopsExceptions(h, program):
						t.Skip("with any loader or none, this C library's dlopen lets no exception out of a constructor")
					}
					h.run(program, name, stage).Silent()
				})
			}
		}
	})
}

func TestAThreadThatKeepsTheInitLockGetsNoPlatformAndDoesNotHang(t *testing.T) {
	eachWayOut(t, func(t *testing.T, program string, releasesLock bool) {
		if releasesLock {
			t.Skip("on this target the init lock is released")
		}
		s := harness.NewSerial(t)
		s.AddDriver(harness.OldDriver())
		s.Run(program, "then_without_platforms", harness.AtPlatforms).Silent()
	})
}

func TestTheFirstCallIsTriedAgainOnceAThreadThatLeftItHasExited(t *testing.T) {
	eachWayOut(t, func(t *testing.T, program string, releasesLock bool) {
		if !releasesLock && !harness.OnMusl() {
			t.Skip(keepsTheInitLock)
		}
		s := harness.NewSerial(t)
		s.AddDriver(harness.OldDriver())
		s.Run(program, "then_after_the_thread_exits", harness.AtPlatforms).Silent()
	})
}

func TestADriversThreadMayCallWhileTheFirstCallIsTriedAgain(t *testing.T) {
	eachWayOut(t, func(t *testing.T, program string, releasesLock bool) {
		if !releasesLock {
			t.Skip(keepsTheInitLock)
		}
		s, driver := harness.NewSerial(t), harness.OldDriver()
		driver.At, driver.Log = map[string]harness.Action{"clGetPlatformInfo": harness.CallBackFromThread}, true
		fake := s.AddDriver(driver)
		s.Run(program, "then_from_the_same_depth", harness.AtPlatforms).Silent()
		assert.Contains(t, fake.Calls(), harness.CalledBack)
	})
}

func TestADriverThatAlwaysLeavesHidesNoOther(t *testing.T) {
	eachWayOut(t, func(t *testing.T, program string, releasesLock bool) {
		if !releasesLock {
			t.Skip(keepsTheInitLock)
		}
		s, second := harness.NewSerial(t), harness.OldDriver()
		second.Name, second.Hook = "second", false
		s.AddDriver(harness.OldDriver())
		s.AddDriver(second)
		s.Env["CLMUX_DEBUG"] = "drivers"
		assert.Regexp(t, `old\.icd: skipped: .* ended the first call twice`, s.Run(program, "every_time", harness.AtPlatforms).OK().Stderr)
	})
}
