package textfile

import (
	"strings"
	"unicode"
)

// LineEnds returns the line endings that Lines accepts, longest first. The first results from copying a CRLF file in
// text mode.
func LineEnds() []string { return []string{"\r\r\n", "\r\n", "\r", "\n"} }

// Lines decodes a file's content and splits it into lines.
func Lines(content []byte) []string {
	text := Decode(content)
	for _, end := range LineEnds() {
		text = strings.ReplaceAll(text, end, "\n")
	}
	return strings.Split(text, "\n")
}

// Trim removes white space around text, and also the zero-width marks and Ctrl+Z that pasting, concatenating files
// and old editors leave behind.
func Trim(text string) string {
	return strings.TrimFunc(text, func(r rune) bool {
		return unicode.IsSpace(r) || strings.ContainsRune("\x1A\u200B\u200E\u200F\u2060\uFEFF", r)
	})
}

// IsComment reports whether a trimmed line is a comment.
func IsComment(line string) bool {
	// "//usr/lib/x.so" is a path.
	return strings.HasPrefix(line, "#") || strings.HasPrefix(line, ";") || line == "//" || strings.HasPrefix(line, "// ")
}

// CutComment splits a value from the comment that follows it: a # after a
// space and outside quotes.
func CutComment(text string) (value, comment string) {
	for i := skipQuoted(text, 0); i < len(text); i = nextUnquoted(text, i) {
		if text[i] == '#' && i > 0 && (text[i-1] == ' ' || text[i-1] == '\t') {
			return text[:i], text[i:]
		}
	}
	return text, ""
}

// Split splits text at each separator that is outside quotes.
func Split(text string, separator byte) []string {
	var parts []string
	start := 0
	for i := skipQuoted(text, 0); i < len(text); i = nextUnquoted(text, i) {
		if text[i] == separator {
			parts, start = append(parts, text[start:i]), i+1
		}
	}
	return append(parts, text[start:])
}

// nextUnquoted returns the index of the first byte after i that is outside quotes.
// A quote opens only where an item of a list can begin, so an apostrophe is text.
func nextUnquoted(text string, i int) int {
	if text[i] == ',' || text[i] == ':' || text[i] == '|' {
		return skipQuoted(text, i+1)
	}
	return i + 1
}

func skipQuoted(text string, i int) int {
	_, length, _ := leadingQuote(text[i:])
	return i + length
}

// IsQuoted reports whether one pair of quotes encloses a value.
func IsQuoted(text string) bool {
	text, _ = CutComment(text)
	text = Trim(text)
	_, length, quoted := leadingQuote(text)
	return quoted && length == len(text)
}

// leadingQuote returns the quoted text that text begins with, and its length with the quotes.
func leadingQuote(text string) (inner string, length int, ok bool) {
	for _, pair := range [][2]string{{`"`, `"`}, {"'", "'"}, {"“", "”"}, {"‘", "’"}} {
		if rest, opens := strings.CutPrefix(Trim(text), pair[0]); opens {
			if inner, _, closes := strings.Cut(rest, pair[1]); closes {
				return inner, strings.Index(text, pair[0]) + len(pair[0]) + len(inner) + len(pair[1]), true
			}
		}
	}
	return "", 0, false
}

// Value strips the comment, spaces and quotes around a value.
func Value(text string) string {
	text, _ = CutComment(text)
	text = Trim(text)
	if inner, length, quoted := leadingQuote(text); quoted && length == len(text) {
		return Trim(inner)
	}
	return text
}
