package launch

import (
	"debug/elf"
	"encoding/binary"
	"slices"

	"clmux/cmd/clmux/internal/shared/install"
	"clmux/cmd/clmux/internal/shared/ldso"
)

// aliasLibrary returns an ELF library with no code, whose soname is libOpenCL.so and which depends on libOpenCL.so.1.
// Once it is preloaded, dlopen("libOpenCL.so") returns it whatever RPATH says, and dlsym on it finds the functions of
// the real library. The ELF class, machine and flags are copied from the given library.
func aliasLibrary(library string) ([]byte, error) {
	model, err := ldso.Open(library)
	if err != nil {
		return nil, err
	}
	defer model.File.Close()
	word := model.Bits() / 8
	header := make([]byte, 40+3*word)
	if _, err := model.File.ReadAt(header, 0); err != nil {
		return nil, err
	}

	const segmentCount, tagCount, pageSize = 3, 8, 64 << 10
	segmentSize, symbolSize := 8+6*word, 8+2*word
	names := "\x00" + unversionedName + "\x00" + install.LibraryName + "\x00"
	dynamicAt := len(header) + segmentCount*segmentSize
	symbolsAt := dynamicAt + tagCount*2*word
	hashAt := symbolsAt + symbolSize
	namesAt := hashAt + 16
	size := namesAt + len(names)

	out := image{wordSize: word}
	out.bytes = slices.Clone(header[:24]) // e_ident, e_type, e_machine, e_version
	out.words(0, len(header), 0)          // e_entry, e_phoff, e_shoff
	out.bytes = append(out.bytes, header[24+3*word:][:4]...)
	for _, half := range []int{len(header), segmentSize, segmentCount, 0, 0, 0} {
		out.bytes = binary.NativeEndian.AppendUint16(out.bytes, uint16(half))
	}
	out.segment(elf.PT_LOAD, 0, size, pageSize)
	out.segment(elf.PT_DYNAMIC, dynamicAt, symbolsAt-dynamicAt, word)
	out.segment(elf.PT_GNU_STACK, 0, 0, word) // without it, the stack would become executable
	out.words(
		int(elf.DT_SONAME), 1, int(elf.DT_NEEDED), 2+len(unversionedName), int(elf.DT_HASH), hashAt,
		int(elf.DT_SYMTAB), symbolsAt, int(elf.DT_SYMENT), symbolSize,
		int(elf.DT_STRTAB), namesAt, int(elf.DT_STRSZ), len(names), int(elf.DT_NULL), 0,
	)
	out.bytes = append(out.bytes, make([]byte, symbolSize)...)
	out.uint32s(1, 1, 0, 0) // a hash table with one empty bucket
	return append(out.bytes, names...), nil
}

// image is an ELF file being written.
type image struct {
	bytes    []byte
	wordSize int
}

func (i *image) uint32s(values ...int) {
	for _, value := range values {
		i.bytes = binary.NativeEndian.AppendUint32(i.bytes, uint32(value))
	}
}

func (i *image) words(values ...int) {
	if i.wordSize == 4 {
		i.uint32s(values...)
		return
	}
	for _, value := range values {
		i.bytes = binary.NativeEndian.AppendUint64(i.bytes, uint64(value))
	}
}

func (i *image) segment(kind elf.ProgType, offset, size, alignment int) {
	const flags = int(elf.PF_R | elf.PF_W)
	if i.wordSize == 4 {
		i.uint32s(int(kind), offset, offset, offset, size, size, flags, alignment)
		return
	}
	i.uint32s(int(kind), flags)
	i.words(offset, offset, offset, size, size, alignment)
}
