// Package finding holds the errors, warnings and notes that the tool reports, each with its fix.
package finding

import (
	"slices"
	"strings"

	"clmux/cmd/clmux/internal/shared/ui"
)

// Severity says how much a finding matters.
type Severity string

// The severities. Only notes leave the exit status at 0.
const (
	Error   Severity = "error"
	Warning Severity = "warning"
	Note    Severity = "note"
)

// Finding is a fault, a risk or a remark.
type Finding struct {
	Severity Severity `json:"severity"`
	Code     Code     `json:"code"`
	Subject  string   `json:"subject"`
	Message  string   `json:"message"`
	// Output is the last lines that a driver printed, or its build log.
	Output []string `json:"output,omitempty"`
	Fix    string   `json:"fix,omitempty"`
	// Command carries out the last choice that Fix offers. It is quoted for pasting.
	Command string `json:"command,omitempty"`
	// Tried says what came of that choice in a child process. It is empty unless that worked.
	Tried string `json:"tried,omitempty"`
}

// Healthy reports whether there is nothing but notes.
func Healthy(findings []Finding) bool {
	return !slices.ContainsFunc(findings, func(f Finding) bool { return f.Severity != Note })
}

// LastLines returns the end of a driver's output, for Finding.Output.
func LastLines(output string) []string {
	const most, longest = 8, 500
	var lines []string
	for line := range strings.Lines(output) {
		if line = strings.TrimRight(line, " \r\n"); line != "" {
			lines = append(lines, line[:min(len(line), longest)])
		}
	}
	return lines[max(0, len(lines)-most):]
}

// Style returns the severity's colour.
func (s Severity) Style() ui.Style {
	return map[Severity]ui.Style{Error: ui.Red, Warning: ui.Yellow, Note: ui.Cyan}[s]
}

// LabelWidth is the room for a label, so that findings line up with the facts around them.
const LabelWidth = 14

// Labelled writes text after a label of LabelWidth.
func Labelled(p *ui.Printer, indent int, label, text ui.Span) {
	p.Paragraph(append(ui.Pad(ui.Span{}, indent), ui.Pad(label, LabelWidth)...), text)
}

// PrintOutput writes what a driver printed, with a label before the first line.
func PrintOutput(p *ui.Printer, indent int, label string, lines []string) {
	for _, line := range lines {
		p.Paragraph(slices.Concat(ui.Pad(ui.Span{}, indent), ui.Pad(ui.Dim.Of(label), LabelWidth), []ui.Span{ui.Dim.Of("| ")}), ui.Dim.Of(line))
		label = ""
	}
}

// Print writes findings. A command is never wrapped, so that it can be copied.
func Print(p *ui.Printer, indent int, findings []Finding) {
	margin := ui.Pad(ui.Span{}, indent+LabelWidth)
	for _, f := range findings {
		Labelled(p, indent, f.Severity.Style().Of(string(f.Severity)), ui.Plain.Of(f.Message))
		PrintOutput(p, indent, "", f.Output)
		if fix, leadsOn := strings.CutSuffix(f.Fix, ":"); leadsOn && f.Command == "" {
			f.Fix = fix + "."
		}
		if f.Fix != "" {
			Labelled(p, indent, ui.Bold.Of("  fix"), ui.Plain.Of(f.Fix))
		}
		if f.Command != "" {
			p.Line(append(margin, ui.Cyan.Of("  "+f.Command))...)
		}
		if f.Tried != "" {
			Labelled(p, indent, ui.Green.Of("  tried"), ui.Plain.Of(f.Tried))
		}
	}
}

// Summary returns "1 error and 2 warnings", or "" for nothing but notes.
func Summary(findings []Finding) ui.Span {
	var parts []string
	style := ui.Plain
	for _, severity := range []Severity{Warning, Error} {
		others := func(f Finding) bool { return f.Severity != severity }
		if count := len(slices.DeleteFunc(slices.Clone(findings), others)); count > 0 {
			parts, style = slices.Insert(parts, 0, ui.Count(count, string(severity))), severity.Style()
		}
	}
	return style.Of(ui.And(parts))
}
