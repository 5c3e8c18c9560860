package main

import (
	"encoding/binary"
	"errors"
	"fmt"
	"regexp"
	"strings"
)

// trampoline matches the name of a stub for a jump that may be too far for one instruction.
var trampoline = regexp.MustCompile(`-tramp\d+$`)

// frames is the DWARF .debug_frame of the Go code, which says how to find each
// function's caller from any of its instructions.
type frames struct {
	// common is the one CIE, from its code alignment factor on.
	common    []byte
	functions []frame
}

// frame is the unwind record (FDE) of one function.
type frame struct {
	start, length uint64 // in the text
	rows          []row
}

// row describes the stack from one instruction of a function until the next row.
type row struct {
	offset uint64 // in the function
	// size is the distance from the stack pointer to the caller's.
	size uint64
	// linkSaved says that the link register's value has been stored at the stack pointer.
	linkSaved bool
}

// size returns the most stack that the function itself takes.
func (f frame) size() (largest uint64) {
	for _, r := range f.rows {
		largest = max(largest, r.size)
	}
	return largest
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
			rows, err := readRows(body[2*o.wordSize:])
			if err != nil {
				return nil, fmt.Errorf("%s: %w", o.functionAt(start), err)
			}
			f.functions = append(f.functions, frame{start, uint64(order.Uint32(body[o.wordSize:])), rows})
		}
		at = end
	}
	if len(f.functions) == 0 {
		return nil, errors.New("the object has no .debug_frame; the flags of Go's linker must not have -w or -s")
	}
	// Go's linker writes no record for the code that it adds. That code has no frame, so the CIE's initial rules describe it.
	for _, s := range o.symbols {
		switch {
		case !s.inText:
		case strings.HasPrefix(s.name, "__x86.get_pc_thunk."): // 386 code learns its own address from these.
			f.functions = append(f.functions, frame{start: s.offset, length: 4})
		case trampoline.MatchString(s.name):
			f.functions = append(f.functions, frame{start: s.offset, length: s.size})
		}
	}
	return &f, nil
}

// DWARF's call frame instructions.
const (
	cfaNop, cfaAdvance1, cfaAdvance2, cfaAdvance4, cfaAdvance = 0x00, 0x02, 0x03, 0x04, 0x40
	cfaOffsetExtended, cfaOffsetExtendedSigned, cfaSameValue  = 0x05, 0x11, 0x08
	cfaDefineOffset, cfaDefineOffsetSigned                    = 0x0E, 0x13
)

// dataAlignment is the unit of offsets in Go's CIE, which counts them downwards.
const dataAlignment = 4

// readRows runs the instructions of an FDE. Go ends each row with an advance, and has rules for no register but the link register.
func readRows(rest []byte) (rows []row, err error) {
	var current row
	advance := func(distance uint64) {
		rows = append(rows, current)
		current.offset += distance
	}
	// This also reads a signed LEB128, whose length is encoded in the same way. bits tells where its sign is.
	operand := func() (value uint64, bits int) {
		value, length := binary.Uvarint(rest)
		rest = rest[length:]
		return value, 7 * length
	}
	for len(rest) > 0 {
		code := rest[0]
		switch rest = rest[1:]; {
		case code == cfaNop:
		case code&0xC0 == cfaAdvance:
			advance(uint64(code - cfaAdvance))
		case code == cfaAdvance1 || code == cfaAdvance2 || code == cfaAdvance4:
			var distance [8]byte
			rest = rest[copy(distance[:1<<(code-cfaAdvance1)], rest):]
			advance(order.Uint64(distance[:]))
		case code == cfaDefineOffsetSigned:
			negated, bits := operand()
			current.size = -negated & (1<<bits - 1) * dataAlignment
		case code == cfaSameValue:
			operand()
			current.linkSaved = false
		case code == cfaOffsetExtendedSigned:
			operand()
			operand()
			current.linkSaved = true
		default:
			return nil, fmt.Errorf("its unwind record has the unknown instruction %#x", code)
		}
	}
	return rows, nil
}

// checkFrameSizes refuses a frame that could step over the guard page at a
// stack's end. Go does not touch its stack page by page, as Windows requires.
func checkFrameSizes(o *object, f *frames) error {
	const largest = 4096 - 32 // On arm64 a function also writes just below its frame.
	var errs []error
	for _, function := range f.functions {
		if size := function.size(); size > largest {
			errs = append(errs, fmt.Errorf("%s has a frame of %d bytes, and the most is %d (CONTRIBUTING.md)", o.functionAt(function.start), size, largest))
		}
	}
	return errors.Join(errs...)
}
