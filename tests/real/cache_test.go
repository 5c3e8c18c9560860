//go:build linux

package real_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"clmux/tests/harness"
)

// onCachedDrivers runs a test on each driver, and then checks that the cache has served some build.
func onCachedDrivers(t *testing.T, test func(setup), drivers ...harness.RealDriver) {
	harness.Slow(t)
	t.Parallel()
	for _, driver := range drivers {
		t.Run(driver.Name, func(t *testing.T) {
			s := with(t, driver)
			s.Env["CLMUX_DEBUG"], s.Env["CLMUX_LOG"] = "drivers", s.Path("log")
			if driver.Name == harness.IntelCPU.Name { // It needs a newer C++ library than Debian's programs load.
				s.Env["LD_PRELOAD"] = filepath.Join(harness.CondaEnvironment(t, "CLMUX_TEST_CONDA_INTEL"), "lib/libstdc++.so.6")
			}
			test(s)
			log, err := os.ReadFile(s.Path("log"))
			require.NoError(t, err)
			assert.Contains(t, string(log), "built from its stored binary")
		})
	}
}

// sameWithCache requires that a program ends and prints alike with the cache off, cold and warm, and returns the warm run.
func (s setup) sameWithCache(program string, args ...string) (result harness.Result) {
	var outcomes []outcome
	for _, isOn := range []string{"0", "1", "1"} {
		s.Env["CLMUX_CACHE"] = isOn
		result = s.RunTool(program, args...)
		require.False(s.t, result.TimedOut, result)
		outcomes = append(outcomes, outcomeOf(result))
	}
	assert.Equal(s.t, outcomes[0], outcomes[1], "cold: %v", args)
	assert.Equal(s.t, outcomes[0], outcomes[2], "warm: %v", args)
	return result
}

func TestCLBlastWithTheCache(t *testing.T) {
	onCachedDrivers(t, func(s setup) {
		harness.NeedFile(s.t, "/usr/include/clblast_c.h")
		assert.Equal(s.t, s.eachPlatform("172704 on "), s.sameWithCache(harness.Program(s.t, "testdata/clblast.c", "-lclblast")).OK().Lines("result "))
	}, harness.Rusticl, harness.Clover, harness.IntelCPU)
}

func TestFFmpegWithTheCache(t *testing.T) {
	onCachedDrivers(t, func(s setup) {
		arguments := ffmpegArguments(transposeOnDevice, "-init_hw_device", "opencl=cl:0.0", "-filter_hw_device", "cl")
		assert.Len(s.t, s.sameWithCache("ffmpeg", arguments...).OK().Lines("0,"), 2)
	}, harness.Rusticl, harness.IntelCPU)
}

func TestPiglitsProgramsWithTheCache(t *testing.T) {
	onCachedDrivers(t, func(s setup) {
		piglit := s.systemLibrary("piglit")
		s.Env["LD_PRELOAD"] = strings.TrimSpace(s.Env["LD_PRELOAD"] + " " + harness.Native().Shared(s.t, "testdata/quick_exit.c"))
		for _, glob := range []string{"build/*.cl", "execute/kernel_exec.cl", "execute/local-memory.cl", "execute/program-scope-arrays.cl"} {
			sources, err := filepath.Glob(filepath.Join(piglit, "tests/cl/program", glob))
			require.NoError(s.t, err)
			require.NotEmpty(s.t, sources, glob)
			for _, source := range sources {
				s.sameWithCache(filepath.Join(piglit, "bin/cl-program-tester"), source)
			}
		}
	}, harness.Rusticl, harness.Clover, harness.IntelCPU)
}
