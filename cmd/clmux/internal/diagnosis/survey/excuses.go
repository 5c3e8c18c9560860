package survey

import (
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"clmux/cmd/clmux/internal/diagnosis/finding"
	"clmux/cmd/clmux/internal/diagnosis/known"
	"clmux/cmd/clmux/internal/diagnosis/limits"
	"clmux/internal/skip"
	"clmux/registry"
)

// Hardware returns what the system says of the machine's GPUs.
func (m *Machine) Hardware() known.Hardware { return known.Hardware{Root: m.Root()} }

// Excuse says in a sentence why it is no fault of this machine that a driver does not load, or returns "".
// othersWork says whether another driver gives a device.
func (m *Machine) Excuse(entry registry.Entry, fault *skip.Error, othersWork bool) string {
	// The search for a bare name does not even meet a library of the other word size.
	if fault.Reason == skip.WrongArchitecture || fault.Reason == skip.MissingLibrary && NamesOtherWordSize(entry) {
		if i := slices.IndexFunc(m.Drivers, func(other registry.Entry) bool { return m.isNativeTwin(other, entry) }); i >= 0 {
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
	case strings.HasPrefix(fault.Detail, "platform "): // It listed some, and they were rejected.
		return ""
	default:
		return "That is usual where a driver's hardware is absent."
	}
}

var (
	architectureWord = regexp.MustCompile(`(?i)[-_.]?(x86[-_]64|amd64|aarch64|arm64|armhf|i[3-6]86|x64|x86|32|64)(-?bit)?`)
	otherWordSize    = regexp.MustCompile(map[int]string{64: `\D32\b|i[3-6]86|armhf|x86\b[^-]`, 32: `\D64\b`}[strconv.IntSize])
)

// NamesOtherWordSize reports whether an entry's names say that it is for 32-bit programs, in a 64-bit tool, or the reverse.
func NamesOtherWordSize(entry registry.Entry) bool {
	return otherWordSize.MatchString(entry.File + " " + entry.Library)
}

// isNativeTwin reports whether an entry is this architecture's build of a foreign one's driver.
func (m *Machine) isNativeTwin(entry, foreign registry.Entry) bool {
	isAlike := func(a, b string) bool {
		return a != "" && b != "" && architectureWord.ReplaceAllString(filepath.Base(a), "") == architectureWord.ReplaceAllString(filepath.Base(b), "")
	}
	return entry.Library != foreign.Library && (isAlike(entry.File, foreign.File) || isAlike(entry.Library, foreign.Library)) && m.registeredFile(entry) != nil
}

// SuspectLimits is the finding for limits that have not been ruled out as the cause of a driver's failure.
func SuspectLimits(tight []limits.Limit) finding.Finding {
	f := finding.Finding{
		Severity: finding.Warning, Code: finding.Limit, Subject: "ulimit " + tight[0].Flag,
		Message: "Here " + limits.Describe(tight) + ". That may be why a driver fails.",
		Fix:     "Try again from a session without that. A login script, limits.conf, a service's unit or a job scheduler may have set it.",
	}
	if tight[0].Flag == "-v" {
		f.Message += " NVIDIA's reserves over 8 GB. The tool itself takes over 1 GiB, which a program would not."
	}
	return f
}
