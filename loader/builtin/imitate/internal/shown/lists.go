package shown

import (
	"slices"
	"strings"

	"clmux/internal/cl"
	"clmux/internal/native"
)

// choose returns those of the available names that the description allows, and notes the described ones that are not available.
func (b *builder) choose(query uint32, split func(string) []string, available []string) (chosen []string) {
	text, isGiven := b.model.text(query)
	wanted := available
	if isGiven {
		wanted = split(text)
	}
	var missing []string
	for _, name := range wanted {
		switch {
		case b.model.drops(name) || slices.Contains(chosen, name):
		case slices.Contains(available, name):
			chosen = append(chosen, name)
		default:
			missing = append(missing, name)
		}
	}
	b.noteMissing(query, missing)
	return chosen
}

func (b *builder) noteMissing(query uint32, names []string) {
	if len(names) > 0 {
		b.Lowered = append(b.Lowered, b.nameOf(query)+" lacks "+strings.Join(names, ", "))
	}
}

func (b *builder) showDeviceExtensions() {
	available := b.Real.Extensions
	if b.IsEmbedded && !b.Real.IsEmbedded {
		available = append(slices.Clone(available), "cles_khr_int64")
	}
	// The loader gives every driver what cl_khr_icd promises, though only some devices list it.
	if b.model.lists(cl.DeviceExtensions, "cl_khr_icd") {
		available = append(slices.Clone(available), "cl_khr_icd")
	}
	// The driver hands out this extension's function, which would suggest sizes beyond the shown limits.
	if b.limitsGroups() {
		available = slices.DeleteFunc(slices.Clone(available), func(name string) bool { return name == "cl_khr_suggested_local_work_size" })
	}
	b.Extensions = b.choose(cl.DeviceExtensions, strings.Fields, available)
	b.setExtensions(cl.DeviceExtensions, cl.DeviceExtensionsWithVersion)
	eachCapability(func(signs, whole []string) {
		// If the real device lacks the extension, the answers that no real one bounds must go too.
		if b.model.lists(cl.DeviceExtensions, signs[0]) && !b.Has(signs[0]) {
			b.zeroEach(whole)
		}
	})
}

func (b *builder) showPlatformExtensions() {
	// A platform's list is that of the extensions which all its devices have, so the device's note covers it.
	noted := b.Lowered
	b.Extensions = b.choose(cl.PlatformExtensions, strings.Fields, strings.Fields(b.realText(cl.PlatformExtensions)))
	b.Extensions, b.Lowered = slices.DeleteFunc(b.Extensions, b.model.Lacks), noted
	b.setExtensions(cl.PlatformExtensions, cl.PlatformExtensionsWithVersion)
}

func (b *builder) setExtensions(query, versionedQuery uint32) {
	// A list that is unchanged keeps its spaces, which a careless search may depend on.
	if !slices.Equal(b.Extensions, strings.Fields(cl.TextIn(b.shownAnswer(query)))) {
		b.setText(query, strings.Join(b.Extensions, " "))
	}
	if _, isOurs := b.Answer(query); isOurs {
		b.setNames(versionedQuery, b.Extensions, cl.Version10)
	}
}

func (b *builder) showFeatures() {
	if b.Version < cl.Version30 {
		return
	}
	available := b.Real.Features
	if b.Real.Version < cl.Version30 { // An older device has these without naming them.
		available = appendIf(available, b.Real.HasDoubles(), featurePrefix+"fp64")
		available = appendIf(available, b.Real.HasImages, featurePrefix+"images")
		available = appendIf(available, b.Real.Has("cl_khr_3d_image_writes"), featurePrefix+"3d_image_writes")
		available = appendIf(available, b.Real.HasLongs(), featurePrefix+"int64")
	}
	b.Features = b.choose(cl.DeviceOpenCLCFeatures, strings.Fields, available)
	b.Features = slices.DeleteFunc(b.Features, func(name string) bool { return name == featurePrefix+"int64" && !b.HasLongs() })
	b.setNames(cl.DeviceOpenCLCFeatures, b.Features, cl.Version30)
}

func appendIf(names []string, condition bool, name string) []string {
	if condition {
		return append(names, name)
	}
	return names
}

func (b *builder) showILs() {
	if b.model.find(cl.DeviceILVersion) == nil {
		return
	}
	chosen := b.choose(cl.DeviceILVersion, strings.Fields, strings.Fields(b.realText(cl.DeviceILVersion)))
	b.setText(cl.DeviceILVersion, strings.Join(chosen, " "))
	b.setList(cl.DeviceILsWithVersion, slices.DeleteFunc(b.realList(cl.DeviceILsWithVersion), func(item cl.NameVersion) bool {
		return !slices.Contains(chosen, nameIn(&item)+"_"+item.Version.String())
	}))
}

func (b *builder) showBuiltInKernels() {
	if b.model.find(cl.DeviceBuiltInKernels) == nil {
		return
	}
	split := func(list string) []string { return strings.Fields(strings.ReplaceAll(list, ";", " ")) }
	chosen := b.choose(cl.DeviceBuiltInKernels, split, split(b.realText(cl.DeviceBuiltInKernels)))
	b.setText(cl.DeviceBuiltInKernels, strings.Join(chosen, ";"))
	b.setNames(cl.DeviceBuiltInKernelsWithVersion, chosen, cl.Version10)
}

// setNames answers with names at their real versions, or else at the usual one.
func (b *builder) setNames(query uint32, names []string, usual cl.Version) {
	var list []cl.NameVersion
	actual := b.realList(query)
	for _, name := range names {
		item := nameVersion(name, usual)
		for i := range actual {
			if nameIn(&actual[i]) == name {
				item.Version = actual[i].Version
			}
		}
		list = append(list, item)
	}
	b.setList(query, list)
}

func (b *builder) setList(query uint32, list []cl.NameVersion) { b.set(query, native.BytesOf(list)) }

func nameVersion(name string, version cl.Version) cl.NameVersion {
	item := cl.NameVersion{Version: version}
	copy(item.Name[:len(item.Name)-1], name)
	return item
}

func nameIn(item *cl.NameVersion) string { return strings.Clone(cl.TextIn(item.Name[:])) }
