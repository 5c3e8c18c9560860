package symbols

import (
	"bytes"
	"debug/elf"
	"debug/pe"
	"encoding/binary"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// regions returns the parts of a file that a look-up reads, as slices of it.
func regions(t *testing.T, content []byte) map[string][]byte {
	parts := map[string][]byte{"start": content[:1024], "end": content[len(content)-2048:]}
	add := func(name string, offset, size uint64) {
		if strings.HasPrefix(name, ".debug_") || strings.HasSuffix(name, "tab") || name == unwindSection {
			parts[name] = content[offset:][:size]
		}
	}
	if f, err := elf.NewFile(bytes.NewReader(content)); err == nil {
		for _, s := range f.Sections {
			add(s.Name, s.Offset, s.FileSize)
		}
		return parts
	}
	f, err := pe.NewFile(bytes.NewReader(content))
	require.NoError(t, err)
	for _, s := range f.Sections {
		add(s.Name, uint64(s.Offset), uint64(s.Size))
	}
	parts["symbols"] = content[f.PointerToSymbolTable:]
	return parts
}

func TestSeededDamageNeitherPanicsNorHangs(t *testing.T) {
	const rounds = 150
	each(t, []string{"g++ -gdwarf-4", "g++ -gdwarf-5 -gz", "clang++ -gdwarf-5", mingw32 + "g++ -g"}, func(t *testing.T, command string) {
		f := build(t, "testdata/calls.cpp", command)
		intact, random := read(t, f.path), rand.New(rand.NewPCG(1, 2))
		content := bytes.Clone(intact)
		parts := regions(t, content)
		names, named := slices.Sorted(maps.Keys(parts)), 0
		for round := range rounds {
			copy(content, intact)
			part := parts[names[round%len(names)]]
			for range 1 + random.IntN(4) {
				spot := part[random.IntN(len(part)):]
				copy(spot, bytes.Repeat([]byte{byte(random.Uint32())}, 1+random.IntN(5)))
			}
			size := len(content)
			if random.IntN(10) == 0 {
				size = random.IntN(size)
			}
			write(t, f.path, content[:size])
			if table, err := Open(f.path); err == nil {
				for _, offset := range f.offsets {
					table.StackFrame(offset)
					if table.Caller(offset).Function != "" {
						named++
					}
				}
				require.NoError(t, table.Close())
			}
		}
		assert.Greater(t, named, rounds*len(f.offsets)/2, "most damage leaves the symbols or the DWARF")
	})
}

// The test writes an impossibly large count at each offset of the header in turn.
func TestHugeCountsInALineHeader(t *testing.T) {
	f := build(t, "testdata/calls.c", "gcc -gdwarf-5")
	intact := read(t, f.path)
	for i := range 80 {
		content := bytes.Clone(intact)
		copy(regions(t, content)[".debug_line"][i:], "\xff\xff\xff\xff\xff\x7f")
		write(t, f.path, content)
		assert.Equal(t, "exported", f.places(t)["from_exported"].Function, i)
	}
}

func TestAUnitThatEndsWithinANumber(t *testing.T) {
	f := build(t, "testdata/calls.c", "gcc -gdwarf-5")
	content := read(t, f.path)
	info := regions(t, content)[".debug_info"]
	const headerSize = 12
	unit := info[headerSize : 4+binary.NativeEndian.Uint32(info)]
	copy(unit, bytes.Repeat([]byte{0x80}, len(unit)))
	write(t, f.path, content)
	assert.Equal(t, symbolsInC, f.places(t))
}
