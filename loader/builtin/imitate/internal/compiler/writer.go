package compiler

import (
	"strconv"

	"clmux/internal/cl"
	"clmux/internal/native"
)

// writer puts text into memory of a fixed size, and counts what does not fit.
type writer struct {
	room   []byte
	length int
}

func (w *writer) add(parts ...string) {
	for _, part := range parts {
		copy(w.room[min(w.length, len(w.room)):], part)
		w.length += len(part)
	}
}

func (w *writer) addNumber(number int) {
	var digits [20]byte
	w.add(textOf(strconv.AppendInt(digits[:0], int64(number), 10)))
}

// addVersion adds a version as the macros of OpenCL C give it, such as 120.
func (w *writer) addVersion(version cl.Version) {
	w.addNumber(int(version>>22*100 + version>>12&0x3ff*10))
}

// compose calls write twice, first to measure the text. The result lies in memory, and a terminator follows it.
func compose(memory *native.Scratch, write func(writer) writer) (text []byte, ok bool) {
	block, ok := memory.Take(write(writer{}).length + 1)
	if !ok {
		return nil, false
	}
	return block.Bytes()[:write(writer{room: block.Bytes()}).length], true
}
