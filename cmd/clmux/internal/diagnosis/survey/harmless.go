package survey

import (
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"clmux/cmd/clmux/internal/diagnosis/known"
	"clmux/internal/skip"
	"clmux/registry"
)

// Hardware returns what the system says of the machine's GPUs.
func (m *Machine) Hardware() known.Hardware { return known.Hardware{Root: m.Root()} }

// WhyHarmless returns a sentence that says why a driver's failure to load is to be expected on this machine, or "" if it is a real fault.
// othersWork says whether another driver gives a device.
func (m *Machine) WhyHarmless(entry registry.Entry, fault *skip.Error, othersWork bool) string {
	// A library of the other word size that is registered without a path is not on this process's search path, so it shows as missing.
	if fault.Reason == skip.WrongArchitecture || fault.Reason == skip.MissingLibrary && NamesOtherWordSize(entry) {
		if i := slices.IndexFunc(m.Drivers, func(other registry.Entry) bool { return m.isNativeBuildOf(other, entry) }); i >= 0 {
			return "It is for programs of another architecture, and " + Name(m.Drivers[i]) + " serves this one."
		}
	}
	driver := known.Identify(entry.Library)
	isPresent, isKnown := m.Hardware().Has(driver)
	switch isMissing := fault.Reason == skip.MissingLibrary || fault.Reason == skip.MissingDependency; {
	case !othersWork || isPresent || fault.Reason != skip.NoPlatforms && !isMissing:
		return ""
	case isKnown:
		return "This machine has no GPU of that vendor."
	case isMissing:
		return ""
	case driver != nil && driver.OnWSL != "" && m.Hardware().IsWSL():
		return driver.OnWSL
	case strings.HasPrefix(fault.Detail, "platform "): // The driver listed platforms, and the loader rejected them.
		return ""
	default:
		return "That is usual where a driver's hardware is absent."
	}
}

var (
	architectureWord = regexp.MustCompile(`(?i)[-_.]?(x86[-_]64|amd64|aarch64|arm64(?:ec|x)?|armhf|i[3-6]86|x64|x86|32|64)(-?bit)?`)
	otherWordSize    = regexp.MustCompile(map[int]string{64: `\D32\b|i[3-6]86|armhf|x86\b[^-]`, 32: `\D64\b`}[strconv.IntSize])
)

// NamesOtherWordSize reports whether an entry's names say that it is for 32-bit programs, in a 64-bit tool, or the reverse.
func NamesOtherWordSize(entry registry.Entry) bool {
	return otherWordSize.MatchString(entry.File + " " + entry.Library)
}

// isNativeBuildOf reports whether entry is this architecture's build of the driver that foreign registers for another.
func (m *Machine) isNativeBuildOf(entry, foreign registry.Entry) bool {
	isAlike := func(a, b string) bool {
		return a != "" && b != "" && architectureWord.ReplaceAllString(filepath.Base(a), "") == architectureWord.ReplaceAllString(filepath.Base(b), "")
	}
	return entry.Library != foreign.Library && (isAlike(entry.File, foreign.File) || isAlike(entry.Library, foreign.Library)) && m.registeredFile(entry) != nil
}
