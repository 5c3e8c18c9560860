//go:build linux

package real_test

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"

	"clmux/tests/harness"
)

// Oclgrind's table is bound to the program's exports, if it has any.
func TestAKernelRunsOnEachDriverWithTheStaticLibrary(t *testing.T) {
	s := with(t, harness.RealDrivers...)
	program := harness.Static(t, "bfd").Program(t, "-rdynamic", "testdata/kernel.c")
	assert.ElementsMatch(t, s.eachPlatform(""), s.Run(program).Silent().Lines("ran on "))
}

// conda's PoCL has cl_khr_icd 2.0, and its objects keep the dispatch data that they were made with.
func TestObjectsPassBetweenTwoLoaders(t *testing.T) {
	t.Parallel()
	for _, driver := range []harness.RealDriver{harness.PoCL, harness.CondaPoCL} {
		for _, name := range []string{"clmux", "Debian's", "conda's"} {
			t.Run(driver.Name+" and "+name, func(t *testing.T) {
				if driver.Name == harness.CondaPoCL.Name || name == "conda's" {
					harness.Slow(t)
				}
				s := with(t, driver)
				s.Env["OCL_ICD_VENDORS"] = s.Path(harness.SystemVendors)
				other := harness.LibraryPath(t)
				switch name {
				case "Debian's":
					other = s.debianLoader()
				case "conda's":
					other = harness.CondaEnvironment(t, "CLMUX_TEST_CONDA") + "/lib/libOpenCL.so.1"
				}
				program := harness.Static(t, "bfd").Program(t, "testdata/two_loaders.c")
				for _, first := range []string{"built-in", "other"} {
					assert.Equal(t, slices.Repeat([]string{"42"}, 3), s.Run(program, other, first).Silent().Lines("read "), first)
				}
			})
		}
	}
}
