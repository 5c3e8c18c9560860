package peimage

import (
	"bytes"
	"iter"
	"sort"
	"strconv"
)

// These limits stop at lists and strings that a damaged file leaves unterminated.
const (
	maxLibraries = 1 << 10
	maxSymbols   = 1 << 16
	maxName      = 4096
)

// Symbol is a function that is imported by Name or, if that is empty, by Ordinal.
type Symbol struct {
	Name    string
	Ordinal uint16
}

func (s Symbol) String() string {
	if s.Name == "" {
		return "ordinal " + strconv.Itoa(int(s.Ordinal))
	}
	return s.Name
}

// Import is a library that an image needs in order to load.
type Import struct {
	Library string
	Symbols iter.Seq[Symbol]
}

// Imports returns the libraries that the image needs, without the delay-loaded ones.
func (i *Image) Imports() []Import {
	const descriptorSize = 20
	var imports []Import
	for address := i.importTable; i.importTable != 0 && len(imports) < maxLibraries; address += descriptorSize {
		descriptor := i.read(make([]byte, descriptorSize), address)
		list, name := le.Uint32(descriptor), i.text(le.Uint32(descriptor[12:]))
		if name == "" {
			break
		}
		if list == 0 {
			list = le.Uint32(descriptor[16:])
		}
		imports = append(imports, Import{Library: name, Symbols: i.symbols(list)})
	}
	return imports
}

func (i *Image) symbols(list uint32) iter.Seq[Symbol] {
	const hintSize = 2
	return func(yield func(Symbol) bool) {
		word := make([]byte, i.wordSize)
		for n := range uint32(maxSymbols) {
			i.read(word, list+n*i.wordSize)
			symbol := Symbol{Ordinal: le.Uint16(word)}
			if byOrdinal := word[len(word)-1]&0x80 != 0; !byOrdinal {
				if symbol = (Symbol{Name: i.text(le.Uint32(word) + hintSize)}); le.Uint32(word) == 0 || symbol.Name == "" {
					return
				}
			}
			if !yield(symbol) {
				return
			}
		}
	}
}

// Name returns what the image calls itself in its export directory, or "".
func (i *Image) Name() string {
	if i.exportTable == 0 {
		return ""
	}
	return i.text(i.number(i.exportTable + 12))
}

// Exports reports whether the image exports or forwards the symbol.
func (i *Image) Exports(symbol Symbol) bool {
	if i.exportTable == 0 {
		return false
	}
	field := func(offset uint32) uint32 { return i.number(i.exportTable + offset) }
	if symbol.Name == "" {
		index := uint32(symbol.Ordinal) - field(16)
		return index < field(20) && i.number(field(28)+4*index) != 0
	}
	names, count := field(32), int(min(field(24), maxSymbols))
	nameAt := func(index int) []byte { return i.viewText(i.number(names + 4*uint32(index))) }
	index := sort.Search(count, func(index int) bool { return string(nameAt(index)) >= symbol.Name })
	return index < count && string(nameAt(index)) == symbol.Name
}

func (i *Image) number(address uint32) uint32 { return le.Uint32(i.view(address, 4)) }

func (i *Image) text(address uint32) string { return string(i.viewText(address)) }

func (i *Image) viewText(address uint32) []byte {
	for size := 64; ; size *= 4 {
		if text, _, ended := bytes.Cut(i.view(address, size), []byte{0}); ended || size >= maxName {
			return text
		}
	}
}
