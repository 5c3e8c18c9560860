package elfimage

import (
	"golang.org/x/sys/unix"

	"clmux/internal/native"
)

// Reference is a word that the dynamic linker sets from a symbol.
type Reference struct {
	Symbol  string
	Address uintptr
	// IsCall marks a PLT slot, which lazy binding may not have resolved yet.
	IsCall bool
}

// References yields each relocation of the image that refers to a symbol.
func (i *Image) References(yield func(Reference) bool) {
	const dtPltrelsz, dtSymtab, dtRela, dtRelasz, dtRel, dtRelsz, dtPltrel, dtJmprel = 2, 6, 7, 8, 17, 18, 20, 23
	const symbolSize, indexShift = 8 + 2*wordSize, 6*wordSize - 16 // Elf_Sym, and ELF_R_SYM's 8 or 32
	symbols, names := i.dynamicAddress(dtSymtab), i.dynamicAddress(dtStrtab)
	for _, table := range [...]struct{ tag, sizeTag, kind uintptr }{
		{dtRela, dtRelasz, dtRela}, {dtRel, dtRelsz, dtRel}, {dtJmprel, dtPltrelsz, i.dynamicValue(dtPltrel)},
	} {
		stride := 2
		if table.kind == dtRela {
			stride = 3
		}
		for words := i.words(i.dynamicAddress(table.tag), i.dynamicValue(table.sizeTag)); len(words) >= stride; words = words[stride:] {
			index := words[1] >> indexShift
			if index == 0 {
				continue
			}
			name := i.stringAt(names + uintptr(*native.At[uint32](symbols + index*symbolSize)))
			if !yield(Reference{name, i.bias + words[0], table.tag == dtJmprel}) {
				return
			}
		}
	}
}

// Bind points a reference at function, even if RELRO has made the reference read-only.
func (i *Image) Bind(reference Reference, function uintptr) error {
	const ptRelro, atPageSize = 0x6474E552, 6
	pageSize := native.Call(native.Libc().Getauxval, atPageSize)
	page := reference.Address &^ (pageSize - 1)
	isWritable, isRelro := false, false
	for n := range i.segments {
		s := &i.segments[n]
		start, end := i.bias+s.address, i.bias+s.address+s.memorySize
		isWritable = isWritable || s.kind == ptLoad && s.writable() && reference.Address >= start && reference.Address < end
		isRelro = isRelro || s.kind == ptRelro && page >= start&^(pageSize-1) && page+pageSize <= end
	}
	if !isWritable {
		return unix.EACCES
	}
	if isRelro {
		memory := native.SliceAt[byte](page, int(pageSize))
		if err := unix.Mprotect(memory, unix.PROT_READ|unix.PROT_WRITE); err != nil {
			return err
		}
		defer func() { _ = unix.Mprotect(memory, unix.PROT_READ) }() // Removing a permission does not fail.
	}
	*native.At[uintptr](reference.Address) = function
	return nil
}
