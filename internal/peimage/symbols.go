package peimage

import (
	"bytes"
	"iter"
	"sort"
	"strconv"
)

// Bounds against lists that a damaged file leaves unended.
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
	directory := i.read(make([]byte, 40), i.exportTable)
	if symbol.Name == "" {
		index := uint32(symbol.Ordinal) - le.Uint32(directory[16:])
		return index < le.Uint32(directory[20:]) && i.number(le.Uint32(directory[28:])+4*index) != 0
	}
	nameAt := func(index int) string { return i.text(i.number(le.Uint32(directory[32:]) + 4*uint32(index))) }
	count := int(min(le.Uint32(directory[24:]), maxSymbols))
	index := sort.Search(count, func(index int) bool { return nameAt(index) >= symbol.Name })
	return index < count && nameAt(index) == symbol.Name
}

func (i *Image) number(address uint32) uint32 { return le.Uint32(i.read(make([]byte, 4), address)) }

func (i *Image) text(address uint32) string {
	for size := 64; ; size *= 4 {
		if text, _, ended := bytes.Cut(i.read(make([]byte, size), address), []byte{0}); ended || size >= maxName {
			return string(text)
		}
	}
}
