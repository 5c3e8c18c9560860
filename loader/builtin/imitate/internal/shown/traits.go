package shown

import (
	"cmp"
	"slices"
	"strings"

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

// HasLongs reports whether kernels may use 64-bit integers.
func (t *Traits) HasLongs() bool { return !t.IsEmbedded || t.Has("cles_khr_int64") }

// describedTraits adds to the shown traits what the description has and the real device lacks.
func (b *builder) describedTraits() Traits {
	t, m := b.Traits, b.model
	listed := func(query uint32, shown []string) []string {
		text, _ := m.text(query)
		return append(slices.DeleteFunc(strings.Fields(text), m.drops), shown...)
	}
	t.Extensions, t.Features = listed(cl.DeviceExtensions, t.Extensions), listed(cl.DeviceOpenCLCFeatures, t.Features)
	images, _ := m.Number(cl.DeviceImageSupport)
	profile, _ := m.text(cl.DeviceProfile)
	t.HasImages, t.IsEmbedded = t.HasImages || images != 0, t.IsEmbedded && profile != fullProfile

	text, _ := m.text(cl.DeviceOpenCLCVersion)
	language, _ := cl.VersionAfter(text, languageName+" ")
	// With no word on it, a device has the language of its own version.
	language = cmp.Or(language, m.DeviceVersion)
	for _, version := range [...]cl.Version{cl.Version11, cl.Version12, cl.Version20, cl.Version30} {
		isImplied := version <= language && (version != cl.Version20 || language < cl.Version30) || version == cl.Version30 && m.DeviceVersion >= version
		if (isImplied || m.listsLanguage(version)) && !m.IsBefore(version) {
			t.Languages = with(t.Languages, version)
		}
	}
	return t
}
