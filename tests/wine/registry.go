//go:build linux

package wine

import (
	"encoding/binary"
	"fmt"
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

// longKey returns the full name by which a process of any architecture opens a key in its own view.
func longKey(key string) string {
	return strings.Replace(AMD64.Key(key), "HKLM", "HKEY_LOCAL_MACHINE", 1)
}

// Set gives a value to a key under Khronos\OpenCL, in the scenario's view of the registry.
func (s *Scenario) Set(key, name string, value Value) {
	quoted := `"` + strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace(name) + `"`
	if name == "" {
		quoted = "@"
	}
	data := strings.ReplaceAll(fmt.Sprintf("% x", value.Data), " ", ",")
	fmt.Fprintf(&s.edits, "[%s]\r\n%s=hex(%x):%s\r\n", longKey(key), quoted, value.Type, data)
}

// Clear removes every key under Khronos\OpenCL. Every scenario starts with them removed.
func (s *Scenario) Clear() { fmt.Fprintf(&s.edits, "[-%s]\r\n", longKey("")) }

// Register enables a library, as Windows names it, in the Vendors key.
func (s *Scenario) Register(library string) { s.Set(Vendors, library, DWORD(0)) }

func (s *Scenario) applyEdits() {
	s.t.Helper()
	if s.edits.Len() == 0 {
		return
	}
	file := s.Write("edits.reg", string(wide("\uFEFFWindows Registry Editor Version 5.00\r\n"+s.edits.String())))
	mustRun(s.t, s.Arch.registryTool(), "import", Path(file))
	s.edits.Reset()
}
