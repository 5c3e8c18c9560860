//go:build linux

package builds

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"clmux/tests/harness"
)

func TestOptionsAreAddedToEveryBuildAndCompile(t *testing.T) {
	s := onCompiler(t)
	s.Env["CLMUX_BUILD_OPTIONS"] = "-cl-std=CL1.2 -DA=2"
	assert.Equal(t,
		[]string{"compiles -cl-std=CL1.2 -DA=2", "compiles -DB -cl-std=CL1.2 -DA=2", "compiles -w"},
		s.run("build", "compile=-D A=1 -cl-std=CL2.0 -DB", "link=-w").builds)
}

func TestAddedOptionsArePartOfTheCachesKey(t *testing.T) {
	s := cached(onCompiler(t))
	for _, c := range [][2]string{{"-DA", "compiles -DA"}, {"-DB", "compiles -DB"}, {"-DA", "loads -DA"}} {
		assert.Equal(t, c[1:], s.with("CLMUX_BUILD_OPTIONS", c[0], "build").builds)
	}
}

func TestAnOldKernelBuildsOnPoCLWithTheOldVersion(t *testing.T) {
	s := onReal(t, harness.PoCL)
	s.Env["SOURCE"] = "typedef short atomic_int; kernel void a(global int *out, int factor) { atomic_int seven = 7; *out = factor * seven; }"
	assert.Equal(t, []string{"-11"}, s.run("build").Lines("result: "))
	assert.Equal(t, []string{"42"}, s.with("CLMUX_BUILD_OPTIONS", "-cl-std=CL1.2", "build", "kernel=a", "run").Lines("value: "))
}
