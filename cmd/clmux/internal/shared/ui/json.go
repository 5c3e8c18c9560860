package ui

import (
	"bufio"
	"encoding/json"
	"fmt"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
)

// JSON writes a value as indented JSON. It escapes every non-graphic character, more than JSON requires, so that a
// terminal cannot interpret any.
func (p *Printer) JSON(value any) {
	if text, err := appendJSON(nil, value, "  "); err != nil {
		p.err = err
	} else {
		p.write(string(text))
	}
}

// WriteJSONLine writes a value as Printer.JSON does, but on one line. It ignores errors, so the value must be
// encodable.
func WriteJSONLine(out *bufio.Writer, value any) {
	line, _ := appendJSON(out.AvailableBuffer(), value, "")
	_, _ = out.Write(line)
}

// AppendJSONString appends text, quoted and escaped as by Printer.JSON.
func AppendJSONString(out []byte, text string) []byte {
	out, _ = appendJSON(out, text, "")
	return out[:len(out)-len("\n")]
}

func appendJSON(out []byte, value any, indent string) ([]byte, error) {
	var encoded strings.Builder
	encoder := json.NewEncoder(&encoded)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", indent)
	err := encoder.Encode(value)
	for _, r := range encoded.String() {
		if r == '\n' || strconv.IsGraphic(r) {
			out = utf8.AppendRune(out, r)
			continue
		}
		for _, unit := range utf16.AppendRune(nil, r) {
			out = fmt.Appendf(out, `\u%04x`, unit)
		}
	}
	return out, err
}

// List is a slice that is [] in JSON when it is empty, and never null.
type List[T any] []T

// MarshalJSON implements json.Marshaler.
func (l List[T]) MarshalJSON() ([]byte, error) {
	var encoded strings.Builder
	encoder := json.NewEncoder(&encoded)
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(append([]T{}, l...))
	return []byte(encoded.String()), err
}
