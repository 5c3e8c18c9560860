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
	// codes has the prologue's, last instruction first, and from epilogueCodes on those that all the epilogues share.
	codes         []byte
	epilogueCodes int
}

// writeARM64Pdata writes the tables of Windows on Arm. A function with no frame gets no entry: Windows then takes it for a leaf.
func (t *unwindTables) writeARM64Pdata(o *object, f *frames) error {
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

// newUnwindRecord reports false unless the function has one prologue, and each of its returns pops the whole frame in the same way.
func newUnwindRecord(function frame, text []byte) (r unwindRecord, known bool) {
	whole := row{size: function.size(), linkSaved: true}
	r.length, r.codes = uint32(function.length/instructionSize), []byte{codeEnd}

	rows := function.rows
	for before := (row{}); !before.linkSaved; before, rows = rows[0], rows[1:] {
		if len(rows) == 0 {
			return r, false
		}
		if after := rows[0]; after.offset > 0 {
			// The last instruction before a row is the one that changed the frame.
			nops := slices.Repeat([]byte{codeNop}, int(after.offset-before.offset)/instructionSize-1)
			r.codes = slices.Concat(codeBetween(before, after), nops, r.codes)
		}
	}

	r.epilogueCodes = len(r.codes)
	var pop []byte
	for i, current := range rows {
		if current.size == whole.size && current.linkSaved {
			continue
		}
		at, isLast := uint32(current.offset/instructionSize), i == len(rows)-1
		code := popCode(order.Uint32(text[current.offset-instructionSize:]), whole)
		// Last comes the call that would grow the stack, which has no frame. The record ends before it.
		if isLast && current.size == 0 && code == nil {
			r.length = at
			break
		}
		if current.size != 0 || code == nil || pop != nil && !slices.Equal(pop, code) || !isLast && rows[i+1].offset != current.offset+instructionSize {
			return r, false
		}
		pop, r.epilogues = code, append(r.epilogues, at-1)
		if isLast {
			r.length = at + 1
		}
	}
	if pop != nil {
		r.codes = append(append(r.codes, pop...), codeEnd)
	}
	return r, true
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

// popCode returns the code of an instruction that pops the whole frame, or nil for any other.
// An epilogue starts there, since until then the return address is still on the stack.
func popCode(instruction uint32, whole row) []byte {
	const (
		popLink     = 0xF84007FE // ldr x30, [sp], 0, with the operand at bit 12
		addConstant = 0x910003FF // add sp, sp, 0, with the operand at bit 10
		addPage     = 0x914007FF // add sp, sp, 4096
		addRegister = 0x8B3B63FF // add sp, sp, x27
	)
	switch size := uint32(whole.size); instruction {
	case popLink | size<<12:
		return codeBetween(row{}, whole)
	case addConstant | size<<10, addPage, addRegister:
		return codeBetween(row{}, row{size: whole.size})
	default:
		return nil
	}
}

// words encodes the record: a header, a word for each epilogue, and the codes.
func (r unwindRecord) words() []uint32 {
	const mostInHeader = 31
	codes := append(slices.Clone(r.codes), codeNop, codeNop, codeNop)
	epilogues, codeWords := uint32(len(r.epilogues)), uint32(len(codes)/4)
	words := []uint32{r.length | epilogues<<22 | codeWords<<27}
	if max(epilogues, codeWords) > mostInHeader {
		words = []uint32{r.length, epilogues | codeWords<<16}
	}
	for _, start := range r.epilogues {
		words = append(words, start|uint32(r.epilogueCodes)<<22)
	}
	for i := range codeWords {
		words = append(words, order.Uint32(codes[4*i:]))
	}
	return words
}
