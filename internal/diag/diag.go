// Package diag writes the debug output, and only when asked.
package diag

import (
	"strconv"
	"time"
	"unicode"
	"unicode/utf8"

	"clmux/internal/files"
)

// Topics is a set of things to log.
type Topics uint8

// The topics of CLMUX_DEBUG.
const (
	Drivers Topics = 1 << iota
	Errors
	Calls

	AnyTopic = Drivers | Errors | Calls
)

// Log writes lines. A nil Log writes nothing. It takes no lock and allocates
// nothing, so a signal handler may log while its own thread does.
type Log struct {
	topics Topics
	file   *files.Appender // or nil, for standard error
}

// Open returns a Log to the file at path, in which %p is the process ID, or to standard error if path is empty or unusable.
func Open(topics Topics, path string) *Log {
	if topics == 0 {
		return nil
	}
	files.PrepareWrites()
	log := &Log{topics: topics}
	if path == "" {
		return log
	}
	explainWait := func() { log.Print(topics, "waiting for a reader of the log ", path) }
	if file, err := files.NewAppender(path, explainWait); err != nil {
		log.Print(topics, "cannot write the log to ", path, ": ", err.Error())
	} else {
		log.file = file
	}
	return log
}

// Wants reports whether any of the topics is logged.
func (l *Log) Wants(topics Topics) bool { return l != nil && l.topics&topics != 0 }

// Print writes the parts, escaped, as one line.
func (l *Log) Print(topics Topics, parts ...string) {
	if !l.Wants(topics) {
		return
	}
	var buffer Buffer
	line := buffer.Begin()
	for _, part := range parts {
		for part != "" {
			if len(line)+longestEscape >= len(buffer) {
				l.Write(line)
				line = line[:0]
			}
			line, part = appendEscapedRune(line, part)
		}
	}
	l.End(line)
}

// Buffer is room for a line on the caller's stack. A longer one is written in pieces.
type Buffer [2048]byte

// Begin starts a line, to which the caller appends. The caller must escape any text that comes from outside the library.
func (b *Buffer) Begin() []byte { return append(b[:0], "clmux: "...) }

// End writes a line that Begin started.
func (l *Log) End(line []byte) { l.Write(append(line, '\n')) }

// Write writes text as it is, with no prefix or escaping. It ignores a failure, since there is nowhere to report it.
func (l *Log) Write(text []byte) {
	if l.file != nil {
		_ = l.file.Append(text)
	} else {
		_ = files.WriteStderr(text)
	}
}

// Escape makes text safe for a terminal: what is not printable becomes \xNN or \uNNNN.
func Escape(text string) string { return string(AppendEscaped(nil, text)) }

// AppendEscaped is Escape into a buffer.
func AppendEscaped(out []byte, text string) []byte {
	for text != "" {
		out, text = appendEscapedRune(out, text)
	}
	return out
}

const longestEscape = len(`\UNNNNNNNN`)

// appendEscapedRune appends the first character of text, escaped, and also returns the rest of text.
func appendEscapedRune(out []byte, text string) (_ []byte, rest string) {
	r, size := utf8.DecodeRuneInString(text)
	switch {
	case r == '\n':
		out = append(out, `\n`...)
	case size == 1 && (r == utf8.RuneError || unicode.IsControl(r)):
		out = appendHex(append(out, `\x`...), rune(text[0]), 2)
	case strconv.IsGraphic(r):
		out = append(out, text[:size]...)
	case r > 0xFFFF:
		out = appendHex(append(out, `\U`...), r, 8)
	default:
		out = appendHex(append(out, `\u`...), r, 4)
	}
	return out, text[size:]
}

func appendHex(out []byte, value rune, digits int) []byte {
	for shift := 4 * (digits - 1); shift >= 0; shift -= 4 {
		out = append(out, "0123456789abcdef"[value>>shift&0xF])
	}
	return out
}

// Milliseconds formats a duration as "1.23 ms".
func Milliseconds(d time.Duration) string {
	hundredths := int(d / (10 * time.Microsecond))
	return strconv.Itoa(hundredths/100) + "." + strconv.Itoa(hundredths/10%10) + strconv.Itoa(hundredths%10) + " ms"
}
