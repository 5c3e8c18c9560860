// Package textfile reads the lines, comments and quotes that .icd, .lay and settings files share.
package textfile

import (
	"bytes"
	"strings"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"
)

// MaxSize is the most that an .icd, .lay or settings file may hold.
const MaxSize = 64 << 10

// Lines splits a file's content as an editor would show it, whatever its
// encoding and line ends. Bytes that are not UTF-8 are kept: paths are bytes.
func Lines(content []byte) []string {
	text := strings.ReplaceAll(decode(content), "\r\r\n", "\n")
	text = strings.ReplaceAll(strings.ReplaceAll(text, "\r\n", "\n"), "\r", "\n")
	return strings.Split(strings.TrimPrefix(text, "\uFEFF"), "\n")
}

// decode tells UTF-16 and UTF-32 by their byte-order mark or, without one, by
// the zero bytes around an ASCII first character.
func decode(content []byte) string {
	zeroAt := func(i int) bool { return i < len(content) && content[i] == 0 }
	starts := func(mark string) bool { return bytes.HasPrefix(content, []byte(mark)) }
	switch {
	case zeroAt(0) && zeroAt(1):
		return decodeUnits(content, 4, true)
	case zeroAt(2) && zeroAt(3) && (zeroAt(1) || starts("\xFF\xFE")):
		return decodeUnits(content, 4, false)
	case zeroAt(0) || starts("\xFE\xFF"):
		return decodeUnits(content, 2, true)
	case zeroAt(1) || starts("\xFF\xFE"):
		return decodeUnits(content, 2, false)
	default:
		return string(content)
	}
}

func decodeUnits(content []byte, width int, bigEndian bool) string {
	var runes []rune
	for ; len(content) >= width; content = content[width:] {
		var unit rune
		for i := range width {
			if !bigEndian {
				i = width - 1 - i
			}
			unit = unit<<8 | rune(content[i])
		}
		if last := len(runes) - 1; last >= 0 && utf16.DecodeRune(runes[last], unit) != utf8.RuneError {
			runes[last] = utf16.DecodeRune(runes[last], unit)
		} else {
			runes = append(runes, unit)
		}
	}
	return string(runes)
}

// FromWindows1252 reads text that is not UTF-8 as a Western editor would have saved it.
func FromWindows1252(text string) string {
	if utf8.ValidString(text) {
		return text
	}
	high := []rune("€\u0081‚ƒ„…†‡ˆ‰Š‹Œ\u008dŽ\u008f\u0090‘’“”•–—˜™š›œ\u009džŸ")
	runes := make([]rune, len(text))
	for i := range len(text) {
		if runes[i] = rune(text[i]); text[i] >= 0x80 && text[i] < 0xA0 {
			runes[i] = high[text[i]-0x80]
		}
	}
	return string(runes)
}

// Trim drops the spaces around text, and what pasting, joining files and old editors leave
// behind: zero-width marks, NULs and Ctrl+Z.
func Trim(text string) string {
	return strings.TrimFunc(text, func(r rune) bool {
		return unicode.IsSpace(r) || strings.ContainsRune("\x00\x1A\u200B\u200E\u200F\u2060\uFEFF", r)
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
