package main

import (
	"encoding/binary"
	"slices"
)

// Unwind codes, from Microsoft's "ARM64 exception handling". Each stands for one instruction, and its bytes are big-endian.
const (
	codeNop, codeEnd = 0xE3, 0xE4 // in an epilogue, the end also stands for the return or the tail jump
	codeAllocate     = 0xC000     // alloc_m: sub sp, sp, 16*n
	codeSaveLink     = 0xD2C0     // save_reg: str x30, [sp]
	codePushLink     = 0xD560     // save_reg_x: str x30, [sp, -8*(n+1)]!
	instructionSize  = 4
)

// unwindRecord is what .xdata says of one function. Its offsets count instructions.
type unwindRecord struct {
	length    uint32
	epilogues []uint32
	// All the epilogues share their codes.
	prologueCodes, epilogueCodes []byte
}

// writeARM64Pdata writes the tables of Windows on Arm. A function with no frame gets no entry: Windows then takes it for a leaf.
func (t *unwindTables) writeARM64Pdata(o *object, f *frames) error {
	t.line(`.file 1 "unwind.s"`) // Or clang would add debug information that names its scratch folder, and the build ID would vary.
	for i, function := range f.functions {
		if function.size() == 0 {
			continue
		}
		record, known := newUnwindRecord(function, o.text.data[function.start:][:function.length])
		if !known {
			return unknownPrologue(o, &function)
		}
		t.line(".section .xdata, \"dr\"\n.balign 4\n.Lrecord%d:", i)
		for _, word := range record.words() {
			t.line(".long %#x", word)
		}
		t.line(".section .pdata, \"dr\"\n.balign 4\n.rva %s%+d, .Lrecord%d", t.anchor.name, int64(function.start-t.anchor.offset), i)
	}
	return nil
}

// newUnwindRecord reports false unless one prologue makes the whole frame, and each return pops it in the same way.
func newUnwindRecord(function frame, text []byte) (r unwindRecord, known bool) {
	size := function.size()
	body := slices.IndexFunc(function.rows, func(r row) bool { return r.linkSaved })
	if body < 1 || function.rows[body].size != size {
		return r, false
	}
	r.length, r.prologueCodes = uint32(function.length/instructionSize), prologueCodes(function.rows[:body+1])
	for i, current := range function.rows[body:] {
		if current.size == size && current.linkSaved {
			continue
		}
		rest := function.rows[body+i+1:]
		at, pop := uint32(current.offset/instructionSize), popCodes(order.Uint32(text[current.offset-instructionSize:]), size)
		switch {
		case current.size != 0:
			return r, false
		case len(rest) == 0 && pop == nil:
			// Last comes the call that would grow the stack. It has no frame, so the record ends before it.
			r.length = at
			return r, true
		case pop == nil, r.epilogueCodes != nil && !slices.Equal(pop, r.epilogueCodes):
			return r, false
		case len(rest) == 0:
			r.length = at + 1
		case rest[0].offset != current.offset+instructionSize:
			return r, false
		}
		r.epilogues, r.epilogueCodes = append(r.epilogues, at-1), pop
	}
	return r, true
}

// prologueCodes has a code for each instruction, the last one first. The instruction just before a row is the one that changed the frame.
func prologueCodes(rows []row) []byte {
	codes := []byte{codeEnd}
	for i, after := range rows[1:] {
		before := rows[i]
		nops := slices.Repeat([]byte{codeNop}, int(after.offset-before.offset)/instructionSize-1)
		codes = slices.Concat(codeBetween(before, after), nops, codes)
	}
	return codes
}

// codeBetween returns the code of the prologue's instruction that leads from one row to the next.
func codeBetween(before, after row) []byte {
	growth := uint16(after.size - before.size)
	switch {
	case !after.linkSaved:
		return binary.BigEndian.AppendUint16(nil, codeAllocate|growth/16)
	case growth == 0:
		return binary.BigEndian.AppendUint16(nil, codeSaveLink)
	default:
		return binary.BigEndian.AppendUint16(nil, codePushLink|(growth/8-1))
	}
}

// popCodes returns the codes of an epilogue that starts at an instruction, or nil unless that pops the whole frame.
// No epilogue need start sooner, since until then the return address is still on the stack.
func popCodes(instruction uint32, size uint64) []byte {
	const (
		popLink     = 0xF84007FE // ldr x30, [sp], 0, with the operand at bit 12
		addConstant = 0x910003FF // add sp, sp, 0, with the operand at bit 10
	)
	switch uint64(instruction) {
	case popLink | size<<12:
		return append(codeBetween(row{}, row{size: size, linkSaved: true}), codeEnd)
	case addConstant | size<<10:
		return append(codeBetween(row{}, row{size: size}), codeEnd)
	default:
		return nil
	}
}

// words encodes the record: a header, a word for each epilogue, and the codes.
func (r unwindRecord) words() []uint32 {
	const mostInHeader = 31
	codes := slices.Concat(r.prologueCodes, r.epilogueCodes, []byte{codeNop, codeNop, codeNop})
	epilogues, codeWords := uint32(len(r.epilogues)), uint32(len(codes)/4)
	words := []uint32{r.length | epilogues<<22 | codeWords<<27}
	if max(epilogues, codeWords) > mostInHeader {
		words = []uint32{r.length, epilogues | codeWords<<16}
	}
	for _, start := range r.epilogues {
		words = append(words, start|uint32(len(r.prologueCodes))<<22)
	}
	for i := range codeWords {
		words = append(words, order.Uint32(codes[4*i:]))
	}
	return words
}
