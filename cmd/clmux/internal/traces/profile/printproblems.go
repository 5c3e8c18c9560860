package profile

import (
	"fmt"
	"slices"
	"strings"

	"github.com/mattn/go-runewidth"

	"clmux/cmd/clmux/internal/shared/ui"
	"clmux/internal/diag"
)

func (r *Report) printProblems(p *printer) {
	leaks := "Objects never released"
	if slices.ContainsFunc(r.Processes, func(p *Process) bool { return p.Stage != exited }) {
		leaks = "Objects not released when the trace ends"
	}
	explained := 0
	for explained < min(len(r.Refusals), 3) && r.Refusals[explained].reason != "" {
		explained++
	}
	p.problems(ui.Bold, "Refusals, which are not problems", r.Refusals, max(explained, 1))
	p.problems(ui.Yellow, "Possible races, which do not set the exit status", r.PossibleRaces, 1)
	p.problems(ui.Red, "Calls that never returned", r.Unreturned, 3)
	p.problems(ui.Red, "Uses of released objects", r.UsesAfterRelease, 3)
	p.problems(ui.Red, "Failed calls", r.Failures, 3)
	p.problems(ui.Red, "Races", r.Races, 3)
	p.problems(ui.Red, "Mistakes with mappings", r.Mappings, 3)
	p.problems(ui.Red, leaks, r.Leaks, 3)
	for _, failure := range r.Failures {
		if failure.Build != nil {
			p.buildText(failure)
		}
	}
}

func (p *printer) problems(style ui.Style, title string, problems []*Problem, limit int) {
	if len(problems) == 0 {
		return
	}
	count, title := p.shown(title, len(problems), limit)
	p.Line(style.Of(title))
	for _, problem := range problems[:count] {
		var times, bytes string
		if isLeak := problem.Type != "" && problem.ReleasedBy == nil; problem.Count > 1 && !isLeak {
			times = fmt.Sprint(problem.Count, " times")
		}
		if problem.Shared != nil {
			bytes = fmt.Sprintf("%s at offset %d", Size(problem.Shared.Size), problem.Shared.Offset)
		}
		message := problem.Message
		if note := joined(", first ", times, bytes); note != "" {
			message += " (" + note + ")"
		}
		p.Paragraph(ui.Pad(ui.Span{}, 2), ui.Plain.Of(message))
		if problem.First != "" {
			p.Paragraph(ui.Pad(ui.Span{}, 4), ui.Plain.Of("the first: "+strings.TrimPrefix(problem.First, problem.Function+" gave "+problem.Error+": ")))
		}
		if problem.SourceLine != nil {
			p.sourceLine(problem.SourceLine)
		}
		if problem.Hint != "" {
			p.Paragraph(ui.Pad(ui.Span{}, 4), ui.Green.Of(problem.Hint))
		}
		if problem.Caller == (Caller{}) {
			continue
		}
		place := "in " + problem.Caller.String()
		if problem.ReleasedBy != nil {
			place += "; released in " + problem.ReleasedBy.String()
		}
		if other := problem.Other; other != nil {
			place += "; after " + other.Function + " in " + other.Caller.String()
		}
		p.Paragraph(ui.Pad(ui.Span{}, 4), ui.Cyan.Of(place))
	}
}

func withoutTabs(text string) string { return strings.ReplaceAll(text, "\t", "    ") }

func (p *printer) sourceLine(line *SourceLine) {
	margin := fmt.Sprintf("    %d | ", line.Number)
	p.Line(ui.Dim.Of(margin), ui.Plain.Of(withoutTabs(line.Text)))
	before := diag.Escape(withoutTabs(line.Text[:line.Column-1]))
	p.Line(append(ui.Pad(ui.Span{}, len(margin)+runewidth.StringWidth(before)), ui.Green.Of("^"))...)
}

func (p *printer) buildText(failure *Problem) {
	which := failure.Function
	if failure.Count > 1 {
		which = fmt.Sprintf("the first of %d calls to %s", failure.Count, which)
	}
	which += " in " + failure.Caller.String()
	if failure.Build.IsLeftOut {
		p.Say(ui.Yellow, fmt.Sprintf("The log of %s is left out, since a report keeps %s of logs and sources.", which, Size(maxTextBytes)))
	}
	for _, log := range failure.Build.Logs {
		title := "Log of " + which
		if log.Device != "" {
			title += ", for " + log.Device
		}
		p.text(title, &log, func(int) string { return "  " })
	}
	if source := failure.Build.Source; source != nil {
		p.text("Source of "+which, source, func(number int) string { return fmt.Sprintf("%5d | ", number) })
	}
}

func (p *printer) text(title string, text *Text, margin func(number int) string) {
	p.Say(ui.Bold, title)
	if strings.TrimSpace(text.Text) == "" && !text.IsCut {
		p.Say(ui.Dim, "  It is empty.")
		return
	}
	number := 0
	for line := range strings.Lines(text.Text) {
		number++
		p.Line(ui.Dim.Of(margin(number)), ui.Plain.Of(withoutTabs(strings.TrimRight(line, "\r\n"))))
	}
	if text.IsCut {
		p.Say(ui.Yellow, "It is cut here: only the first "+Size(uint64(len(text.Text)))+" were kept.")
	}
}
