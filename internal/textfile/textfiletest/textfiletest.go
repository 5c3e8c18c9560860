// Package textfiletest saves text as editors and shells do, for tests of what reads it.
package textfiletest

import (
	"encoding/binary"
	"errors"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"unicode/utf16"

	"github.com/stretchr/testify/require"
)

// WriteTemp writes a file in a folder of its own, and returns the folder. It
// avoids t.TempDir, whose clean-up needs a call that Wine lacks.
func WriteTemp(t *testing.T, name, content string) string {
	folder, err := os.MkdirTemp("", "clmux-") //nolint:usetesting // See above.
	require.NoError(t, err)
	path := filepath.Join(folder, name)
	t.Cleanup(func() { require.NoError(t, errors.Join(os.Remove(path), os.Remove(folder))) })
	require.NoError(t, os.WriteFile(path, []byte(content), 0o644))
	return folder
}

// UnicodeForms returns text in each encoding and line ending that can carry any character, keyed by a description.
func UnicodeForms(text string) map[string][]byte {
	forms := encode("\uFEFF"+text, "with a mark")
	for name, end := range lineEnds {
		forms["UTF-8 "+name] = []byte(strings.ReplaceAll(text, "\n", end))
	}
	return forms
}

// ASCIIForms returns text in each encoding and line ending, including UTF-16 and UTF-32 without a byte-order mark, in
// which only ASCII can be decoded.
func ASCIIForms(text string) map[string][]byte {
	forms := encode(text, "without a mark")
	maps.Copy(forms, encode("\uFEFF"+text, "with a mark"))
	return forms
}

// UTF16 encodes text, and adds no mark.
func UTF16(order binary.ByteOrder, text string) []byte {
	content, _ := binary.Append(nil, order, utf16.Encode([]rune(text)))
	return content
}

// UTF32 encodes text, and adds no mark.
func UTF32(order binary.ByteOrder, text string) []byte {
	content, _ := binary.Append(nil, order, []rune(text))
	return content
}

var lineEnds = map[string]string{"LF": "\n", "CRLF": "\r\n", "CR": "\r", "CRCRLF": "\r\r\n"}

func encode(text, label string) map[string][]byte {
	forms := map[string][]byte{}
	for name, end := range lineEnds {
		saved, suffix := strings.ReplaceAll(text, "\n", end), " "+name+" "+label
		forms["UTF-8"+suffix] = []byte(saved)
		for _, order := range []binary.ByteOrder{binary.LittleEndian, binary.BigEndian} {
			forms["UTF-16 "+order.String()+suffix] = UTF16(order, saved)
			forms["UTF-32 "+order.String()+suffix] = UTF32(order, saved)
		}
	}
	return forms
}
