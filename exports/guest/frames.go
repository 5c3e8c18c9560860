package main

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
)

// frames is the DWARF .debug_frame of the Go code, which says how to find each
// function's caller from any of its instructions.
type frames struct {
	// common is the one CIE, from its code alignment factor on.
	common    []byte
	functions []frame
}

// frame is an FDE.
type frame struct {
	start, length uint64 // in the text
	instructions  []byte
}

func readFrames(o *object) (*frames, error) {
	starts := map[uint64]uint64{}
	for _, r := range o.debugFrame.relocations {
		starts[r.offset] = o.symbols[r.symbol].offset + uint64(r.addend)
	}
	var f frames
	const header = 8 // a record's length and its CIE pointer
	for at, data := 0, o.debugFrame.data; at+header <= len(data) && order.Uint32(data[at:]) != 0; {
		end := at + 4 + int(order.Uint32(data[at:]))
		if body := data[at+header : end]; at == 0 {
			f.common = body[2:] // after the version, and an empty augmentation
		} else {
			f.functions = append(f.functions, frame{starts[uint64(at+header)], uint64(order.Uint32(body[o.wordSize:])), body[2*o.wordSize:]})
		}
		at = end
	}
	if len(f.functions) == 0 {
		return nil, errors.New("the object has no .debug_frame; the flags of Go's linker must not have -w or -s")
	}
	return &f, nil
}

// asEHFrame returns assembly for the same records as an .eh_frame, which C++
// exceptions, thread cancellation, debuggers and profilers all go by. Go saves
// no register for its caller: crosscall2 has them all.
func (f *frames) asEHFrame(o *object, section string) []byte {
	var out bytes.Buffer
	anchor, _ := o.symbolNamed("guest_start")
	base := o.symbols[anchor]
	if o.isPE {
		fmt.Fprintf(&out, ".section %s, \"dr\"\n", section)
	} else {
		fmt.Fprintf(&out, ".hidden %s, guest_g\n.section .note.GNU-stack, \"\", %%progbits\n.section %s, \"a\"\n", base.name, section)
	}
	record := func(head string, body []byte) {
		fmt.Fprintf(&out, ".long 2f - 1f\n1: %s\n", head)
		for _, b := range body {
			fmt.Fprintf(&out, ".byte %d\n", b)
		}
		fmt.Fprintf(&out, ".balign %d, 0\n2:\n", o.wordSize)
	}
	// The augmentation "zR" has one byte of data: addresses are 32 bits and relative. It follows
	// the two alignment factors and the return register, which are a byte each.
	const factors, relative32 = 3, 0x1B
	out.WriteString("0:\n")
	record(`.long 0; .byte 1; .asciz "zR"`, bytes.Join([][]byte{f.common[:factors], {1, relative32}, f.common[factors:]}, nil))
	for _, function := range f.functions {
		record(fmt.Sprintf(".long 1b - 0b; .long %s%+d - .; .long %d; .byte 0", base.name, int64(function.start-base.offset), function.length), function.instructions)
	}
	return out.Bytes()
}

// checkFrameSizes refuses a frame that could step over the guard page at a
// stack's end. Go does not touch its stack page by page, as Windows requires.
func checkFrameSizes(o *object, f *frames) error {
	const pageSize = 4096
	var faults []error
	for _, function := range f.functions {
		if size, err := function.size(); err != nil {
			return fmt.Errorf("%s: %w", o.functionAt(function.start), err)
		} else if size > pageSize {
			faults = append(faults, fmt.Errorf("%s has a frame of %d bytes, and the most is %d (docs/guest.md)", o.functionAt(function.start), size, pageSize))
		}
	}
	return errors.Join(faults...)
}

// size returns the most stack that the function itself takes. It knows only the instructions that Go writes.
func (f frame) size() (int, error) {
	const (
		nop, advance1, advance2, advance4, sameValue = 0x00, 0x02, 0x03, 0x04, 0x08
		offsetExtended, defineOffset, advance        = 0x11, 0x13, 0x40
		dataAlignment                                = 4
	)
	rest, largest := f.instructions, 0
	// Both kinds of LEB128 end alike. A frame's offset is negative, and this returns its magnitude.
	operand := func() int {
		bits, length := binary.Uvarint(rest)
		rest = rest[length:]
		return 1<<(7*length) - int(bits)
	}
	for len(rest) > 0 {
		code := rest[0]
		rest = rest[1:]
		switch {
		case code == nop || code&0xC0 == advance:
		case code == advance1 || code == advance2 || code == advance4:
			rest = rest[1<<(code-advance1):]
		case code == sameValue:
			operand()
		case code == offsetExtended:
			operand()
			operand()
		case code == defineOffset:
			largest = max(largest, operand()*dataAlignment)
		default:
			return 0, fmt.Errorf("its unwind record has the unknown instruction %#x", code)
		}
	}
	return largest, nil
}
