package profile

import (
	"fmt"
	"slices"

	"clmux/cmd/clmux/internal/shared/ui"
)

// PrintGaps writes only what is missing from the traces, and why.
func (r *Report) PrintGaps(out *ui.Printer) { r.printGaps(&printer{Printer: out, showsAll: true}) }

func (r *Report) printGaps(p *printer) {
	var notes []string
	var untimed [len(untimedReasons)]int64
	var untracked int64
	for _, file := range r.Unreadable {
		notes = append(notes, fmt.Sprintf("Cannot read %s: %s.", file.File, file.Reason))
	}
	for _, process := range r.Processes {
		untracked += process.Untracked
		for reason, count := range process.untimed {
			untimed[reason] += count
		}
		if note := process.endingNote(); note != "" {
			notes = append(notes, note)
		}
	}
	count, _ := p.shown("", len(notes), 4)
	if count < len(notes) {
		notes = append(notes[:count], "The summary leaves out "+ui.Count(len(notes)-count, "more such note")+".")
	}
	for reason, count := range untimed {
		if count > 0 {
			notes = append(notes, "No device times for "+ui.Count(int(count), "command")+": "+untimedReason(reason).describe(count)+".")
		}
	}
	if untracked > 0 {
		notes = append(notes, "The report could not track "+ui.Count(int(untracked), "object")+", so it would miss a leak of those.")
	}
	if slices.ContainsFunc(r.Processes, func(p *Process) bool { return p.RacesUnchecked }) {
		notes = append(notes, "Some commands were not checked for races, since too many were unfinished at once.")
	}
	if note := unrecordedNote(r.Processes, r.ShowsAll); note != "" {
		notes = append(notes, note)
	}
	for _, note := range notes {
		p.Say(ui.Yellow, note)
	}
}

func (p *Process) endingNote() string {
	switch {
	case p.CutShort != "":
		return fmt.Sprintf("%s is cut short: %s. Leaks and calls that never returned are not known.", p.File, p.CutShort)
	case p.Stage == loading:
		return fmt.Sprintf("Process %d did not get past loading the drivers. Run: clmux doctor", p.ID)
	case p.Stage == exited:
		return ""
	}
	note := fmt.Sprintf("Process %d has not called exit: it crashed, was killed, ended in another way, or is still running.", p.ID)
	if len(p.Unfinished) > 0 && !p.hasUnreturned {
		note += " Enqueued and not seen to end: " + someOf(p.Unfinished) + "."
	}
	return note
}

func (r *Report) printEnding(p *printer) {
	r.printGaps(p)
	if slices.ContainsFunc(r.Kernels, (*Kernel).isPartlyTimed) || slices.ContainsFunc(r.Transfers, (*Timing).isPartlyTimed) {
		p.Say(ui.Yellow, "A row's count includes the commands without times, and its other figures do not.")
	}
	if r.hasRules {
		p.Say(ui.Plain, "Ignored "+ui.Count(r.Ignored, "finding")+", as --ignore asks.")
	}
	switch {
	case !r.Healthy():
	case r.Ignored > 0:
		p.Say(ui.Green, "No other problem was found.")
	case len(r.Refusals) > 0:
		p.Say(ui.Green, "No other call failed or hung, nothing leaked, and no released object was used.")
	default:
		p.Say(ui.Green, "No call failed or hung, nothing leaked, and no released object was used.")
	}
	if slices.ContainsFunc(r.Failures, func(f *Problem) bool { return f.build != nil && f.Build == nil }) {
		p.Say(ui.Dim, "To see the logs and sources of failed builds, run: clmux report --logs")
	}
	if p.hasShortened {
		p.Say(ui.Dim, "To see the full lists, run: clmux report --all")
	}
}
