// Package buildlog finds the first error in the log of a failed build, and its line in the source.
package buildlog

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// Error is a compiler's or a linker's complaint.
type Error struct {
	Text string
	// File is empty for the program's own source. Line is 0 if the complaint has no place.
	File         string
	Line, Column int
	// echo is the source line that the compiler printed with it, if any.
	echo string
}

var (
	// Clang puts the place first. PoCL puts it after the severity, and adds where a macro was spelt.
	placeFirst    = regexp.MustCompile(`^(?P<file>.*?):(?P<line>\d+):(?P<column>\d+): (?:fatal )?(?P<severity>error|warning|note|remark): (?P<text>.*)`)
	severityFirst = regexp.MustCompile(`^(?P<severity>error|warning): (?P<file>.*?):(?P<line>\d+):(?P<column>\d+)(?: <Spelling=.*?>)?: (?P<text>.*)`)
	// severity matches the labels of other tools, such as "ptxas fatal   :" and "[Error]".
	severity = regexp.MustCompile(`(?i)\b(error|fatal|warning|note|remark|info) *[:\]]`)
	// ownSource matches what drivers call the program's own source. Intel's number their programs.
	ownSource = regexp.MustCompile(`^(<kernel>|<source>|<program source>|<stdin>|input\.cl|\d+|.*[/\\](tempfile[_-]\w+\.cl|CompileSource))$`)
	caret     = regexp.MustCompile(`^[ |]*[ ~]*\^[ ~]*$`)
	gutter    = regexp.MustCompile(`^ *\d* \| `)
	complaint = regexp.MustCompile(`(?i)unresolved|undefined|cannot find|not found|unrecognized|invalid|unsupported`)
	// progress matches the lines that say only how far the build got.
	progress = regexp.MustCompile(`(?i)^(.* (started|done)|done\.|(compilation|linking) failed|options used by .*|failed to build device program|` +
		`device .* failed to build the program.*|in file included from .*|\d+ (warning|error)s? .*generated\.|.*:)$`)
	// respelt matches what may differ between a line and its echo.
	respelt       = regexp.MustCompile(`<(U\+)?[0-9A-F]{2,6}>|[^!-~]`)
	lineDirective = regexp.MustCompile(`^[ \t]*#[ \t]*(line\b|\d)`)
)

func linesOf(text string) []string {
	return strings.Split(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(text), "\n")
}

// FirstError returns the first error in a log. Where nothing is labelled as one, as with most link errors, it returns
// the first line that complains, or else the first that is neither a warning nor a sign of progress. Text is empty if
// there is none.
func FirstError(log string) Error {
	lines := linesOf(log)
	isEcho := func(i int) bool {
		return i+1 < len(lines) && caret.MatchString(lines[i+1]) && !placeFirst.MatchString(lines[i]) ||
			i > 0 && i+1 < len(lines) && caret.MatchString(lines[i+1]) && placeFirst.MatchString(lines[i-1])
	}
	var complains, other string
	for i, raw := range lines {
		line := strings.TrimSpace(raw)
		isFixIt := i > 0 && caret.MatchString(lines[i-1]) && strings.HasPrefix(raw, " ")
		if line == "" || isEcho(i) || isFixIt || caret.MatchString(raw) || gutter.MatchString(raw) {
			continue
		}
		if found, level := parse(line); level == "error" {
			if isEcho(i + 1) {
				found.echo = gutter.ReplaceAllString(lines[i+1], "")
			}
			return found
		} else if level != "" || progress.MatchString(line) {
			continue
		}
		if complains == "" && complaint.MatchString(line) {
			complains = line
		}
		if other == "" {
			other = line
		}
	}
	if complains != "" {
		return Error{Text: complains}
	}
	return Error{Text: other}
}

// LastComplaint returns the last line that FirstError would return if it stood alone.
func LastComplaint(log string) Error {
	for _, line := range slices.Backward(linesOf(log)) {
		if found := FirstError(line); found.Text != "" {
			return found
		}
	}
	return Error{}
}

// parse returns a line's severity, or "" if it has none or is only a heading.
func parse(line string) (found Error, level string) {
	for _, form := range []*regexp.Regexp{severityFirst, placeFirst} {
		if match := form.FindStringSubmatch(line); match != nil {
			part := func(name string) string { return match[form.SubexpIndex(name)] }
			found = Error{Text: part("text"), File: part("file")}
			found.Line, _ = strconv.Atoi(part("line"))
			found.Column, _ = strconv.Atoi(part("column"))
			if ownSource.MatchString(found.File) {
				found.File = ""
			} else if found.File == "" {
				found.Line = 0
			}
			return found, part("severity")
		}
	}
	at := severity.FindStringSubmatchIndex(line)
	if at == nil || at[1] == len(line) {
		return Error{}, ""
	}
	return Error{Text: line}, strings.Replace(strings.ToLower(line[at[2]:at[3]]), "fatal", "error", 1)
}

func (e Error) String() string {
	switch {
	case e.Line == 0:
		return e.Text
	case e.File == "":
		return "error at line " + strconv.Itoa(e.Line) + ", column " + strconv.Itoa(e.Column) + ": " + e.Text
	}
	return "error at " + e.File + ":" + strconv.Itoa(e.Line) + ":" + strconv.Itoa(e.Column) + ": " + e.Text
}

// LineIn returns the error's line of a program's whole source, if it is certain which that is.
func (e Error) LineIn(source string) (line string, found bool) {
	lines := linesOf(source)
	if e.File != "" || e.Line < 1 || e.Line > len(lines) || slices.ContainsFunc(lines, lineDirective.MatchString) {
		return "", false
	}
	line = lines[e.Line-1]
	// A driver that puts lines of its own before the source shows it by its echo, of which Clang may cut either end.
	squeezed := func(text string) string { return respelt.ReplaceAllString(text, "") }
	echo := strings.TrimSuffix(strings.TrimPrefix(squeezed(e.echo), "..."), "...")
	return line, strings.TrimSpace(line) != "" && e.Column <= len(line)+1 && strings.Contains(squeezed(line), echo)
}
