package doctor

import (
	"cmp"
	"runtime"
	"slices"
	"strings"

	"clmux/cmd/clmux/internal/diagnosis/finding"
	"clmux/cmd/clmux/internal/diagnosis/survey"
	"clmux/cmd/clmux/internal/shared/install"
	"clmux/cmd/clmux/internal/shared/ui"
	"clmux/internal/files"
	"clmux/internal/skip"
	"clmux/registry/settings"
)

// addSkip adds the finding for an entry that the loader skips, where trying it does not end or hang programs.
func (e *examination) addSkip(entry *Entry, fault *skip.Error) {
	f := finding.Finding{Severity: finding.Error, Code: finding.CodeOf(fault.Reason), Message: sentence(fault)}
	path := cmp.Or(entry.Library, entry.Origin)
	switch {
	case e.machine.IsChoice(entry.registration, fault.Reason):
		f.Severity = finding.Note
		entry.add(e.explainChoice(f, entry, fault))
	case fault.Reason == skip.Unreadable && runtime.GOOS == "linux" && files.KindOf(path) != files.Absent:
		f.Fix, f.Command = "Let everyone read it:", ui.Command("sudo", "chmod", "a+rX", "--", path)
		entry.add(f)
	case fault.Reason == skip.AwaitsReboot:
		f.Fix = "Restart Windows."
		entry.add(f)
	case fault.Reason == skip.Ignored:
		f.Severity, f.Fix = finding.Warning, "Run without elevated rights, or register the library for the whole system."
		if !e.machine.Process.Privileged {
			f.Fix = "Install the program in a folder that others cannot write to."
		}
		entry.add(f)
	default:
		if f.Fix = advice(entry, fault); fault.Reason == skip.WrongArchitecture || fault.Reason == skip.NoPlatforms {
			f.Severity = finding.Warning
		}
		entry.addRemovable(f)
	}
}

// advice says what to do about a fault for which no trial has found a fix.
func advice(entry *Entry, fault *skip.Error) string {
	switch fault.Reason {
	case skip.Empty, skip.TooLarge, skip.NotRegular, skip.Malformed:
		if entry.Library == "" && entry.registration.File != "" {
			return "Make " + entry.Origin + " hold one line, the library's name or path."
		}
		return "Correct the entry in " + entry.Origin + "."
	case skip.Unreadable:
		return "Make " + cmp.Or(entry.Library, entry.Origin) + " exist and be readable."
	case skip.MissingLibrary:
		return "Install the package that provides " + fault.Missing + "."
	case skip.MissingDependency:
		return "Install or update the package that provides " + cmp.Or(fault.Missing, "the missing library") + "."
	case skip.UndefinedSymbol:
		return "The library was probably built against another release of whatever should define " + cmp.Or(fault.Missing, "the symbol") + ". Update the two together."
	case skip.WrongArchitecture:
		if install.IsWindowsOnArm() && runtime.GOARCH != "386" {
			return "ARM64 and x64 programs share their drivers' registrations, and only an ARM64X driver serves both. Install that build, or its " + runtime.GOARCH + " build too."
		}
		return "It serves only programs of its own architecture. Install its " + runtime.GOARCH + " build."
	case skip.NotLibrary, skip.NotDriver, skip.NotLayer, skip.IsLoader:
		return "Name the right library in " + entry.Origin + "."
	case skip.NoPlatforms:
		return "Check that its hardware is present, and that its kernel driver is loaded and of the same release. After an update, reboot."
	case skip.InitFailed:
		return "Update it."
	default:
		return "Reinstall the package that owns " + cmp.Or(entry.Library, entry.Origin) + "."
	}
}

// explainChoice completes the note on an entry that is left out on purpose, with the way to use it again.
func (e *examination) explainChoice(f finding.Finding, entry *Entry, fault *skip.Error) finding.Finding {
	switch pattern, disabled := e.machine.Pattern(entry.registration), e.machine.Settings.Sources["disable"]; fault.Reason {
	case skip.Disabled:
		if disabled.Origin == settings.Variable("disable") {
			kept := slices.DeleteFunc(settings.SplitList(disabled.Value), func(item string) bool { return settings.Pattern(item).MatchesEntry(entry.registration) })
			f.Fix, f.Command = "To use it again:", ui.Export(disabled.Origin, strings.Join(kept, ","))
		} else if disabled.Origin != "" && strings.HasSuffix(fault.Detail, disabled.Origin) && !e.hasOwnDisableList() {
			f.Fix, f.Command = "To use it again:", nameCommand("enable", pattern)
		}
	case skip.NotSelected:
		f.Message = "Not selected " + fault.Detail + "."
		e.offerSetting(&f, "To use it, add it to that list", "select", e.listWith("select", pattern))
	case skip.NotAlone:
		f.Message = "It lacks cl_khr_icd, so a program can use it only with no other driver."
		f.Fix, f.Command = "To run a program on it:", e.runCommand("--select", pattern)
	case skip.Masked:
		f.Message = "Masked " + fault.Detail + ", which has the same name."
	case skip.Empty, skip.NotRegular:
		f.Message = "It names no library, and masks another file of its name."
		f.Fix, f.Command = "To use that one, set this one aside:", survey.SetAside(entry.Origin)
	}
	return f
}
