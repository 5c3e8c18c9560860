package shown

import (
	"slices"

	"clmux/internal/cl"
)

// Traits is what a device's compiler depends on.
type Traits struct {
	Version cl.Version
	// Language is the version in CL_DEVICE_OPENCL_C_VERSION, and Languages holds every version of OpenCL C, in rising order.
	Language  cl.Version
	Languages []cl.Version
	// Features holds the names in CL_DEVICE_OPENCL_C_FEATURES. It is empty before OpenCL 3.0.
	Extensions, Features []string
	IsEmbedded           bool
	HasImages            bool
	HasCompiler          bool
}

// Has reports whether the device lists an extension.
func (t *Traits) Has(extension string) bool { return slices.Contains(t.Extensions, extension) }

// HasDoubles reports whether kernels may use double.
func (t *Traits) HasDoubles() bool { return t.Has("cl_khr_fp64") || t.Has("cl_amd_fp64") }

// HasHalves reports whether kernels may compute with half.
func (t *Traits) HasHalves() bool { return t.Has("cl_khr_fp16") }

// HasLongs reports whether kernels may use 64-bit integers.
func (t *Traits) HasLongs() bool { return !t.IsEmbedded || t.Has("cles_khr_int64") }
