// Package textfiletest saves text in many ways, for tests of what reads it.
package textfiletest

import (
	"encoding/binary"
	"strings"
	"unicode/utf16"
)

// SavedForms returns text as various editors and shells save it.
func SavedForms(text string) map[string][]byte {
	forms := map[string][]byte{}
	for endName, end := range map[string]string{"LF": "\n", "CRLF": "\r\n", "CR": "\r"} {
		for markName, mark := range map[string]string{"": "", "+BOM": "\uFEFF"} {
			saved, name := mark+strings.ReplaceAll(text, "\n", end), endName+markName
			forms["UTF-8 "+name] = []byte(saved)
			for _, order := range []binary.ByteOrder{binary.LittleEndian, binary.BigEndian} {
				forms["UTF-16 "+order.String()+" "+name], _ = binary.Append(nil, order, utf16.Encode([]rune(saved)))
				forms["UTF-32 "+order.String()+" "+name], _ = binary.Append(nil, order, []rune(saved))
			}
		}
	}
	return forms
}
