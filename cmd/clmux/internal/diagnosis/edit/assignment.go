package edit

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"clmux/internal/textfile"
	"clmux/registry/settings"
)

// This file sets and unsets one key of a document, for every program or in one section.

// Setting names a line of the settings file.
type Setting struct {
	// Section is the pattern for the programs that it applies to; empty for all of them.
	Section settings.Pattern
	Key     string
}

func (s Setting) isInSection(l line) bool {
	return strings.EqualFold(string(l.Section), string(s.Section))
}

// isOn reports whether a line assigns to the setting, even if its value is invalid.
func (s Setting) isOn(l line) bool { return l.Key == s.Key && s.isInSection(l) }

// SectionFor returns the section for a program's name or a glob, if the file can hold it.
func SectionFor(program string) (settings.Pattern, error) {
	if _, err := settings.ParsePattern(program); err != nil || program == "*" {
		return "", err
	}
	if heading := settings.Parse([]byte("[" + program + "]"))[0]; heading.Err != nil || string(heading.Section) != program {
		return "", fmt.Errorf("%q cannot head a section; write ? for a #, quote or other such character", program)
	}
	return settings.Pattern(program), nil
}

// CheckValue returns an error if a value is invalid, or would not read back from the file as it is.
func CheckValue(key, value string) error {
	if !textfile.IsText(value) {
		return errors.New("a value must be one line of UTF-8 text")
	}
	if err := settings.CheckValue(key, value); err != nil {
		return err
	}
	_, err := formatAssignment(key+" ", value, "")
	return err
}

// formatAssignment returns a line that reads back as the value. It adds quotes only if it must.
func formatAssignment(name, value, comment string) (string, error) {
	for _, quoted := range []string{value, `"` + value + `"`, "'" + value + "'", "“" + value + "”"} {
		text := strings.TrimRight(name+"= "+quoted, " ") + comment
		if read := settings.Parse([]byte(text))[0]; read.Err == nil && read.Value == value {
			return text, nil
		}
	}
	return "", fmt.Errorf("the settings file cannot hold the value %q", value)
}

// splitAssignment returns what comes before a line's "=", and its comment with the space before that.
func splitAssignment(text string) (name, comment string) {
	name, rest, _ := strings.Cut(text, "=")
	value, comment := settings.CutComment(settings.KeyOf(textfile.Trim(name)), rest)
	if comment != "" {
		comment = value[len(strings.TrimRight(value, " \t")):] + comment
	}
	return name, comment
}

// set changes the setting's last line, which is the one that takes effect, or adds a line.
func (d *document) set(s Setting, value string) (changed bool, err error) {
	at := d.lastIndex(s.isOn)
	if at >= 0 {
		if d.lines[at].Err == nil && d.lines[at].Value == value {
			return false, nil
		}
		name, comment := splitAssignment(d.lines[at].Text)
		text, err := formatAssignment(name, value, comment)
		d.lines[at].Line = settings.Line{Text: text}
		return true, err
	}
	text, err := formatAssignment(s.Key+" ", value, "")
	switch at = d.lastIndex(func(l line) bool { return l.Kind != settings.BlankLine && s.isInSection(l) }); {
	case s.Section == "":
		d.insert(text)
	case at >= 0:
		d.insertAt(at+1, text)
	default:
		if end := d.end(); end > 0 && !d.lines[end-1].isEmpty() {
			d.insertAt(end, "")
		}
		d.insertAt(d.end(), "["+string(s.Section)+"]")
		d.insertAt(d.end(), text)
	}
	return true, err
}

// unset deletes each of the setting's lines, but for its comment.
func (d *document) unset(s Setting) (changed bool) {
	for at := d.lastIndex(s.isOn); at >= 0; at = d.lastIndex(s.isOn) {
		changed = true
		if _, comment := splitAssignment(d.lines[at].Text); comment != "" {
			d.lines[at].Line = settings.Line{Text: strings.TrimLeft(comment, " \t"), Section: s.Section}
		} else if d.lines = slices.Delete(d.lines, at, at+1); s.Section != "" {
			d.dropSectionIfEmpty(at)
		}
	}
	return changed
}

// dropSectionIfEmpty deletes the heading just before a position if nothing is left under it, and it has no comment.
func (d *document) dropSectionIfEmpty(at int) {
	heading, end := at-1, at
	for end < d.end() && d.lines[end].isEmpty() {
		end++
	}
	_, comment := textfile.CutComment(d.lines[heading].Text)
	if d.lines[heading].Kind != settings.SectionLine || comment != "" || end < d.end() && d.lines[end].Kind != settings.SectionLine {
		return
	}
	if end == d.end() && heading > 0 && d.lines[heading-1].isEmpty() {
		heading--
	}
	d.lines = slices.Delete(d.lines, heading, end)
}

func (d *document) lastIndex(matches func(line) bool) int {
	for i, l := range slices.Backward(d.lines) {
		if matches(l) {
			return i
		}
	}
	return -1
}
