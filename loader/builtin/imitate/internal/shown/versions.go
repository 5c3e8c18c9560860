package shown

import (
	"cmp"
	"slices"
	"strings"

	"clmux/internal/cl"
)

const (
	fullProfile, embeddedProfile = "FULL_PROFILE", "EMBEDDED_PROFILE"
	languageName                 = "OpenCL C"
	patchBits                    = 1<<12 - 1
)

func (b *builder) realTraits() Traits {
	t := Traits{Extensions: strings.Fields(b.realText(cl.DeviceExtensions)), IsEmbedded: b.realText(cl.DeviceProfile) == embeddedProfile}
	t.HasImages, t.HasCompiler = b.number(cl.DeviceImageSupport) != 0, b.number(cl.DeviceCompilerAvailable) != 0
	t.Version, _ = cl.VersionAfter(b.realText(cl.DeviceVersion), "OpenCL ")
	t.Language, _ = cl.VersionAfter(b.realText(cl.DeviceOpenCLCVersion), languageName+" ")
	t.Language = max(t.Language, cl.Version10)
	for _, version := range [...]cl.Version{cl.Version10, cl.Version11, cl.Version12, cl.Version20} {
		if version <= t.Language && (version != cl.Version20 || t.Language == version) {
			t.Languages = append(t.Languages, version)
		}
	}
	if t.Version >= cl.Version30 {
		for _, item := range b.realList(cl.DeviceOpenCLCAllVersions) {
			t.Languages = with(t.Languages, item.Version&^patchBits)
		}
		for _, item := range b.realList(cl.DeviceOpenCLCFeatures) {
			t.Features = append(t.Features, nameIn(&item))
		}
	}
	return t
}

// with adds a version to a sorted list that lacks it.
func with(versions []cl.Version, version cl.Version) []cl.Version {
	at, has := slices.BinarySearch(versions, version)
	if has {
		return versions
	}
	return slices.Insert(slices.Clone(versions), at, version)
}

// showProfile reports whether the shown profile is the embedded one. fallback is the query that decides if query is not described.
func (b *builder) showProfile(query, fallback uint32) (isEmbedded bool) {
	described, isGiven := b.model.text(query)
	if !isGiven {
		described, _ = b.model.text(fallback)
	}
	isEmbedded = described == embeddedProfile || b.realText(query) == embeddedProfile
	if isEmbedded {
		b.setText(query, embeddedProfile)
	}
	if isEmbedded && isGiven && described == fullProfile {
		b.noteLowered(query, embeddedProfile, described)
	}
	return isEmbedded
}

// showVersion returns the shown version. hasAllOf says whether an OpenCL 3.0 driver has what a 2.x version requires.
func (b *builder) showVersion(query, numericQuery uint32, described cl.Version, hasAllOf func(cl.Version) bool) cl.Version {
	actual, _ := cl.VersionAfter(b.realText(query), "OpenCL ")
	version := described
	switch {
	case described == 0:
		return actual
	// OpenCL 3.0 requires no more of a device than 1.2 does, and the translations supply its functions and queries.
	case described >= cl.Version30 && actual >= cl.Version12 && b.model.translates:
		version = min(described, max(actual, cl.Version30))
	case described > actual:
		version = actual
	case actual >= cl.Version30 && described >= cl.Version20 && described < cl.Version30 && !hasAllOf(described):
		if version = cl.Version12; hasAllOf(cl.Version20) {
			version = cl.Version20
		}
	}
	if version != described {
		b.noteLowered(query, version.String(), described.String())
	}
	b.showVersionText(query, "OpenCL ", version)
	b.set(numericQuery, encode([]uint64{uint64(version)}, 4))
	return version
}

func (b *builder) hasAllOf(version cl.Version) bool {
	return slices.Contains(b.Real.Languages, cl.Version20) && (version == cl.Version20 || b.realText(cl.DeviceILVersion) != "")
}

// showVersionText puts a version in the described or real text, and keeps the vendor's words after it.
func (b *builder) showVersionText(query uint32, prefix string, version cl.Version) {
	rest := strings.TrimLeft(strings.TrimPrefix(cl.TextIn(b.shownAnswer(query)), prefix), "0123456789.")
	b.setText(query, prefix+version.String()+cmp.Or(rest, " "))
}

func (b *builder) showLanguages() {
	available := b.Real.Languages
	if b.Version >= cl.Version30 {
		available = with(available, cl.Version30) // The imitated compiler supplies it.
	}
	text, isGiven := b.model.text(cl.DeviceOpenCLCVersion)
	described, _ := cl.VersionAfter(text, languageName+" ")
	listed := b.model.Numbers(cl.DeviceOpenCLCAllVersions)
	b.Language = cl.Version10
	for _, version := range available {
		if version <= cmp.Or(described, b.Real.Language) && version <= b.Version {
			b.Language = version
		}
	}
	if b.Language < described {
		b.noteLowered(cl.DeviceOpenCLCVersion, b.Language.String(), described.String())
	}
	var list []cl.NameVersion
	for _, version := range available {
		isImplied := version <= min(b.Language, cl.Version12) || version == b.Language || version == cl.Version30
		if version <= b.Version && (b.model.listsLanguage(version) || isImplied || !isGiven && listed == nil) {
			b.Languages, list = append(b.Languages, version), append(list, nameVersion(languageName, version))
		}
	}
	for _, item := range listed {
		if version := cl.Version(item) &^ patchBits; version > described && !slices.Contains(b.Languages, version) {
			b.noteMissing(cl.DeviceOpenCLCAllVersions, []string{version.String()})
		}
	}
	if isGiven || b.Language != b.Real.Language {
		b.showVersionText(cl.DeviceOpenCLCVersion, languageName+" ", b.Language)
	}
	b.set(cl.DeviceOpenCLCNumericVersion, encode([]uint64{uint64(b.Language)}, 4))
	if !slices.Equal(b.Languages, b.Real.Languages) {
		b.setList(cl.DeviceOpenCLCAllVersions, list)
	}
}

func (m *Model) listsLanguage(version cl.Version) bool {
	return slices.ContainsFunc(m.Numbers(cl.DeviceOpenCLCAllVersions), func(item uint64) bool { return cl.Version(item)&^patchBits == version })
}
