//go:build linux

package normalise

import (
	"cmp"
	"maps"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"clmux/cmd/clgen/api"
	"clmux/tests/harness"
)

// toUnswept is the outcome of a translation that first calls a function which the loader answers itself. The sweep
// has no names for those.
const toUnswept = "diverted to another function"

// translated is the outcome of each translation when no other slot is missing.
var translated = map[string]string{
	"clCreateCommandQueue":                     "diverted to clCreateCommandQueueWithProperties",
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
	"clEnqueueMarkerWithWaitList":              "diverted to clGetCommandQueueInfo",
	"clEnqueueBarrierWithWaitList":             "diverted to clEnqueueMarkerWithWaitList",
	"clGetExtensionFunctionAddressForPlatform": toUnswept,
	"clCreateFromGLTexture":                    "returned -30", // the sweep's texture target is invalid
	"clCreateCommandQueueWithProperties":       "diverted to clGetExtensionFunctionAddressForPlatform",
	"clCreateSamplerWithProperties":            "diverted to clCreateSampler",
	"clCreateProgramWithIL":                    "diverted to clGetExtensionFunctionAddressForPlatform",
	"clGetKernelSubGroupInfo":                  "diverted to clGetKernelSubGroupInfoKHR",
	"clCreateBufferWithProperties":             "diverted to clCreateBuffer",
	"clCreateImageWithProperties":              "diverted to clCreateImage",
	"clGetKernelSuggestedLocalWorkSize":        "diverted to clGetExtensionFunctionAddressForPlatform",
}

// translatedOn returns the outcomes of translations on a driver that lacks every function after its version.
func translatedOn(version string) map[string]string {
	outcomes := maps.Clone(translated)
	if version < "2.0" {
		outcomes["clGetPipeInfo"] = "returned -38"
		outcomes["clGetKernelSubGroupInfo"] = translated["clCreateProgramWithIL"]
	}
	if version < "1.2" {
		outcomes["clCreateImage"], outcomes["clCreateImageWithProperties"] = "returned -65", "returned -65" // the sweep's descriptor is invalid
		outcomes["clEnqueueBarrierWithWaitList"] = "diverted to clGetCommandQueueInfo"
		for _, name := range []string{"clCreateCommandQueueWithProperties", "clCreateProgramWithIL", "clGetKernelSubGroupInfo", "clGetKernelSuggestedLocalWorkSize"} {
			outcomes[name] = toUnswept
		}
	}
	if version < "1.1" {
		outcomes["clRetainDevice"], outcomes["clReleaseDevice"] = toUnswept, toUnswept
	}
	return outcomes
}

// afterLookUp returns the outcomes of a second call. A translation looks its extension function up only once, and the
// sweep's driver has none, so the second call goes straight to the next step.
func afterLookUp(outcomes map[string]string) map[string]string {
	outcomes = maps.Clone(outcomes)
	for name, next := range map[string]string{
		"clCreateCommandQueueWithProperties": "diverted to clCreateCommandQueue",
		"clCreateProgramWithIL":              "returned -59",
		"clGetKernelSubGroupInfo":            "returned -59",
		"clGetKernelSuggestedLocalWorkSize":  "returned -59",
		"clRetainDevice":                     "diverted to clGetDeviceInfo",
		"clReleaseDevice":                    "diverted to clGetDeviceInfo",
	} {
		if outcomes[name] == toUnswept || outcomes[name] == "diverted to clGetExtensionFunctionAddressForPlatform" {
			outcomes[name] = next
		}
	}
	return outcomes
}

// mode is a way to run a sweep.
type mode string

func (m mode) translates() bool { return m != "off" }

// expects adapts the outcomes of each translation's first call to the mode.
func (m mode) expects(outcomes map[string]string) map[string]string {
	if m == "warm" {
		return afterLookUp(outcomes)
	}
	return outcomes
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
					want, outcomes := map[string]string{}, m.expects(translatedOn(version))
					for _, f := range harness.Native().Swept() {
						switch {
						case f.Since <= version:
							want[f.Name] = harness.Intact
						case m.translates() && f.Translate:
							want[f.Name] = outcomes[f.Name]
						default:
							want[f.Name] = unsupported(f)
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
			want[f.Name] = map[string]string{f.Name: unsupported(f)}
			if m.translates() {
				want[f.Name][f.Name] = cmp.Or(m.expects(translated)[f.Name], unsupported(f))
			}
		}
		// The driver also exports this one.
		delete(want, "clGetPlatformInfo")
		assert.Equal(t, want, sweep.Except(harness.Intact))
	})
}

func TestATableWithAlmostNothingInIt(t *testing.T) {
	s := harness.New(t)
	s.AddDriver(harness.Driver{Name: "tiny", Length: 2})
	want := harness.Sweep{"tiny": {}}
	for _, f := range harness.Native().Swept() {
		want["tiny"][f.Name] = unsupported(f)
	}
	want["tiny"]["clGetPlatformInfo"], want["tiny"]["clUnloadPlatformCompiler"] = harness.Intact, "returned 0"
	for _, name := range []string{"clGetExtensionFunctionAddressForPlatform", "clCreateCommandQueueWithProperties", "clCreateProgramWithIL", "clGetKernelSubGroupInfo", "clGetKernelSuggestedLocalWorkSize"} {
		want["tiny"][name] = toUnswept
	}
	assert.Equal(t, want, s.Sweep())
}
