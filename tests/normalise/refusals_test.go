//go:build linux

package normalise

import (
	"regexp"
	"testing"

	"github.com/stretchr/testify/assert"

	"clmux/internal/cl"
	"clmux/tests/harness"
)

func explanations(result harness.Result) []string {
	return regexp.MustCompile(`\bcl\w+ needs .*`).FindAllString(result.Stderr, -1)
}

func TestTheErrorsLogExplainsRefusals(t *testing.T) {
	s, program := harness.New(t), harness.Program(t, "testdata/refused.c")
	driver := ofVersion("old", "1.1")
	driver.Info = info{cl.PlatformName: harness.Text("Old\x1b")}
	s.AddDriver(driver)
	assert.Equal(t, []string{"-16", "-30"}, s.Run(program).Silent().Lines("status "))

	s.Env["CLMUX_DEBUG"] = "errors"
	want := []string{
		`clSVMAlloc needs OpenCL 2.0 or cl_arm_shared_virtual_memory; Old\x1b has OpenCL 1.1`,
		`clLinkProgram needs OpenCL 1.2; Old\x1b has OpenCL 1.1`,
	}
	assert.Equal(t, want, explanations(s.Run(program).OK()))

	s.Env["CLMUX_TRANSLATE"] = "0"
	result := s.Run(program).OK()
	assert.Equal(t, []string{"-59", "-59"}, result.Lines("status "))
	assert.Equal(t, append(want, `clCreateSamplerWithProperties needs OpenCL 2.0; Old\x1b has OpenCL 1.1; translation is off`), explanations(result))
}

func TestTheErrorsLogExplainsRequestsThatWouldAbortPoCL(t *testing.T) {
	s := harness.New(t)
	s.AddReal(harness.PoCL)
	s.Env["CLMUX_DEBUG"] = "errors"
	const has, levels = "; Portable Computing Language has OpenCL 3.0", " needs cl_khr_mipmap_image for mip levels, or cl_khr_gl_msaa_sharing for samples"
	assert.Equal(t, []string{
		"clCreateCommandQueueWithProperties needs OpenCL 2.x or __opencl_c_device_enqueue for a device-side queue" + has,
		"clCreateImage" + levels + has, "clCreateImageWithProperties" + levels + has,
	}, explanations(s.Run(harness.Program(t, "testdata/real.c"), "requests").OK()))
}
