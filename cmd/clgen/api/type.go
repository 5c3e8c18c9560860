package api

import (
	"fmt"
	"strings"
)

// Class says how a value is passed.
type Class string

// The classes of types.tsv.
const (
	Handle Class = "handle"
	Word   Class = "word"
	Bits32 Class = "32"
	Bits64 Class = "64"
	Opaque Class = "opaque"
	Void   Class = "void"
)

// Type is a C type as a signature spells it.
type Type struct {
	Name       string
	Class      Class
	Invalid    string // the error for a NULL handle
	declarator string
}

// Typedef returns the C declaration of a row of types.tsv.
func (t Type) Typedef() string {
	return "typedef " + strings.Replace(t.declarator, "%", t.Name, 1) + ";"
}

// IsPointer reports whether the spelling ends in a star.
func (t Type) IsPointer() bool { return strings.HasSuffix(t.Name, "*") }

func (t *Table) addType(row map[string]string) error {
	class := Class(row["class"])
	switch class {
	case Handle, Word, Bits32, Bits64, Opaque:
	default:
		return fmt.Errorf("unknown class %q", class)
	}
	t.Types = append(t.Types, Type{Name: row["name"], Class: class, Invalid: row["invalid"], declarator: row["c"]})
	return nil
}

// resolve returns the Type for a C type name, such as "const cl_event*". A pointer inherits Invalid from what it points at.
func (t *Table) resolve(spelling string) (Type, error) {
	base := strings.TrimRight(strings.TrimPrefix(spelling, "const "), "*")
	resolved, known := t.named(base)
	if !known {
		return Type{}, fmt.Errorf("type %q is not in types.tsv", base)
	}
	resolved.Name = spelling
	if resolved.IsPointer() {
		resolved.Class = Word
	}
	return resolved, nil
}

func (t *Table) named(name string) (Type, bool) {
	switch name {
	case "void", "char", "unsigned char":
		return Type{Class: Void}, true
	case "size_t":
		return Type{Class: Word}, true
	}
	for _, candidate := range t.Types {
		if candidate.Name == name {
			return candidate, true
		}
	}
	return Type{}, false
}
