package main

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"fmt"
	"slices"
)

// unwindTables is assembly for the tables that C++ exceptions, thread cancellation, debuggers
// and profilers read. They restore only the stack pointer and the return address: Go saves no
// register for its caller, and crosscall2 has saved all of C's.
type unwindTables struct {
	bytes.Buffer
	// anchor is a global symbol, from which the local ones in Go's text can be reached.
	anchor     symbol
	relocation string
}

func newUnwindTables(o *object, relocation string) (*unwindTables, error) {
	anchor, err := o.symbolNamed("freestanding_start")
	if err != nil {
		return nil, err
	}
	t := &unwindTables{anchor: o.symbols[anchor], relocation: relocation}
	t.line(`.file "unwind.s"`) // Or the library would hold the name of the assembler's scratch file.
	if !o.isPE {
		t.line(".hidden %s, freestanding_g", t.anchor.name)
		t.line(`.section .note.GNU-stack, "", %%progbits`)
	}
	return t, nil
}

func (t *unwindTables) line(format string, args ...any) { fmt.Fprintf(t, format+"\n", args...) }

// distanceTo is assembly for 32 bits that hold the distance from themselves to an offset in Go's text.
func (t *unwindTables) distanceTo(offset uint64) string {
	address := fmt.Sprintf("%s%+d", t.anchor.name, int64(offset-t.anchor.offset))
	if t.relocation != "" {
		return fmt.Sprintf(".reloc ., %s, %s; .long 0", t.relocation, address)
	}
	return ".long " + address + " - ."
}

// writeEHFrame writes the tables of every processor but 32-bit Arm.
func (t *unwindTables) writeEHFrame(o *object, f *frames) {
	if o.isPE {
		t.line(`.section %s, "dr"`, ehFrame)
	} else {
		t.line(`.section %s, "a"`, ehFrameAlias)
	}
	record := func(head string, body []byte) {
		t.line(".long 2f - 1f\n1: %s", head)
		for _, b := range body {
			t.line(".byte %d", b)
		}
		t.line(".balign %d, 0\n2:", o.wordSize)
	}
	// The augmentation "zR" has one byte of data: addresses are 32 bits and relative. It follows
	// the two alignment factors and the return register, which are a byte each.
	const factors, relative32 = 3, 0x1B
	t.line("0:")
	record(`.long 0; .byte 1; .asciz "zR"`, slices.Concat(f.common[:factors], []byte{1, relative32}, f.common[factors:]))
	for _, function := range f.functions {
		record(fmt.Sprintf(".long 1b - 0b; %s; .long %d; .byte 0", t.distanceTo(function.start), function.length),
			dwarfInstructions(function.rows, f.common[factors-1]))
	}
}

// dwarfInstructions is the reverse of readRows.
func dwarfInstructions(rows []row, linkRegister byte) (code []byte) {
	var previous row
	for _, r := range rows {
		switch distance := r.offset - previous.offset; {
		case distance == 0:
		case distance < cfaAdvance:
			code = append(code, cfaAdvance+byte(distance))
		case distance <= 0xFFFF:
			code = order.AppendUint16(append(code, cfaAdvance2), uint16(distance))
		default:
			code = order.AppendUint32(append(code, cfaAdvance4), uint32(distance))
		}
		code = binary.AppendUvarint(append(code, cfaDefineOffset), r.size)
		if r.linkSaved {
			code = binary.AppendUvarint(append(code, cfaOffsetExtended, linkRegister), r.size/dataAlignment)
		} else if previous.linkSaved {
			code = append(code, cfaSameValue, linkRegister)
		}
		previous = r
	}
	return code
}

// writeARMIndex writes the tables of Arm's exception handling ABI. As for C, a
// function has one entry, which is right wherever the function makes a call.
func (t *unwindTables) writeARMIndex(_ *object, f *frames) {
	const popLink, addToStack, addMuchToStack, finish = 0x8400, 0x00, 0xB2, 0xB0
	const shortForm, longForm = 0x80, 0x81
	// An index belongs to a text section. This file's is empty, and is joined to Go's.
	t.line(".text\n.section .ARM.extab, \"a\"\n.balign 4\n.section .ARM.exidx, \"ao\", %%exidx, .text\n.balign 4")
	extension := 0 // the size of .ARM.extab so far
	for _, function := range slices.SortedFunc(slices.Values(f.functions), func(a, b frame) int { return cmp.Compare(a.start, b.start) }) {
		t.line(".reloc ., R_ARM_PREL31, %s\n.long %d", t.anchor.name, uint32(function.start-t.anchor.offset)&^(1<<31))
		words := function.size() / 4
		var code []byte
		if words > 0 {
			code = binary.BigEndian.AppendUint16(code, popLink)
			words--
		}
		if words > 128 {
			code, words = binary.AppendUvarint(append(code, addMuchToStack), words-129), 0
		}
		for ; words > 0; words -= min(words, 64) {
			code = append(code, addToStack+byte(min(words, 64)-1))
		}
		padded := append(slices.Clone(code), finish, finish, finish)
		if len(code) <= 3 {
			t.line(".long %#x", append([]byte{shortForm}, padded[:3]...))
		} else { // One more word follows the first, and then an empty list of handlers.
			t.line(".reloc ., R_ARM_PREL31, .ARM.extab\n.long %d", extension)
			t.line(".pushsection .ARM.extab\n.long %#x, %#x, 0\n.popsection", append([]byte{longForm, 1}, padded[:2]...), padded[2:6])
			extension += 12
		}
	}
}
