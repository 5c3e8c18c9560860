// Package shown works out what the program sees of a real device: its description, lowered to what the real one can do.
package shown

import (
	"slices"

	"clmux/internal/cl"
	"clmux/internal/native"
)

// Device is a real device or platform as it is shown. It does not change, and is never freed.
type Device struct {
	Traits
	// Described also has what was lowered away, so that no kernel is refused for it.
	Real, Described Traits
	// RealName is the real device's or platform's name, and Lowered says where it falls short of the description.
	RealName string
	Lowered  []string

	queries []uint32
	// answers holds the bytes for each of queries.
	answers []string
}

// Ask returns a copy of the real answer to a query, if there is one.
type Ask func(query uint32) (answer []byte, ok bool)

// Answer returns the answer to a query, unless that is the real one.
func (d *Device) Answer(query uint32) (answer string, isOurs bool) {
	if i := slices.Index(d.queries, query); i >= 0 {
		return d.answers[i], true
	}
	return "", false
}

// builder fills in a Device.
type builder struct {
	*Device
	model *Model
	ask   Ask
}

// ShowDevice returns what the program sees of a real device.
func (m *Model) ShowDevice(ask Ask) *Device {
	b := builder{native.Make[Device](), m, ask}
	b.RealName, b.Real = b.realText(cl.DeviceName), b.realTraits()
	if b.Real.Version < cl.Version20 && m.DeviceVersion >= cl.Version30 {
		b.hideFeaturesOf20()
	}
	b.showPlainAnswers(func(query uint32) bool { return query >= cl.DeviceType })
	b.agreeOnLimits()
	b.HasImages, b.HasCompiler = b.number(cl.DeviceImageSupport) != 0, b.number(cl.DeviceCompilerAvailable) != 0
	b.IsEmbedded = b.showProfile(cl.DeviceProfile, cl.DeviceProfile)
	b.Version = b.showVersion(cl.DeviceVersion, cl.DeviceNumericVersion, m.DeviceVersion, b.hasAllOf)
	b.showLanguages()
	b.showDeviceExtensions()
	b.showFeatures()
	b.showILs()
	b.showBuiltInKernels()
	b.Described = b.describedTraits()
	return b.Device
}

// ShowPlatform returns what the program sees of a real platform. It asks about no device, since that may start a driver's threads.
func (m *Model) ShowPlatform(ask Ask) *Device {
	b := builder{native.Make[Device](), m, ask}
	b.RealName = b.realText(cl.PlatformName)
	b.showPlainAnswers(func(query uint32) bool { return query < cl.DeviceType })
	b.showProfile(cl.PlatformProfile, cl.DeviceProfile)
	b.Version = b.showVersion(cl.PlatformVersion, cl.PlatformNumericVersion, m.PlatformVersion, func(cl.Version) bool { return true })
	b.showPlatformExtensions()
	return b.Device
}

func (b *builder) set(query uint32, answer []byte) {
	if i := slices.Index(b.queries, query); i >= 0 {
		b.answers[i] = string(answer)
	} else {
		b.queries, b.answers = append(b.queries, query), append(b.answers, string(answer))
	}
}

func (b *builder) setText(query uint32, text string) { b.set(query, []byte(text+"\x00")) }

// shownAnswer returns the answer that the program would get so far, or nil.
func (b *builder) shownAnswer(query uint32) []byte {
	if answer, isOurs := b.Answer(query); isOurs {
		return []byte(answer)
	}
	answer, _ := b.ask(query)
	return answer
}

func (b *builder) number(query uint32) uint64 { return cl.NumberIn(b.shownAnswer(query)) }

func (b *builder) realText(query uint32) string {
	answer, _ := b.ask(query)
	return cl.TextIn(answer)
}

func (b *builder) realList(query uint32) []cl.NameVersion {
	answer, _ := b.ask(query)
	return native.ValuesIn[cl.NameVersion](answer)
}

func (b *builder) noteLowered(query uint32, shown, described string) {
	b.Lowered = append(b.Lowered, b.nameOf(query)+" is "+shown+", not "+described)
}

func (b *builder) nameOf(query uint32) string {
	if answer := b.model.find(query); answer != nil {
		return answer.Name
	}
	return cl.Constants.Find(uint64(query)).Name()
}
