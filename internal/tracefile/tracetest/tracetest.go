// Package tracetest makes trace files for tests.
package tracetest

import (
	"math"
	"slices"
	"unsafe"

	"clmux/internal/native"
	"clmux/internal/tracefile"
)

// File is a trace of a 64-bit process that has exited. A tick is a nanosecond.
type File struct {
	Header  *tracefile.Header
	head    []byte
	chunks  []byte
	writers [tracefile.BufferCount]tracefile.Writer
	serials uint64
}

// New returns a trace with no record.
func New() *File {
	f := &File{head: native.BytesOf(make([]uint64, tracefile.HeadSize/8))}
	f.Header = (*tracefile.Header)(unsafe.Pointer(&f.head[0]))
	copy(f.Header.Magic[:], tracefile.Magic)
	f.Header.Version, f.Header.WordSize = tracefile.Version, 8
	f.Header.Stage.Store(uint32(tracefile.Exited))
	f.Header.TickLength.Store(math.Float64bits(1))
	return f
}

// Write adds a record to one of the buffers.
func (f *File) Write(buffer int, kind tracefile.Kind, ticks uint64, words []uint64, data ...[]byte) {
	w := &f.writers[buffer]
	if !w.IsStarted() || !w.HasRoom(1) {
		if w.IsStarted() {
			f.chunks = append(f.chunks, w.Chunk()...)
		}
		f.serials++
		w.Start((*tracefile.Buffer)(unsafe.Pointer(&f.head[tracefile.HeaderSize+buffer*tracefile.BufferSize])), f.serials, ticks)
	}
	w.Begin(kind, ticks, words[0], words[1:])
	for index, piece := range data {
		w.Add(index, piece)
	}
	w.End()
}

// Bytes returns a copy of the file.
func (f *File) Bytes() []byte {
	f.Header.Size.Store(uint64(len(f.head) + len(f.chunks)))
	return slices.Concat(f.head, f.chunks)
}
