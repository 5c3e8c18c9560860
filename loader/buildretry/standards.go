package buildretry

import (
	"bytes"
	"slices"
	"strings"

	"clmux/internal/buildoptions"
	"clmux/internal/cl"
	"clmux/internal/native"
)

// featuresOf20 are the parts of OpenCL C 2.0 that 3.0 makes optional, without the prefix __opencl_c_.
const featuresOf20 = "3d_image_writes atomic_order_acq_rel atomic_order_seq_cst atomic_scope_device atomic_scope_all_devices device_enqueue " +
	"generic_address_space images pipes program_scope_global_variables read_write_images work_group_collective_functions"

// substituteStandard returns 0 unless some device lacks the version of OpenCL C that the options name. It then returns any that
// they all have and that gives all that the named one promises, with the features whose macros that version leaves undefined.
func (b *build) substituteStandard(devices []uintptr) (cl.Version, featureSet) {
	allHave := func(version cl.Version) bool {
		return !slices.ContainsFunc(devices, func(device uintptr) bool { return !b.hasStandard(device, version) })
	}
	switch named, _ := buildoptions.Standard(b.options); {
	case named != cl.Version20 && named != cl.Version30 || allHave(named):
	case named == cl.Version20 && allHave(cl.Version30) && !slices.ContainsFunc(devices, b.lacksPartOf20):
		return cl.Version30, 0
	// What 3.0 promises is 1.2. A source learns of any more through macros.
	case named == cl.Version30 && allHave(cl.Version12):
		if features, agree := b.featuresToDefine(devices); agree && allHave(cl.Version20) {
			return cl.Version20, features
		} else if agree {
			return cl.Version12, features
		}
	}
	return 0, 0
}

func (b *build) hasStandard(device uintptr, version cl.Version) (has bool) {
	if b.versionOf(device, cl.DeviceVersion, "OpenCL ") < cl.Version30 {
		return version <= b.versionOf(device, cl.DeviceOpenCLCVersion, "OpenCL C ")
	}
	const patch = 1<<12 - 1
	b.withList(device, cl.DeviceOpenCLCAllVersions, func(all []cl.NameVersion) {
		has = slices.ContainsFunc(all, func(item cl.NameVersion) bool { return item.Version&^patch == version })
	})
	return has
}

func (b *build) lacksPartOf20(device uintptr) bool {
	lacks := true
	b.withList(device, cl.DeviceOpenCLCFeatures, func(all []cl.NameVersion) {
		lacks = false
		for feature := range strings.FieldsSeq(featuresOf20) {
			lacks = lacks || !slices.ContainsFunc(all, func(item cl.NameVersion) bool {
				name, _, _ := bytes.Cut(item.Name[:], []byte{0})
				return strings.TrimPrefix(textOf(name), "__opencl_c_") == feature
			})
		}
	})
	return lacks || !b.hasNonUniformGroups(device)
}

func (b *build) hasNonUniformGroups(device uintptr) bool {
	has := b.versionOf(device, cl.DeviceVersion, "OpenCL ") >= cl.Version20
	b.vendor.WithInfo(cl.GetDeviceInfo, func(answer []byte) { has = len(answer) > 0 && answer[0] != 0 }, uint64(device), cl.DeviceNonUniformWorkGroupSupport)
	return has
}

func (b *build) versionOf(device uintptr, query uint64, marker string) (version cl.Version) {
	b.vendor.WithInfo(cl.GetDeviceInfo, func(answer []byte) { version, _ = cl.VersionAfter(textOf(answer), marker) }, uint64(device), query)
	return version
}

func (b *build) withList(device uintptr, query uint64, use func([]cl.NameVersion)) {
	b.vendor.WithInfo(cl.GetDeviceInfo, func(answer []byte) { use(native.ValuesIn[cl.NameVersion](answer)) }, uint64(device), query)
}
