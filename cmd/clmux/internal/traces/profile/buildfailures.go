package profile

import (
	"cmp"
	"slices"
	"strings"
	"unicode/utf8"

	"clmux/cmd/clmux/internal/shared/ui"
	"clmux/cmd/clmux/internal/traces/buildlog"
	"clmux/internal/cl"
)

// SourceLine is a line of kernel source, or the part around Column if the line is long.
type SourceLine struct {
	Number int    `json:"number"`
	Text   string `json:"text"`
	// Column is the error's byte in Text, counted from 1.
	Column int `json:"column"`
}

// BuildText holds what the driver gave for a failed build.
type BuildText struct {
	Logs   ui.List[Text] `json:"logs"`
	Source *Text         `json:"source,omitempty"`
	// IsLeftOut is set if the report had no room for the text.
	IsLeftOut bool `json:"left_out,omitempty"`
}

// Text is a build log or a source.
type Text struct {
	Device string `json:"device,omitempty"`
	Text   string `json:"text"`
	IsCut  bool   `json:"cut,omitempty"`
}

func (r *replay) explainBuild(call *Call) func(answers) explanation {
	otherCause, findError := r.handleCause(call), buildlog.FirstError
	if call.Status == cl.InvalidBuildOptions || call.Status == cl.InvalidCompilerOptions {
		findError = buildlog.LastComplaint // Intel's CPU runtime adds it to the log of the program's previous build.
	}
	return func(a answers) explanation {
		text := new(BuildText)
		for _, one := range a {
			got := Text{Text: cString(one.data), IsCut: one.isCut()}
			if device := r.devices[one.part]; device != nil && one.part != 0 {
				got.Device = device.Name
			}
			if one.query == cl.ProgramBuildLog {
				text.Logs = append(text.Logs, got)
			} else if one.query == cl.ProgramSource && got.Text != "" {
				text.Source = &got
			}
		}
		if len(text.Logs) == 0 && text.Source == nil {
			return explanation{cause: otherCause}
		}
		e := text.explain(findError)
		e.cause, e.build = cmp.Or(otherCause, e.cause), text
		return e
	}
}

func (b *BuildText) explain(findError func(log string) buildlog.Error) explanation {
	// The log of a device on which the build succeeded may have lines that are not errors.
	var first buildlog.Error
	for _, log := range b.Logs {
		whole := log.Text
		if log.IsCut {
			whole = whole[:strings.LastIndexByte(whole, '\n')+1]
		}
		if found := findError(whole); found.Text != "" && (first.Text == "" || first.Line == 0 && found.Line != 0) {
			first = found
		}
	}
	switch {
	case first.Text != "":
	case slices.ContainsFunc(b.Logs, func(log Text) bool { return log.IsCut }):
		return explanation{cause: fixedCause("the part of the log that was recorded names no error"), namesNoError: true}
	case slices.ContainsFunc(b.Logs, func(log Text) bool { return strings.TrimSpace(log.Text) != "" }):
		return explanation{cause: fixedCause("the log names no error"), namesNoError: true}
	default:
		return explanation{}
	}
	const longestError = 2048
	message, _ := excerpt(first.String(), 0, longestError)
	e := explanation{cause: fixedCause(message)}
	if b.Source != nil && !b.Source.IsCut {
		if line, found := first.LineIn(b.Source.Text); found {
			const reach = 56 // Sources that are written as C strings often have no line ends.
			text, at := excerpt(line, max(first.Column-1, 0), reach)
			e.sourceLine = &SourceLine{first.Line, text, at + 1}
		}
	}
	return e
}

// excerpt returns a copy of the text within reach of a position, marking each cut, and the position in that.
func excerpt(text string, at, reach int) (string, int) {
	if len(text) <= 2*reach {
		return strings.Clone(text), at
	}
	start, end := max(at-reach, 0), min(at+reach, len(text))
	for start > 0 && !utf8.RuneStart(text[start]) && start < at {
		start++
	}
	for end < len(text) && !utf8.RuneStart(text[end]) && end > at {
		end--
	}
	var before, after string
	if start > 0 {
		before = "..."
	}
	if end < len(text) {
		after = "..."
	}
	return before + text[start:end] + after, len(before) + at - start
}

// keepBuildText returns the text, or a stand-in once the report holds too much.
func (r *Report) keepBuildText(text *BuildText) *BuildText {
	if text == nil {
		return nil
	}
	size := 0
	for _, log := range text.Logs {
		size += len(log.Text)
	}
	if text.Source != nil {
		size += len(text.Source.Text)
	}
	if r.textBytes+size > maxTextBytes {
		return &BuildText{IsLeftOut: true}
	}
	r.textBytes += size
	return text
}

// IncludeLogs adds the logs and the sources of failed builds to what is printed, and to the JSON.
func (r *Report) IncludeLogs() {
	for _, failure := range r.Failures {
		failure.Build = failure.build
	}
}
