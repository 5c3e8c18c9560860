package shown

import (
	"slices"
	"strings"

	"clmux/internal/buildoptions"
	"clmux/internal/cl"
	"clmux/internal/description"
	"clmux/internal/native"
)

// Model is the device to imitate, with what follows from its description. Calls are judged by it alone: where the real
// device can do less, the driver refuses by itself.
type Model struct {
	// These are 0 if the description gives no version. The platform's version decides which functions there are.
	DeviceVersion, PlatformVersion cl.Version

	answers    []description.Answer
	translates bool
	// zeroed and dropped are the queries, and the extensions and features, that go with a capability which the device lacks.
	zeroed  []uint32
	dropped []string
}

// NewModel returns the Model of a description. translates says whether old drivers get the newer functions.
func NewModel(answers []description.Answer, translates bool) *Model {
	m := native.Make[Model]()
	m.answers, m.translates = answers, translates
	m.DeviceVersion, m.PlatformVersion = m.version(cl.DeviceVersion), m.version(cl.PlatformVersion)
	if m.PlatformVersion == 0 {
		m.PlatformVersion = m.DeviceVersion
	} else if m.DeviceVersion == 0 {
		m.DeviceVersion = m.PlatformVersion
	}
	m.dropMissingCapabilities()
	return m
}

func (m *Model) find(query uint32) *description.Answer {
	for i := range m.answers {
		if m.answers[i].Query == query {
			return &m.answers[i]
		}
	}
	return nil
}

func (m *Model) text(query uint32) (text string, isGiven bool) {
	if answer := m.find(query); answer != nil {
		return answer.Text, true
	}
	return "", false
}

func (m *Model) version(query uint32) cl.Version {
	text, _ := m.text(query)
	version, _ := cl.VersionAfter(text, "OpenCL ")
	return version
}

// Numbers returns the described answer to a query, or nil.
func (m *Model) Numbers(query uint32) []uint64 {
	if answer := m.find(query); answer != nil {
		return answer.Numbers
	}
	return nil
}

// Number returns the described answer to a query for one number, if there is one.
func (m *Model) Number(query uint32) (number uint64, isGiven bool) {
	if slices.Contains(m.zeroed, query) {
		return 0, true
	}
	if numbers := m.Numbers(query); len(numbers) > 0 {
		return numbers[0], true
	}
	return 0, false
}

// Denies reports whether the device answers a query with 0 or an empty string, which means that it lacks a feature.
func (m *Model) Denies(query uint32) bool {
	if number, isGiven := m.Number(query); isGiven {
		return number == 0
	}
	text, isGiven := m.text(query)
	return isGiven && strings.TrimSpace(text) == ""
}

// LacksBits reports whether a described bitfield lacks any of the bits.
func (m *Model) LacksBits(query uint32, bits uint64) bool {
	has, isGiven := m.Number(query)
	return isGiven && bits&^has != 0
}

// IsBefore reports whether the device is described as older than a version.
func (m *Model) IsBefore(version cl.Version) bool {
	return m.DeviceVersion != 0 && m.DeviceVersion < version
}

// Lacks reports whether the description rules out an extension.
func (m *Model) Lacks(extension string) bool {
	return m.drops(extension) || m.leavesOut(cl.DeviceExtensions, extension) && !m.lists(cl.PlatformExtensions, extension) && extension != "cl_khr_icd"
}

// LacksVendor reports whether the description rules out all the extensions of a vendor, such as "INTEL".
func (m *Model) LacksVendor(vendor string) bool {
	list, isGiven := m.text(cl.DeviceExtensions)
	for extension := range strings.FieldsSeq(list) {
		_, rest, _ := strings.Cut(extension, "_")
		if owner, _, _ := strings.Cut(rest, "_"); strings.EqualFold(owner, vendor) {
			return false
		}
	}
	return isGiven
}

func (m *Model) lists(query uint32, name string) bool {
	list, _ := m.text(query)
	return buildoptions.IsAmong(list, name)
}

func (m *Model) leavesOut(query uint32, name string) bool {
	return m.find(query) != nil && !m.lists(query, name)
}

func (m *Model) drops(name string) bool {
	return slices.ContainsFunc(m.dropped, func(pattern string) bool { return Matches(pattern, name) })
}

// Matches reports whether a name is a pattern, which may end in * to stand for any rest.
func Matches(pattern, name string) bool {
	prefix, isPrefix := strings.CutSuffix(pattern, "*")
	return name == pattern || isPrefix && strings.HasPrefix(name, prefix)
}
