package edit

import (
	"bytes"
	"encoding/binary"
	"errors"
	"runtime"
	"slices"
	"strings"
	"unicode/utf16"

	"clmux/internal/textfile"
	"clmux/registry/settings"
)

var errEncoding = errors.New("its encoding is damaged; save it as UTF-8")

// encoding turns text into a file's bytes.
type encoding func(text string) []byte

func wide(width int, order binary.AppendByteOrder) encoding {
	return func(text string) (out []byte) {
		for _, r := range text {
			if width == 4 {
				out = order.AppendUint32(out, uint32(r))
				continue
			}
			for _, unit := range utf16.AppendRune(nil, r) {
				out = order.AppendUint16(out, unit)
			}
		}
		return out
	}
}

var encodings = []encoding{
	func(text string) []byte { return []byte(text) },
	wide(2, binary.LittleEndian), wide(2, binary.BigEndian), wide(4, binary.LittleEndian), wide(4, binary.BigEndian),
}

// document is a settings file that can be written back byte for byte.
type document struct {
	encode encoding
	mark   string // its byte-order mark, if any
	lines  []line
}

// line has an empty end only if it is the last.
type line struct {
	settings.Line
	end string
}

// parseDocument takes the lines as the library reads them, and finds the encoding that gives the content back.
func parseDocument(content []byte) (*document, error) {
	parsed := settings.Parse(content)
	for _, encode := range encodings {
		d, rest := &document{encode: encode}, content
		take := func(choices ...string) string {
			for _, text := range choices {
				if after, found := bytes.CutPrefix(rest, encode(text)); found {
					rest = after
					return text
				}
			}
			return ""
		}
		d.mark = take("\uFEFF")
		for _, found := range parsed {
			take(found.Text)
			d.lines = append(d.lines, line{found, take("\r\r\n", "\r\n", "\r", "\n")})
		}
		if bytes.Equal(d.bytes(), content) {
			return d, nil
		}
	}
	return nil, errEncoding
}

func (d *document) bytes() []byte {
	var text strings.Builder
	for _, line := range d.lines {
		text.WriteString(line.Text + line.end)
	}
	return d.encode(d.mark + text.String())
}

// content is bytes for a file that the library is to read. A stray NUL at the
// start makes the encoding a guess, which an edit could change.
func (d *document) content() ([]byte, error) {
	content := d.bytes()
	if len(content) > textfile.MaxSize {
		return nil, errors.New("it would grow too large to be read")
	}
	read := textfile.Lines(content)
	if len(read) < len(d.lines) || !slices.EqualFunc(d.lines, read[:len(d.lines)], func(l line, text string) bool { return l.Text == text }) {
		return nil, errEncoding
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
