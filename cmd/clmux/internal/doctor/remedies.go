package doctor

import (
	"cmp"
	"path/filepath"
	"runtime"
	"strings"

	"clmux/cmd/clmux/internal/finding"
	"clmux/cmd/clmux/internal/trial"
	"clmux/cmd/clmux/internal/ui"
	"clmux/internal/files"
	"clmux/internal/skip"
	"clmux/registry/settings"
)

// codeOf turns "missing library" into missing_library.
func codeOf(reason skip.Reason) string { return strings.ReplaceAll(string(reason), " ", "_") }

func sentence(fault *skip.Error) string {
	text := strings.TrimSuffix(fault.Error(), ".") + "."
	return strings.ToUpper(text[:1]) + text[1:]
}

// skipFinding explains an entry that the loader passes over without harm to programs.
func (e *examination) skipFinding(entry *Entry, fault *skip.Error) finding.Finding {
	f := finding.Finding{Severity: finding.Error, Code: codeOf(fault.Reason), Message: sentence(fault)}
	if e.machine.IsChoice(entry.registration, fault.Reason) {
		f.Severity = finding.Note
		return e.choiceRemedy(f, entry, fault)
	}
	reinstall := "Reinstall the package that owns " + cmp.Or(entry.Library, entry.Origin)
	nameLibrary := "Make " + entry.Origin + " hold one line, the library's name or path"
	advice := reinstall
	switch fault.Reason {
	case skip.Empty, skip.TooLarge, skip.NotRegular, skip.Malformed:
		if entry.Library == "" && entry.registration.File != "" {
			advice = nameLibrary
		} else if fault.Reason != skip.NotRegular {
			advice = "Correct the entry in " + entry.Origin
		}
	case skip.Unreadable:
		path := cmp.Or(entry.Library, entry.Origin)
		if advice = "Make " + path + " exist and be readable"; runtime.GOOS == "linux" && files.KindOf(path) != files.Absent {
			f.Fix, f.Command = "Let everyone read it:", ui.Command("sudo", "chmod", "a+rX", "--", path)
			return f
		}
	case skip.MissingLibrary:
		advice = "Install the package that provides " + fault.Missing
	case skip.MissingDependency:
		advice = "Install or update the package that provides " + cmp.Or(fault.Missing, "the missing library")
	case skip.UndefinedSymbol:
		advice = "The library was built against another release of whatever should define " + cmp.Or(fault.Missing, "the symbol") + ". Update the two together"
		if pattern := e.machine.Pattern(entry.registration); runtime.GOOS == "linux" && !entry.isLayer && pattern != "" {
			advice += ". If it never calls that, " + settings.Variable("lazy") + "=" + pattern + " loads it"
		}
	case skip.WrongArchitecture:
		f.Severity, advice = finding.Warning, "It serves only programs of its own architecture. Install its "+runtime.GOARCH+" build"
	case skip.NotLibrary, skip.NotDriver, skip.NotLayer, skip.IsLoader:
		advice = "Name the right library in " + entry.Origin
	case skip.NoPlatforms:
		f.Severity, advice = finding.Warning, "Check that its hardware is present, and that its kernel driver is loaded and of the same release"
	case skip.InitFailed:
		advice = "Update it"
	case skip.AwaitsReboot:
		f.Fix = "Restart Windows."
		return f
	case skip.Ignored:
		f.Severity, f.Fix = finding.Warning, "Run without elevated rights, or register the library for the whole system."
		if !e.machine.Process.Privileged {
			f.Fix = "Install the program in a folder that others cannot write to."
		}
		return f
	}
	return e.offerRemoval(f, entry, advice+". Or")
}

func (e *examination) choiceRemedy(f finding.Finding, entry *Entry, fault *skip.Error) finding.Finding {
	switch pattern := e.machine.Pattern(entry.registration); fault.Reason {
	case skip.Disabled:
		if source := e.machine.Settings.Sources["disable"]; source.Origin == settings.Variable("disable") {
			f.Fix = "To use it, take it out of " + source.Origin + "."
		} else if source.Origin != "" && strings.HasSuffix(fault.Detail, source.Origin) {
			f.Fix, f.Command = "To use it again:", nameCommand("enable", pattern)
		}
	case skip.NotSelected:
		f.Message = "Not selected " + fault.Detail + "."
		f.Fix = "To use it, add " + pattern + " to that list."
	case skip.NotAlone:
		f.Message = "It lacks cl_khr_icd, so a program can use it only with no other driver."
		f.Fix, f.Command = "To run a program on it:", ui.Clmux("run", "--select", pattern, "--", "PROGRAM")
	case skip.Masked:
		f.Message = "Masked " + fault.Detail + ", which has the same name."
	case skip.Empty, skip.NotRegular:
		f.Message, f.Fix = "It names no library, and masks another file of its name.", "To use that one, remove "+entry.Origin+"."
	}
	return f
}

// deathMessage words a fatal fault. If the dynamic linker printed that a symbol was undefined, it names the symbol.
func deathMessage(fault *skip.Error, output string) string {
	if symbol := trial.UndefinedSymbol(fault, output); symbol != "" {
		return sentence(fault) + " The symbol " + symbol + " is undefined."
	}
	return sentence(fault)
}

// deathFinding explains an entry that ended or hung its process.
func (e *examination) deathFinding(entry *Entry, fault *skip.Error, output string) finding.Finding {
	f := finding.Finding{Severity: finding.Error, Code: codeOf(fault.Reason), Message: deathMessage(fault, output), Output: finding.LastLines(output)}
	switch {
	case entry.isLayer || entry.Loaded:
		f.Message += " Programs that use OpenCL will do the same."
	case e.machine.Settings.Probe:
		f.Message += " Probing is on, so programs skip it."
	default:
		f.Message += " Programs that reach this step will do the same, unless CLMUX_PROBE=1 is set."
	}
	advice := "Update or reinstall it. Or"
	if fault.Reason == skip.TimedOut {
		advice = "If it is only slow, allow more time with --timeout. Otherwise update it, or"
	}
	return e.offerRemoval(f, entry, advice)
}

// offerRemoval ends the advice with the way to stop loading an entry.
func (e *examination) offerRemoval(f finding.Finding, entry *Entry, advice string) finding.Finding {
	pattern := e.machine.Pattern(entry.registration)
	isFile := entry.registration.File != ""
	switch {
	case !entry.isLayer && pattern != "" && !e.machine.IsProgramsOwn(entry.registration) && (isFile || strings.Contains(entry.Origin, `\`)):
		f.Fix, f.Command = advice+" disable it:", nameCommand("disable", pattern)
	case isFile && runtime.GOOS == "linux":
		origin, _ := filepath.Abs(entry.Origin)
		f.Fix, f.Command = advice+" set its file aside:", ui.Command("sudo", "mv", origin, origin+".disabled")
	case isFile:
		f.Fix = advice + " remove " + entry.Origin + "."
	case entry.Library != "":
		f.Fix = advice + " take it out of " + entry.Origin + "."
	default:
		f.Fix = advice + " stop naming it in the loader's variables."
	}
	return f
}

func nameCommand(verb, name string) string {
	if strings.HasPrefix(name, "-") {
		return ui.Clmux(verb, "--", name)
	}
	return ui.Clmux(verb, name)
}
