//go:build linux

package normalise

import (
	"cmp"
	"maps"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"clmux/cmd/clgen/api"
	"clmux/internal/cl"
	"clmux/tests/harness"
)

// toUnswept is the outcome of a translation that first calls a function which the loader answers itself. The sweep
// has no names for those.
const toUnswept = "diverted to another function"

// translated is the outcome of each call that does not simply fail, when no other slot is missing. The sweep's driver
// offers no function by look-up.
var translated = map[string]string{
	"clCreateCommandQueue":                     "diverted to clCreateCommandQueueWithProperties",
	"clCreateBuffer":                           "diverted to clCreateBufferWithProperties",
	"clCreateFromGLTexture2D":                  "returned -30", // the sweep's texture target is invalid
	"clCreateFromGLTexture3D":                  "returned -30",
	"clCreateSubDevicesEXT":                    "returned -30", // the sweep's list is empty
	"clCreateSubDevices":                       "returned -30",
	"clRetainDeviceEXT":                        "diverted to clRetainDevice",
	"clReleaseDeviceEXT":                       "diverted to clReleaseDevice",
	"clGetKernelSubGroupInfoKHR":               "diverted to clGetKernelSubGroupInfo",
	"clCreateProgramWithBuiltInKernels":        "returned -30",
	"clCompileProgram":                         "diverted to clGetProgramInfo",
	"clLinkProgram":                            "returned -16",
	"clEnqueueMigrateMemObjects":               "returned -30", // the sweep's flags are invalid
	"clEnqueueSVMMigrateMem":                   "diverted to clGetCommandQueueInfo",
	"clCreateImage2D":                          "diverted to clCreateImage",
	"clCreateImage3D":                          "diverted to clCreateImage",
	"clCreateSampler":                          "diverted to clCreateSamplerWithProperties",
	"clEnqueueTask":                            "diverted to clEnqueueNDRangeKernel",
	"clEnqueueMarker":                          "diverted to clEnqueueMarkerWithWaitList",
	"clEnqueueWaitForEvents":                   "diverted to clEnqueueBarrierWithWaitList",
	"clEnqueueBarrier":                         "diverted to clEnqueueBarrierWithWaitList",
	"clRetainDevice":                           "diverted to clRetainDeviceEXT",
	"clReleaseDevice":                          "diverted to clReleaseDeviceEXT",
	"clCreateImage":                            "diverted to clCreateImageWithProperties",
	"clUnloadPlatformCompiler":                 toUnswept,
	"clGetKernelArgInfo":                       "diverted to clGetKernelInfo",
	"clGetPipeInfo":                            "diverted to clGetMemObjectInfo",
	"clEnqueueFillBuffer":                      "returned -30", // the sweep's pattern size is invalid
	"clEnqueueFillImage":                       "diverted to clGetMemObjectInfo",
	"clCloneKernel":                            "diverted to clGetKernelInfo",
	"clEnqueueMarkerWithWaitList":              "diverted to clGetCommandQueueInfo",
	"clEnqueueBarrierWithWaitList":             "diverted to clEnqueueMarkerWithWaitList",
	"clGetExtensionFunctionAddressForPlatform": toUnswept,
	"clCreateFromGLTexture":                    "returned -30", // the sweep's texture target is invalid
	"clCreateCommandQueueWithProperties":       "diverted to clCreateCommandQueue",
	"clCreateSamplerWithProperties":            "diverted to clCreateSampler",
	"clGetKernelSubGroupInfo":                  "diverted to clGetKernelSubGroupInfoKHR",
	"clCreateBufferWithProperties":             "diverted to clCreateBuffer",
	"clCreateImageWithProperties":              "diverted to clCreateImage",
}

// translatedOn returns the outcomes of translations on a driver that lacks every function after its version.
func translatedOn(version string) map[string]string {
	outcomes := maps.Clone(translated)
	if version < "2.0" {
		outcomes["clGetPipeInfo"] = "returned -38"
		for _, name := range []string{"clGetKernelSubGroupInfo", "clGetKernelSubGroupInfoKHR", "clEnqueueSVMMigrateMem"} {
			delete(outcomes, name)
		}
	}
	if version < "1.2" {
		outcomes["clCreateImage"], outcomes["clCreateImageWithProperties"] = "returned -65", "returned -65" // the sweep's descriptor is invalid
		outcomes["clEnqueueBarrierWithWaitList"] = "diverted to clGetCommandQueueInfo"
	}
	if version < "1.1" {
		outcomes["clRetainDevice"], outcomes["clReleaseDevice"] = "diverted to clGetDeviceInfo", "diverted to clGetDeviceInfo"
		for _, name := range []string{"clRetainDeviceEXT", "clReleaseDeviceEXT"} {
			delete(outcomes, name)
		}
	}
	return outcomes
}

