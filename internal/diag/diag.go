// Package diag writes the debug output, and only when asked.
package diag

import (
	"strconv"
	"sync"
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
)

// Log writes lines. A nil Log writes nothing.
type Log struct {
	topics Topics
	write  func([]byte) error
	mutex  sync.Mutex
	line   []byte // reused, since the library runs without a collector
}

// New returns a Log that hands each line to write.
func New(topics Topics, write func(line []byte) error) *Log {
	return &Log{topics: topics, write: write}
}

// Open returns a Log to the file at path, or to standard error if path is empty or unusable.
func Open(topics Topics, path string) *Log {
	if topics == 0 {
		return nil
	}
	log := New(topics, files.WriteStderr)
	if path == "" {
		return log
	}
	if file, err := files.NewAppender(path); err != nil {
		log.Print(topics, "cannot write the log to ", path, ": ", err.Error())
	} else {
		log.write = file.Append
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
	l.Compose(func(line []byte) []byte {
		for _, part := range parts {
			line = AppendEscaped(line, part)
		}
		return line
	})
}

// Compose writes the line that build appends. Build must escape what it does not own.
func (l *Log) Compose(build func(line []byte) []byte) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	l.line = append(build(append(l.line[:0], "clmux: "...)), '\n')
	_ = l.write(l.line) // There is nowhere left to report a failure.
}

// Escape makes text safe for a terminal: what is not printable becomes \xNN or \uNNNN.
func Escape(text string) string { return string(AppendEscaped(nil, text)) }

// AppendEscaped is Escape into a buffer.
func AppendEscaped(out []byte, text string) []byte {
	for len(text) > 0 {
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
		text = text[size:]
	}
	return out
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
