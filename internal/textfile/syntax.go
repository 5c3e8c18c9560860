package textfile

import (
	"strings"
	"unicode"
)

// LineEnds are the ends that Lines accepts, longest first. A text-mode copy of a CRLF file has the first.
func LineEnds() []string { return []string{"\r\r\n", "\r\n", "\r", "\n"} }

// Lines decodes a file's content and splits it into lines.
func Lines(content []byte) []string {
	text := Decode(content)
	for _, end := range LineEnds() {
		text = strings.ReplaceAll(text, end, "\n")
	}
	return strings.Split(text, "\n")
}

// Trim drops the spaces around text, and what pasting, joining files and old
// editors leave there: zero-width marks and Ctrl+Z.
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
	start := 0
	if _, length, quoted := leadingQuote(text); quoted {
		start = length
	}
	for i := max(start, 1); i < len(text); i++ {
		if text[i] == '#' && (text[i-1] == ' ' || text[i-1] == '\t') {
			return text[:i], text[i:]
		}
	}
	return text, ""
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
