//go:build linux

package real_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"clmux/tests/harness"
)

// Two releases of PoCL crash a process that loads both, so Debian's must stay out.
func TestCondasPyopenclRunsOnItsOwnPoCL(t *testing.T) {
	harness.Slow(t)
	prefix := harness.CondaEnvironment(t, "CLMUX_TEST_CONDA")
	s := with(t, harness.PoCL)
	s.AddDriver(harness.Driver{Name: "machine", Version: "3.0", Devices: []harness.Device{{Type: harness.CPU}}})
	s.Env["PYOPENCL_NO_CACHE"], s.Env["PYTHONDONTWRITEBYTECODE"], s.Env["POCL_CACHE_DIR"] = "1", "1", s.Mkdir("kernels")
	python, tool := prefix+"/bin/python", harness.Built(t, "clmux")
	s.Exec(python, "-m", "venv", "--system-site-packages", "--without-pip", "venv").OK()

	for _, program := range []string{python, s.Path("venv/bin/python")} {
		// The environment's own loader comes first in its RPATH, so only clmux run replaces it.
		result := s.RunTool(tool, "run", "--debug", "drivers,calls", "--", program, absolute(t, "testdata/conda.py")).OK()
		assert.Equal(t, []string{harness.PoCL.Platform, "machine"}, result.Lines("platform "))
		assert.Regexp(t, `(?m)^version OpenCL \S+ PoCL 7\.`, result.Stdout)
		assert.Contains(t, result.Stdout, squares)
		assert.Regexp(t, `clmux: \[\d+:\d+\] clEnqueueNDRangeKernel\(.* global_work_size=\{6\}.* = CL_SUCCESS`, result.Stderr)
		assert.Equal(t, []string{prefix + "/lib"}, result.Lines("PoCL is mapped from "))
		assert.Equal(t, "masked", result.Decision(s.Path(harness.SystemVendors, "pocl.icd")).Reason)
		assert.Len(t, result.Decisions(), 3, "ocl-icd-system leads to the real machine's folder, which is not the scenario's")
	}
	assert.Contains(t, s.Exec(tool, "list", "--program", python).Silent().Stdout, "driver pocl: "+prefix+"/etc/OpenCL/vendors/pocl.icd")
}
