package doctor

import (
	"regexp"

	"clmux/cmd/clmux/internal/diagnosis/finding"
	"clmux/internal/skip"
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

// addDeath explains an entry that ended or hung its process.
func (e *examination) addDeath(entry *Entry, fault *skip.Error, output string) {
	f := finding.Finding{Severity: finding.Error, Code: finding.CodeOf(fault.Reason), Message: deathMessage(fault, output), Output: finding.LastLines(output)}
	switch {
	case entry.isLayer || entry.Loaded || e.otherReads(entry.registration):
		f.Message += " Programs that use OpenCL will do the same."
	case e.machine.Settings.Probe:
		f.Message += " Probing is on, so programs skip it."
	default:
		f.Message += " Programs that reach this step will do the same, unless CLMUX_PROBE=1 is set."
	}
	if f.Fix = "Update or reinstall it."; fault.Reason == skip.TimedOut {
		f.Fix = "If it is only slow, allow more time with --timeout. Otherwise update it."
	}
	entry.addRemovable(f)
}
