package main

import (
	"bytes"
	"debug/elf"
	"errors"
	"fmt"
	"slices"
)

// removeTLSAccess takes thread-local storage out of x86 code. There Go finds the
// current goroutine by loading an offset and then reading through a segment:
//
//	mov offset, REG
//	mov %fs:(REG), REG
//
// The first instruction is changed to load the first word of freestanding_g, which is its own
// address, and the second loses its segment prefix. Other processors keep g in a register.
func removeTLSAccess(o *object, _ *frames) error {
	const prefixFS, prefixGS, prefixDS = 0x64, 0x65, 0x3E
	shared, err := o.symbolNamed("freestanding_g")
	if err != nil {
		return err
	}
	for i, r := range o.text.relocations {
		name := o.symbols[r.symbol].name
		if !slices.Contains([]string{"runtime.tlsg", "runtime.tls_g", "_runtime.tls_g"}, name) {
			continue
		}
		prefix := &o.text.data[r.offset+4]
		if *prefix != prefixFS && *prefix != prefixGS {
			return unknownTLSAccess(o, r)
		}
		*prefix = prefixDS
		switch {
		case o.isPE:
			r.retarget(shared, r.kind)
		case o.arch == "amd64":
			r.retarget(shared, uint32(elf.R_X86_64_PC32))
		case i > 0 && o.text.relocations[i-1].offset == r.offset:
			// On 386 Go counts on the linker to add up two relocations of one word, which mold does not.
			o.text.relocations[i-1].retarget(0, uint32(elf.R_386_NONE))
			r.retarget(shared, uint32(elf.R_386_PC32))
		default:
			return unknownTLSAccess(o, r)
		}
	}
	return nil
}

func unknownTLSAccess(o *object, r relocation) error {
	return fmt.Errorf("%s uses thread-local storage in a way that is not known; see CONTRIBUTING.md", o.functionAt(r.offset))
}

func fixARM64(o *object, f *frames) error {
	return errors.Join(moveStackPointerFirst(o, f), omitFramePointers(o, f))
}

// omitFramePointers keeps arm64 functions from changing X29, like C built with -fomit-frame-pointer.
// Go's functions save it below the stack pointer, where a signal overwrites it, and a profiler would follow the wrong value.
func omitFramePointers(o *object, f *frames) error {
	const (
		point          = 0xD10023FD // sub x29, sp, 8
		reload         = 0xF85F83FD // ldur x29, [sp, -8]
		reloadWithLink = 0xA97FFBFD // ldp x29, x30, [sp, -8]
		recompute      = 0x910003FD // add x29, sp, 0, with the operand at bit 10
		reloadLink     = 0xF94003FE // ldr x30, [sp]
		nop            = 0xD503201F
	)
	for i := range f.functions {
		function := &f.functions[i]
		size, pointed := uint32(function.size()), false
		if size == 0 {
			continue
		}
		for instruction := range slices.Chunk(o.text.data[function.start:][:function.length], 4) {
			switch word := order.Uint32(instruction); word {
			case point, reload, recompute | (size-8)<<10:
				pointed = pointed || word == point
				order.PutUint32(instruction, nop)
			case reloadWithLink:
				order.PutUint32(instruction, reloadLink)
			}
		}
		if !pointed {
			return unknownPrologue(o, function)
		}
	}
	return nil
}

// moveStackPointerFirst fixes arm64 functions with large frames. They save their
// return address below the stack pointer and then move the stack pointer, which is safe only
// while every signal handler has a stack of its own.
func moveStackPointerFirst(o *object, f *frames) error {
	const save, move = 0xA93FFA9D, 0x9100029F // stp x29, x30, [x20, -8]; mov sp, x20
	unsafeOrder := order.AppendUint32(order.AppendUint32(nil, save), move)
	for i := range f.functions {
		function := &f.functions[i]
		code := o.text.data[function.start:][:function.length]
		at := bytes.Index(code, unsafeOrder)
		if at < 0 {
			continue
		}
		order.PutUint32(code[at:], move)
		order.PutUint32(code[at+4:], save)
		// The function's second unwind row begins after this pair of instructions. Between the two, the stack has moved and nothing is saved yet.
		rows := function.rows
		if len(rows) < 2 || rows[1].offset != uint64(at)+8 {
			return unknownPrologue(o, function)
		}
		function.rows = slices.Insert(rows, 1, row{offset: uint64(at) + 4, size: rows[1].size})
	}
	return nil
}

// trustSecondSave fixes riscv64's unwind rows. A function saves its return address below the
// stack pointer, moves the stack pointer, and saves the address again. A signal may overwrite
// the first copy, so an unwinder must read the register until the second copy has been saved.
func trustSecondSave(o *object, f *frames) error {
	const save, compressedSave = 0x00113023, 0xE006 // sd ra, 0(sp)
	for i := range f.functions {
		function := &f.functions[i]
		if function.size() == 0 {
			continue
		}
		moved := function.rows[1]
		moved.linkSaved = false
		switch code := o.text.data[function.start+moved.offset:]; {
		case order.Uint16(code) == compressedSave:
			function.rows[1].offset += 2
		case order.Uint32(code) == save:
			function.rows[1].offset += 4
		default:
			return unknownPrologue(o, function)
		}
		function.rows = slices.Insert(function.rows, 1, moved)
	}
	return nil
}

func unknownPrologue(o *object, function *frame) error {
	return fmt.Errorf("%s has a prologue that is not known; see CONTRIBUTING.md", o.functionAt(function.start))
}
