package doctor

import (
	"regexp"

	"clmux/cmd/clmux/internal/diagnosis/finding"
	"clmux/cmd/clmux/internal/diagnosis/probe"
	"clmux/cmd/clmux/internal/shared/install"
	"clmux/internal/skip"
	"clmux/loader"
	"clmux/registry"
)

// undefinedSymbol matches what glibc's dynamic linker prints before it ends a process. That text is never translated.
var undefinedSymbol = regexp.MustCompile(`undefined symbol: ([^\s,]+)`)

// deathMessage describes a crash, exit or hang. If the dynamic linker printed that a symbol was undefined, it names the symbol.
func deathMessage(fault *skip.Error, output string) string {
	if match := undefinedSymbol.FindStringSubmatch(output); match != nil && fault.Reason == skip.Exited {
		return sentence(fault) + " The symbol " + match[1] + " is undefined."
	}
	return sentence(fault)
}

// probingSkips reports whether a trial shows that probing would keep programs from an entry that has a fatal fault.
// Probing tries a driver without the program's libraries, so it misses a clash with one of those.
func (e *examination) probingSkips(entry *Entry, fault *skip.Error) bool {
	limit := e.machine.Settings.ProbeTimeout
	mayOnlyBeSlow := fault.Reason == skip.TimedOut && e.machine.Limit < limit // The user will not wait as long as probing does.
	if entry.isLayer || entry.Loaded || e.otherReads(entry.registration) || mayOnlyBeSlow {
		return false
	}
	verdicts, _ := probe.All(e.ctx, []registry.Entry{entry.registration}, limit) // A driver that cannot be tried passes.
	return verdicts[0] != nil && verdicts[0].Reason != loader.PassedLazily
}

// addDeath explains an entry that ended or hung its process.
func (e *examination) addDeath(entry *Entry, fault *skip.Error, output string) {
	f := finding.Finding{Severity: finding.Error, Code: finding.CodeOf(fault.Reason), Message: deathMessage(fault, output), Output: finding.LastLines(output)}
	const warning = " Programs that reach this step are likely to do the same"
	switch {
	case !e.probingSkips(entry, fault):
		f.Message += warning + "."
	case e.program.RunsOnBuiltIn() && e.machine.Settings.Tool == "":
		f.Message += warning + ", unless CLMUX_PROBE=1 is set and, for the built-in loader, CLMUX_TOOL names " + install.Tool() + "."
	case e.machine.Settings.Probe:
		f.Message += " Probing is on, so programs skip it."
	case e.isSuspect(entry):
		entry.Quarantined = true
		f.Message += " A program has died in it, so it is quarantined and later ones skip it."
	default:
		f.Message += warning + ", unless CLMUX_PROBE=1 is set."
	}
	if f.Fix = "Update or reinstall it."; fault.Reason == skip.TimedOut {
		f.Fix = "If it is only slow, allow more time with --timeout. Otherwise update it."
	}
	entry.addRemovable(f)
}