// isLookUp reports whether an outcome may be the search for a function's extension form, which is made only once.
func isLookUp(f api.Function, outcome string) bool {
	slot := cl.Slot(f.Slot)
	return (outcome == toUnswept || outcome == "diverted to clGetExtensionFunctionAddressForPlatform") &&
		slices.ContainsFunc(cl.Equivalents[:], func(e cl.Equivalent) bool { return e.Core == slot || e.Slot == slot })
}

// mode is a way to run a sweep.
type mode string

func (m mode) translates() bool { return m != "off" }

// expects returns the outcome that a function should have on a driver that lacks it, given the one that it had.
func (m mode) expects(f api.Function, outcomes map[string]string, got string) string {
	switch {
	case !m.translates():
		return unsupported(f)
	case m != "warm" && isLookUp(f, got):
		return got
	default:
		return cmp.Or(outcomes[f.Name], unsupported(f))
	}
}

func unsupported(f api.Function) string { return harness.Refused(f, "CL_INVALID_OPERATION") }

// eachMode runs a sweep cold, warm, without translation, and in a forked child.
func eachMode(t *testing.T, prepare func(s *harness.Scenario), check func(t *testing.T, sweep harness.Sweep, m mode)) {
	for _, m := range []mode{"cold", "warm", "off", "fork"} {
		t.Run(string(m), func(t *testing.T) {
			s := harness.New(t)
			prepare(s)
			if !m.translates() {
				s.Env["CLMUX_TRANSLATE"] = "0"
			}
			check(t, s.Sweep(string(m)), m)
		})
	}
}

func TestTablesOfEachVersionThatEndAtAGuardPage(t *testing.T) {
	for kind, change := range map[string]func(d *harness.Driver){
		"plain":          func(*harness.Driver) {},
		"second table":   func(d *harness.Driver) { d.SecondTable = true },
		"cl_khr_icd 2.0": func(d *harness.Driver) { d.ICD = harness.ICD2Bare },
		"claims more":    func(d *harness.Driver) { d.Version = "3.1" },
		"claims less":    func(d *harness.Driver) { d.Version = "1.0" },
	} {
		t.Run(kind, func(t *testing.T) {
			t.Parallel()
			eachMode(t, func(s *harness.Scenario) {
				for _, version := range versions {
					driver := ofVersion(version, version)
					change(&driver)
					s.AddDriver(driver)
				}
			}, func(t *testing.T, sweep harness.Sweep, m mode) {
				require.Len(t, sweep, len(versions))
				for _, version := range versions {
					want, outcomes := map[string]string{}, translatedOn(version)
					for _, f := range harness.Native().Swept() {
						if want[f.Name] = harness.Intact; f.Since > version {
							want[f.Name] = m.expects(f, outcomes, sweep[version][f.Name])
						}
					}
					assert.Equal(t, want, sweep[version], version)
				}
			})
		})
	}
}

func TestEachSlotNullInTurn(t *testing.T) {
	swept := harness.Native().Swept()
	eachMode(t, func(s *harness.Scenario) {
		for _, f := range swept {
			s.AddDriver(harness.Driver{Name: f.Name, Slots: map[string]harness.Slot{f.Name: harness.Null}})
		}
	}, func(t *testing.T, sweep harness.Sweep, m mode) {
		require.Len(t, sweep, len(swept))
		want := harness.Sweep{}
		for _, f := range swept {
			want[f.Name] = map[string]string{f.Name: m.expects(f, translated, sweep[f.Name][f.Name])}
		}
		// The driver also exports this one.
		delete(want, "clGetPlatformInfo")
		assert.Equal(t, want, sweep.Except(harness.Intact))
	})
}

func TestATableWithAlmostNothingInIt(t *testing.T) {
	s := harness.New(t)
	s.AddDriver(harness.Driver{Name: "tiny", Length: 2})
	want, sweep := harness.Sweep{"tiny": {}}, s.Sweep("warm")
	for _, f := range harness.Native().Swept() {
		want["tiny"][f.Name] = harness.Refused(f, cmp.Or(f.Refusal, "CL_INVALID_OPERATION"))
	}
	want["tiny"]["clGetPlatformInfo"], want["tiny"]["clUnloadPlatformCompiler"] = harness.Intact, "returned 0"
	want["tiny"]["clGetExtensionFunctionAddressForPlatform"] = toUnswept
	assert.Equal(t, want, sweep)
}
