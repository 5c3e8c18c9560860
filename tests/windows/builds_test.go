//go:build linux

package windows

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"clmux/tests/harness"
	"clmux/tests/wine"
)

func TestABuildIsRetriedAndCachedWithAddedOptions(t *testing.T) {
	wine.Either(t, func(t *testing.T, s *wine.Scenario) {
		threads := []string{"-static", "-pthread"}
		compiler := harness.Driver{Name: "compiler", Behaviour: "../builds/testdata/compiler.c", Flags: threads}
		s.Register(wine.Path(s.CC.Driver(t, s.Path("compiler.dll"), compiler).Path))
		program := s.CC.Program(t, append(threads, "../builds/testdata/steps.c", "testdata/mock.c")...)
		s.Env["SOURCE"], s.Env["COMPILER_REFUSES"] = "source", "-cl-mad-enable"
		s.Env["CLMUX_CACHE"], s.Env["CLMUX_BUILD_OPTIONS"], s.Env["TEST_LOCALAPPDATA"] = "1", "-w", wine.Path(s.Mkdir("local"))
		s.Set(`Mock\0`, "Integrity", wine.DWORD(high))
		assert.Equal(t, []string{"compiles "}, s.Run(program, "build").Silent().Lines("compiler: "), "elevated")
		assert.NoDirExists(t, s.Path("local/clmux"))
		s.Set(`Mock\0`, "Integrity", wine.DWORD(medium))
		for _, did := range []string{"compiles -w", "loads -w"} {
			result := s.Run(program, "callback", "build=-cl-mad-enable", "kernel=b", "show-kernels").Silent()
			assert.Contains(t, result.Lines("compiler: "), did)
			assert.Equal(t, []string{"-cl-mad-enable -w"}, result.Lines("options: "), "in the one callback")
			assert.Equal(t, []string{"a warning on 0"}, result.Lines("log: "))
			assert.Contains(t, result.Lines("argument: "), "b1")
		}
		assert.DirExists(t, s.Path("local/clmux/programs"))
	})
}
