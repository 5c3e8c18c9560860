package settings

import (
	"errors"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"clmux/internal/buildoptions"
	"clmux/internal/diag"
	"clmux/internal/files"
	"clmux/internal/textfile"
)

// File returns the path of the settings file in a folder.
func File(folder string) string { return filepath.Join(folder, "clmux.conf") }

// LineKind is what a line of the settings file is.
type LineKind int

// The kinds of line.
const (
	BlankLine   LineKind = iota // or a comment
	SectionLine                 // [program]
	SettingLine                 // key = value
	BadLine
)

// Line is one line of the settings file.
type Line struct {
	Kind LineKind
	Text string
	// Section is the pattern for the programs that the line applies to; empty for all of them.
	Section    Pattern
	Key, Value string
	// Err says what is wrong with a BadLine.
	Err error
}

// noProgram matches no name. It is the section after a bad heading, whose lines were not meant for every program.
const noProgram Pattern = "\x00"

// Parse splits a settings file into its lines.
func Parse(content []byte) []Line {
	var lines []Line
	var section Pattern
	for _, raw := range textfile.Lines(content) {
		line := Line{Text: raw}
		switch text := textfile.Trim(raw); {
		case text == "" || textfile.IsComment(text):
		case text[0] == '[':
			line.Kind = SectionLine
			section, line.Err = parseSection(text)
		default:
			line.Kind = SettingLine
			line.Key, line.Value, line.Err = parseAssignment(text, content)
		}
		if line.Section = section; line.Err != nil {
			line.Kind = BadLine
		}
		lines = append(lines, line)
	}
	return lines
}

func parseSection(text string) (Pattern, error) {
	text, _ = textfile.CutComment(text)
	name, closed := strings.CutSuffix(textfile.Trim(text[1:]), "]")
	name = textfile.Value(name)
	pattern, err := ParsePattern(name)
	switch {
	case !textfile.IsText(name):
		return noProgram, errors.New("the lines under this section are ignored, since " + notUTF8(name).Error())
	case !closed || name == "" || err != nil:
		return noProgram, errors.New("expected a section such as [blender]; the lines under it are ignored")
	case name == "*":
		return "", nil
	default:
		return pattern, nil
	}
}

// KeyOf returns the key that a name stands for. The variable's name serves as a key too.
func KeyOf(name string) string {
	return strings.TrimPrefix(strings.ReplaceAll(strings.ToLower(name), "-", "_"), "clmux_")
}

// parseAssignment parses a line that was decoded from content.
func parseAssignment(text string, content []byte) (key, value string, err error) {
	key, value, found := strings.Cut(text, "=")
	if key = textfile.Trim(key); !textfile.IsText(key) {
		return "", "", notUTF8(key)
	}
	if !found {
		return "", "", errors.New("expected key = value")
	}
	key = KeyOf(key)
	value = valueOf(key, value)
	switch {
	case textfile.IsText(value):
	case (key == "log" || key == "as" || key == "tool") && textfile.IsPath(value, content):
	case isDriverList(key) && slices.ContainsFunc(SplitList(value), textfile.IsText):
	default:
		return key, value, notUTF8(value)
	}
	return key, value, CheckValue(key, value)
}

// valueOf strips the comment, spaces and quotes around a key's value.
func valueOf(key, text string) string {
	if textfile.IsQuoted(text) {
		return textfile.Value(text)
	}
	text, _ = CutComment(key, text)
	return textfile.Trim(text)
}

// CutComment splits a key's value from the comment that follows it. In build options a quote may open anywhere, as in
// -DNAME="a #1".
func CutComment(key, text string) (value, comment string) {
	if key != "build_options" || textfile.IsQuoted(text) {
		return textfile.CutComment(text)
	}
	for option, rest := buildoptions.Cut(text); option != ""; option, rest = buildoptions.Cut(rest) {
		if start := len(text) - len(rest) - len(option); option[0] == '#' && start > 0 {
			return text[:start], text[start:]
		}
	}
	return text, ""
}

func notUTF8(value string) error { return errors.New(quote(diag.Escape(value)) + textfile.NotUTF8) }

func isDriverList(key string) bool { return key == "disable" || key == "select" }

// dropUnreadableNames reports the names that are not valid text and keeps the others. One bad name must not discard a
// list that disables a broken driver.
func (s *Settings) dropUnreadableNames(list *Assignment) {
	if textfile.IsText(list.Value) {
		return
	}
	var kept []string
	for item := range strings.SplitSeq(list.Value, ",") {
		if name := textfile.Value(item); textfile.IsText(name) {
			kept = append(kept, item)
		} else {
			s.Problems = append(s.Problems, Problem{list.Origin, notUTF8(name).Error()})
		}
	}
	list.Value = textfile.Trim(strings.Join(kept, ","))
}

// applyFile applies the lines that are for every program, and then the sections for this program, which override
// them.
func (s *Settings) applyFile(path string, programNames func() []string) {
	content, err := files.ReadSmall(path, textfile.MaxSize)
	if err != nil {
		if !files.IsAbsent(err) {
			s.Problems = append(s.Problems, Problem{path, err.Error()})
		}
		return
	}
	var names []string
	isThisProgram := func(section Pattern) bool {
		if names == nil {
			names = programNames()
		}
		return slices.ContainsFunc(names, section.matchesProgram)
	}
	var general, particular []Assignment
	for i, line := range Parse(content) {
		assignment := Assignment{Key: line.Key, Value: line.Value, Origin: path + ":" + strconv.Itoa(i+1)}
		if line.Kind == SettingLine && isDriverList(line.Key) {
			s.dropUnreadableNames(&assignment)
		}
		switch {
		case line.Kind == BadLine:
			s.Problems = append(s.Problems, Problem{assignment.Origin, line.Err.Error()})
		case line.Kind != SettingLine:
		case line.Section == "":
			general = append(general, assignment)
		case isThisProgram(line.Section):
			particular = append(particular, assignment)
		}
	}
	for _, assignment := range append(general, particular...) {
		s.apply(assignment)
	}
}
