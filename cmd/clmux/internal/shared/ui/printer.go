// Package ui writes the tool's output: aligned, coloured only on a terminal,
// and with every control character from a driver or file escaped.
package ui

import (
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/mattn/go-runewidth"
	"golang.org/x/term"

	"clmux/internal/diag"
)

// Style is the parameter of an ANSI colour sequence.
type Style string

// The styles.
const (
	Plain  Style = ""
	Bold   Style = "1"
	Dim    Style = "2"
	Red    Style = "1;31"
	Green  Style = "32"
	Yellow Style = "1;33"
	Cyan   Style = "36"
)

// Span is text in one style.
type Span struct {
	Style Style
	Text  string
}

// Of returns text in the style.
func (s Style) Of(text string) Span { return Span{s, text} }

// Printer writes lines to a stream.
type Printer struct {
	out    io.Writer
	colour bool
	width  int // the terminal's width; 0 if the stream is not a terminal, and lines are then not wrapped
	err    error
}

// NewPrinter returns a Printer that wraps and colours its output only if the stream is a terminal.
func NewPrinter(stream io.Writer) *Printer {
	width, capable := 0, false
	if file, isFile := stream.(*os.File); isFile {
		width, capable = terminal(file)
	}
	return &Printer{out: stream, width: width, colour: capable && os.Getenv("NO_COLOR") == ""}
}

// terminal returns a terminal's width, and whether it supports escape sequences.
func terminal(stream *os.File) (width int, capable bool) {
	if !term.IsTerminal(int(stream.Fd())) {
		return 0, false
	}
	width, _, _ = term.GetSize(int(stream.Fd()))
	return width, os.Getenv("TERM") != "dumb" && enableSequences(stream)
}

// IsInteractive reports whether output to a stream may appear on the screen, directly or through a pager. That is true
// of anything but a regular file.
func IsInteractive(stream *os.File) bool {
	info, err := stream.Stat()
	return err != nil || !info.Mode().IsRegular()
}

// Err returns the first failure to write.
func (p *Printer) Err() error { return p.err }

func (p *Printer) write(text string) {
	if p.err == nil {
		_, p.err = io.WriteString(p.out, text)
	}
}

// Line writes the spans as one line.
func (p *Printer) Line(spans ...Span) {
	var line strings.Builder
	for _, span := range spans {
		text := diag.Escape(span.Text)
		if p.colour && span.Style != Plain && text != "" {
			text = "\x1b[" + string(span.Style) + "m" + text + "\x1b[0m"
		}
		line.WriteString(text)
	}
	p.write(strings.TrimRight(line.String(), " ") + "\n")
}

func widthOf(text string) int { return runewidth.StringWidth(diag.Escape(text)) }

// Pad fills a span with spaces up to a width.
func Pad(span Span, width int) []Span {
	return []Span{span, Plain.Of(strings.Repeat(" ", max(0, width-widthOf(span.Text))))}
}

// Paragraph writes a prefix and then text. On a terminal the text wraps, with later lines indented by the prefix's
// width.
func (p *Printer) Paragraph(prefix []Span, text Span) {
	indent := 0
	for _, span := range prefix {
		indent += widthOf(span.Text)
	}
	const narrowest, widest = 20, 120
	room := min(p.width-1, widest) - indent
	var words []string
	for word := range strings.SplitSeq(text.Text, " ") {
		if room >= narrowest && len(words) > 0 && widthOf(strings.Join(words, " ")+" "+word) > room {
			p.Line(append(prefix, text.Style.Of(strings.Join(words, " ")))...)
			prefix, words = Pad(Span{}, indent), nil
		}
		words = append(words, word)
	}
	p.Line(append(prefix, text.Style.Of(strings.Join(words, " ")))...)
}

// Say writes an unindented paragraph.
func (p *Printer) Say(style Style, text string) { p.Paragraph(nil, style.Of(text)) }

// Columns returns a function that writes any of the rows aligned with the others. The last cell wraps.
func (p *Printer) Columns(indent int, rows [][]Span) func(row []Span) {
	var widths []int
	for _, row := range rows {
		for i, cell := range row[:len(row)-1] {
			if i == len(widths) {
				widths = append(widths, 0)
			}
			widths[i] = max(widths[i], widthOf(cell.Text)+2)
		}
	}
	return func(row []Span) {
		prefix := Pad(Span{}, indent)
		for i, cell := range row[:len(row)-1] {
			prefix = append(prefix, Pad(cell, widths[i])...)
		}
		p.Paragraph(prefix, row[len(row)-1])
	}
}

// Table writes the rows aligned.
func (p *Printer) Table(indent int, rows [][]Span) {
	write := p.Columns(indent, rows)
	for _, row := range rows {
		write(row)
	}
}

// Count returns "1 device" or "2 devices".
func Count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprintf("%d %s", n, noun)
}

// And joins items as "a, b and c".
func And(items []string) string {
	if last := len(items) - 1; last > 0 {
		return strings.Join(items[:last], ", ") + " and " + items[last]
	}
	return strings.Join(items, "")
}
