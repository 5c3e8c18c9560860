// Package textfile reads what .icd, .lay and settings files share: their
// encoding, lines, comments and quotes.
package textfile

import (
	"bytes"
	"runtime"
	"strings"
	"unicode"
	"unicode/utf8"

	encoding "golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// MaxSize is the most that an .icd, .lay or settings file may hold.
const MaxSize = 64 << 10

// NotUTF8 ends the message for a value that fails IsText or IsPath.
const NotUTF8 = " is not UTF-8 text; save the file as UTF-8"

// Decode converts text that has a byte-order mark to UTF-8, and drops NUL bytes. Dropping them lets UTF-32 be read as
// UTF-16, and makes ASCII readable at any width without a mark. Other bytes are unchanged.
func Decode(content []byte) string {
	// Neither decoder fails: damaged UTF-16 becomes U+FFFD.
	text, _, _ := transform.Bytes(encoding.BOMOverride(transform.Nop), bytes.TrimLeft(content, "\x00"))
	return strings.ReplaceAll(string(text), "\x00", "")
}

// IsText reports whether a decoded value is UTF-8 with no control character but tabs.
func IsText(value string) bool {
	return utf8.ValidString(value) && !strings.ContainsFunc(value, func(r rune) bool { return r != '\t' && unicode.IsControl(r) })
}

// IsPath reports whether a value decoded from content can name a file. Outside Windows a path need not be UTF-8,
// provided that decoding left its bytes unchanged.
func IsPath(value string, content []byte) bool {
	return IsText(value) || runtime.GOOS != "windows" && bytes.Contains(content, []byte(value))
}
