//go:build linux

package wine

import (
	"encoding/binary"
	"strings"
	"unicode/utf16"
)

// Keys under HKLM\SOFTWARE\Khronos\OpenCL.
const (
	Vendors = "Vendors"
	Layers  = "Layers"
)

// Value is the content of a registry value.
type Value struct {
	Type uint32
	Data []byte
}

// Types of Value.
const (
	TypeString      = 1
	TypeDWORD       = 4
	TypeMultiString = 7
	TypeQWORD       = 11
)

// DWORD returns a REG_DWORD.
func DWORD(number uint32) Value {
	return Value{TypeDWORD, binary.LittleEndian.AppendUint32(nil, number)}
}

// String returns a REG_SZ.
func String(text string) Value { return Value{TypeString, wide(text + "\x00")} }

// Strings returns a REG_MULTI_SZ.
func Strings(texts ...string) Value {
	return Value{TypeMultiString, wide(strings.Join(texts, "\x00") + "\x00\x00")}
}

func wide(text string) []byte {
	var data []byte
	for _, unit := range utf16.Encode([]rune(text)) {
		data = binary.LittleEndian.AppendUint16(data, unit)
	}
	return data
}

// Key returns the full name of a key under Khronos\OpenCL, in the architecture's view.
func (a Arch) Key(key string) string {
	view := map[Arch]string{I386: `WOW6432Node\`}[a]
	return strings.TrimSuffix(`HKLM\SOFTWARE\`+view+`Khronos\OpenCL\`+key, `\`)
}

// ownKey returns the name under HKLM by which a process of any architecture opens a key in its own view.
func ownKey(key string) string { return strings.TrimPrefix(AMD64.Key(key), `HKLM\`) }

// Set gives a value to a key under Khronos\OpenCL, in the scenario's view of the registry.
func (s *Scenario) Set(key, name string, value Value) {
	s.edits = append(s.edits, edit{ownKey(key), name, value})
}

// Clear removes every key under Khronos\OpenCL. Every scenario starts with them removed.
func (s *Scenario) Clear() { s.edits = append(s.edits, edit{key: ownKey("")}) }

// Register enables a library, as Windows names it, in the Vendors key.
func (s *Scenario) Register(library string) { s.Set(Vendors, library, DWORD(0)) }
