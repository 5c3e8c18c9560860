package main

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"slices"
	"strings"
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
	instructions  [][]byte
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
			start := starts[uint64(at+header)]
			instructions, err := splitInstructions(body[2*o.wordSize:])
			if err != nil {
				return nil, fmt.Errorf("%s: %w", o.functionAt(start), err)
			}
			f.functions = append(f.functions, frame{start, uint64(order.Uint32(body[o.wordSize:])), instructions})
		}
		at = end
	}
	if len(f.functions) == 0 {
		return nil, errors.New("the object has no .debug_frame; the flags of Go's linker must not have -w or -s")
	}
	// Go writes no record for the helpers by which 386 code learns its own address. They need only the CIE's rules.
	for _, s := range o.symbols {
		if s.inText && strings.HasPrefix(s.name, "__x86.get_pc_thunk.") {
			f.functions = append(f.functions, frame{start: s.offset, length: 4})
		}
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
	out.WriteString(".file \"unwind.s\"\n") // Or the library would hold the name of the assembler's scratch file.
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
		record(fmt.Sprintf(".long 1b - 0b; .long %s%+d - .; .long %d; .byte 0", base.name, int64(function.start-base.offset), function.length),
			slices.Concat(function.instructions...))
	}
	return out.Bytes()
}

// checkFrameSizes refuses a frame that could step over the guard page at a
// stack's end. Go does not touch its stack page by page, as Windows requires.
func checkFrameSizes(o *object, f *frames) error {
	const pageSize = 4096
	var faults []error
	for _, function := range f.functions {
		if size := function.size(); size > pageSize {
			faults = append(faults, fmt.Errorf("%s has a frame of %d bytes, and the most is %d (docs/guest.md)", o.functionAt(function.start), size, pageSize))
		}
	}
	return errors.Join(faults...)
}

// The DWARF instructions that Go writes.
const (
	cfaNop, cfaAdvance1, cfaAdvance2, cfaAdvance4, cfaSameValue = 0x00, 0x02, 0x03, 0x04, 0x08
	cfaOffsetExtended, cfaDefineOffset, cfaAdvance              = 0x11, 0x13, 0x40
)

// splitInstructions returns each with its operands.
func splitInstructions(rest []byte) (instructions [][]byte, err error) {
	for len(rest) > 0 {
		length := 1
		skipOperand := func() {
			_, size := binary.Uvarint(rest[length:]) // Both kinds of LEB128 end alike.
			length += size
		}
		switch code := rest[0]; {
		case code == cfaNop || code&0xC0 == cfaAdvance:
		case code == cfaAdvance1 || code == cfaAdvance2 || code == cfaAdvance4:
			length += 1 << (code - cfaAdvance1)
		case code == cfaSameValue || code == cfaDefineOffset:
			skipOperand()
		case code == cfaOffsetExtended:
			skipOperand()
			skipOperand()
		default:
			return nil, fmt.Errorf("its unwind record has the unknown instruction %#x", code)
		}
		instructions, rest = append(instructions, rest[:length]), rest[length:]
	}
	return instructions, nil
}

// size returns the most stack that the function itself takes.
func (f frame) size() (largest int) {
	const dataAlignment = 4
	for _, instruction := range f.instructions {
		if instruction[0] == cfaDefineOffset {
			// The operand is negative, or 0.
			bits, length := binary.Uvarint(instruction[1:])
			largest = max(largest, int(-bits&(1<<(7*length)-1))*dataAlignment)
		}
	}
	return largest
}
