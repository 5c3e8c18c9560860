package elffile

import (
	"bytes"
	"debug/elf"
)

// Symbol is a dynamic symbol.
type Symbol struct {
	Name, Version string
	// Library is the file that an imported symbol's version belongs to.
	Library       string
	Defined, Weak bool
	// Hidden marks a definition that is not its name's default version.
	Hidden bool
}

// Version is a symbol version that an image defines or, if Library is set, requires from that library.
type Version struct {
	Name, Library string
	Weak          bool
}

const (
	hiddenVersion = 0x8000
	// longestSymbol is far longer than any OpenCL function's name.
	longestSymbol = 256
)

// Symbols returns the dynamic symbols whose names begin with a prefix.
func (i *Image) Symbols(prefix string) ([]Symbol, error) {
	entrySize, infoAt, sectionAt := uint64(elf.Sym64Size), 4, 6
	if i.wordSize == 4 {
		entrySize, infoAt, sectionAt = elf.Sym32Size, 12, 14
	}
	count := i.symbolCount()
	table, names := i.at(i.tags[elf.DT_SYMTAB], count*entrySize), i.upTo(i.tags[elf.DT_STRTAB], i.tags[elf.DT_STRSZ])
	if count > 0 && (table == nil || names == nil) {
		return nil, ErrDamaged
	}
	var indexes []byte
	if address := i.tags[elf.DT_VERSYM]; address != 0 {
		indexes = i.at(address, 2*count)
	}
	versions := i.Versions()
	var symbols []Symbol
	for n := uint64(1); n < count; n++ {
		entry := table[n*entrySize:]
		name := names[min(uint64(i.order.Uint32(entry)), uint64(len(names))):]
		binding := elf.ST_BIND(entry[infoAt])
		if !bytes.HasPrefix(name, []byte(prefix)) || binding == elf.STB_LOCAL {
			continue
		}
		symbol := Symbol{
			Name:    cString(name[:min(len(name), longestSymbol)]),
			Defined: i.order.Uint16(entry[sectionAt:]) != uint16(elf.SHN_UNDEF), Weak: binding == elf.STB_WEAK,
		}
		if indexes != nil {
			index := i.order.Uint16(indexes[2*n:])
			version := versions[index&^hiddenVersion]
			symbol.Version, symbol.Library, symbol.Hidden = version.Name, version.Library, index&hiddenVersion != 0
		}
		symbols = append(symbols, symbol)
	}
	return symbols, nil
}

// Versions returns the versions that the image defines or needs, by their index.
func (i *Image) Versions() map[uint16]Version {
	const (
		definitionSize, needSize, auxiliarySize = 20, 16, 16
		baseFlag, weakFlag                      = 1, 2
	)
	versions, budget := map[uint16]Version{}, maxEntries
	name := func(field []byte) string { return i.text(uint64(i.order.Uint32(field)), longestSymbol) }
	// Each record ends with the distance to the next.
	walk := func(address, size uint64, visit func(address uint64, record []byte)) {
		for ; address != 0 && budget > 0; budget-- {
			record := i.at(address, size)
			if record == nil {
				return
			}
			visit(address, record)
			next := i.order.Uint32(record[size-4:])
			if address += uint64(next); next == 0 {
				return
			}
		}
	}
	walk(i.tags[elf.DT_VERDEF], definitionSize, func(address uint64, record []byte) {
		field := i.at(address+uint64(i.order.Uint32(record[12:])), 4)
		if field != nil && i.order.Uint16(record[2:])&baseFlag == 0 {
			versions[i.order.Uint16(record[4:])] = Version{Name: name(field)}
		}
	})
	walk(i.tags[elf.DT_VERNEED], needSize, func(address uint64, record []byte) {
		library := name(record[4:])
		walk(address+uint64(i.order.Uint32(record[8:])), auxiliarySize, func(_ uint64, need []byte) {
			versions[i.order.Uint16(need[6:])&^hiddenVersion] = Version{Name: name(need[8:]), Library: library, Weak: i.order.Uint16(need[4:])&weakFlag != 0}
		})
	})
	return versions
}

// DefinedVersions returns the names of the versions that the image defines.
func (i *Image) DefinedVersions() []string {
	var names []string
	for _, version := range i.Versions() {
		if version.Library == "" {
			names = append(names, version.Name)
		}
	}
	return names
}

// symbolCount returns the number of dynamic symbols. No dynamic tag states it, so it is derived from a hash table. If
// the only hash table is an empty GNU one, the relocations are used, since they refer to every imported symbol.
func (i *Image) symbolCount() uint64 {
	if count := i.gnuHashCount(); count > 1 {
		return count
	}
	if address := i.tags[elf.DT_HASH]; address != 0 {
		if header := i.at(address, 8); header != nil {
			return uint64(i.order.Uint32(header[4:]))
		}
	}
	pltWords := uint64(2)
	if elf.DynTag(i.tags[elf.DT_PLTREL]) == elf.DT_RELA {
		pltWords = 3
	}
	return max(i.relocatedCount(elf.DT_REL, elf.DT_RELSZ, 2), i.relocatedCount(elf.DT_RELA, elf.DT_RELASZ, 3),
		i.relocatedCount(elf.DT_JMPREL, elf.DT_PLTRELSZ, pltWords))
}

func (i *Image) gnuHashCount() uint64 {
	address := i.tags[elf.DT_GNU_HASH]
	header := i.at(address, 16)
	if address == 0 || header == nil {
		return 0
	}
	bucketsSize, first := 4*uint64(i.order.Uint32(header)), uint64(i.order.Uint32(header[4:]))
	address += 16 + i.wordSize*uint64(i.order.Uint32(header[8:]))
	var last uint64
	for buckets := i.at(address, bucketsSize); len(buckets) > 0; buckets = buckets[4:] {
		last = max(last, uint64(i.order.Uint32(buckets)))
	}
	if last == 0 || last < first {
		return 0
	}
	// The low bit marks the end of the last bucket's chain.
	for chain := i.upTo(address+bucketsSize+4*(last-first), 4*maxEntries); len(chain) >= 4 && i.order.Uint32(chain)&1 == 0; chain = chain[4:] {
		last++
	}
	return last + 1
}

func (i *Image) relocatedCount(addressTag, sizeTag elf.DynTag, words uint64) (count uint64) {
	shift, entrySize := map[uint64]int{4: 8, 8: 32}[i.wordSize], words*i.wordSize
	for table := i.upTo(i.tags[addressTag], min(i.tags[sizeTag], maxTable)); uint64(len(table)) >= entrySize; table = table[entrySize:] {
		count = max(count, i.word(table[i.wordSize:])>>shift+1)
	}
	return count
}
