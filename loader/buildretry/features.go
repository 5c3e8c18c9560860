package buildretry

import (
	"slices"
	"strings"

	"clmux/internal/buildoptions"
	"clmux/internal/cl"
)

// featureMacros defines the features of OpenCL C 3.0 that an older device may report to the host. A source that took
// one for absent would disagree with its host, such as on the size of a number.
const featureMacros = "-D__opencl_c_fp64=1 -D__opencl_c_images=1 -D__opencl_c_3d_image_writes=1 -D__opencl_c_int64=1"

// featureSet has a bit for each word of featureMacros.
type featureSet uint8

func (s featureSet) appendMacros(out []byte) []byte {
	for macro := range strings.FieldsSeq(featureMacros) {
		if s&1 != 0 {
			out = appendOption(out, macro)
		}
		s >>= 1
	}
	return out
}

// featuresToDefine returns the devices' features if the source may test one, and reports whether one set of options can serve them all.
func (b *build) featuresToDefine(devices []uintptr) (features featureSet, agree bool) {
	mayTest := func(text string) bool {
		return strings.Contains(text, "opencl_c_") || strings.Contains(text, "include")
	}
	isNeeded := mayTest(b.options)
	b.withSource(func(source []byte) { isNeeded = isNeeded || mayTest(textOf(source)) })
	if !isNeeded || len(devices) == 0 {
		return 0, true
	}
	features = b.featuresOf(devices[0])
	return features, !slices.ContainsFunc(devices[1:], func(device uintptr) bool { return b.featuresOf(device) != features })
}

func (b *build) featuresOf(device uintptr) (features featureSet) {
	lists := func(query uint64, word string) (has bool) {
		b.vendor.WithInfo(cl.GetDeviceInfo, func(answer []byte) {
			has = buildoptions.IsAmong(strings.TrimRight(textOf(answer), "\x00"), word)
		}, uint64(device), query)
		return has
	}
	for bit, has := range [...]bool{
		lists(cl.DeviceExtensions, "cl_khr_fp64"),
		number(b.vendor, b.call, cl.GetDeviceInfo, uint64(device), cl.DeviceImageSupport, 4) != 0,
		lists(cl.DeviceExtensions, "cl_khr_3d_image_writes"),
		lists(cl.DeviceProfile, "FULL_PROFILE") || lists(cl.DeviceExtensions, "cles_khr_int64"),
	} {
		if has {
			features |= 1 << bit
		}
	}
	return features
}
