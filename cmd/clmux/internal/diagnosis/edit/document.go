package edit

import (
	"errors"
	"fmt"
	"runtime"
	"slices"
	"strings"

	"clmux/internal/textfile"
	"clmux/registry/settings"
)

const byteOrderMark = "\uFEFF"

// document is a settings file that is written back as UTF-8, with its other lines unchanged.
type document struct {
	original []byte
	// marked is whether it is written with a byte-order mark. One that had to be
	// decoded gets a mark, without which Windows programs may misread UTF-8.
	marked bool
	// converted is whether writing it changes its encoding.
	converted bool
	lines     []line
}

// line has an empty end only if it is the last.
type line struct {
	settings.Line
	end string
}

// parseDocument takes the lines as the library reads them, and notes how each ends.
func parseDocument(content []byte) *document {
	rest := textfile.Decode(content)
	d := &document{original: content, marked: rest != string(content)}
	d.converted = d.marked && byteOrderMark+rest != string(content)
	for _, parsed := range settings.Parse(content) {
		rest = rest[len(parsed.Text):]
		var end string
		for _, end = range append(textfile.LineEnds(), "") {
			if strings.HasPrefix(rest, end) {
				break
			}
		}
		d.lines, rest = append(d.lines, line{parsed, end}), rest[len(end):]
	}
	return d
}

// content returns the file to write.
func (d *document) content() ([]byte, error) {
	var content []byte
	for _, line := range d.lines {
		content = append(content, line.Text+line.end...)
	}
	// Deleting the first line can bring bytes to the front that look like another mark.
	if d.marked || textfile.Decode(content) != string(content) {
		content = append([]byte(byteOrderMark), content...)
	}
	if len(content) > textfile.MaxSize {
		return nil, errors.New("it would grow too large to be read")
	}
	// What is left of an unreadable wide path must not pass for a path's own bytes.
	for i, line := range d.lines {
		if line.Kind == settings.BadLine && settings.Parse([]byte(byteOrderMark + line.Text))[0].Err == nil {
			return nil, fmt.Errorf("line %d: %w", i+1, line.Err)
		}
	}
	return content, nil
}

// assignments returns the positions of the lines that set a key for every program. The last is in force.
func (d *document) assignments(key string) []int {
	var positions []int
	for i, line := range d.lines {
		if line.Kind == settings.SettingLine && line.Key == key && line.Section == "" {
			positions = append(positions, i)
		}
	}
	return positions
}

// list returns the items of a key for every program, and whether the document sets it.
func (d *document) list(key string) ([]string, bool) {
	positions := d.assignments(key)
	if len(positions) == 0 {
		return nil, false
	}
	return settings.SplitList(d.lines[positions[len(positions)-1]].Value), true
}

// setList gives a key its items for every program. A line that would only repeat
// what is inherited is dropped, so that later changes there still come through.
func (d *document) setList(key string, items, inherited []string) {
	value, positions := strings.Join(items, ", "), d.assignments(key)
	if len(positions) == 0 {
		if !slices.Equal(items, inherited) {
			d.insert(strings.TrimSpace(key + " = " + value))
		}
		return
	}
	at := positions[len(positions)-1]
	name, rest, _ := strings.Cut(d.lines[at].Text, "=")
	old, comment := textfile.CutComment(rest)
	if comment != "" {
		comment = old[len(strings.TrimRight(old, " \t")):] + comment
	} else if len(positions) == 1 && slices.Equal(items, inherited) {
		d.lines = slices.Delete(d.lines, at, at+1)
		return
	}
	d.lines[at].Text = strings.TrimRight(name+"= "+value, " ") + comment
}

// insert adds a line before the first section, and before the comments that lead up to that.
func (d *document) insert(text string) {
	end := "\n"
	if d.lines[0].end != "" {
		end = d.lines[0].end
	} else if runtime.GOOS == "windows" {
		end = "\r\n"
	}
	at := slices.IndexFunc(d.lines, func(l line) bool { return l.Kind == settings.SectionLine || l.Section != "" })
	switch last := &d.lines[len(d.lines)-1]; {
	case at >= 0:
		for at > 0 && d.lines[at-1].Kind == settings.BlankLine {
			at--
		}
	case last.Text == "":
		at = len(d.lines) - 1
	default:
		at, last.end = len(d.lines), end
	}
	d.lines = slices.Insert(d.lines, at, line{settings.Line{Text: text}, end})
}
