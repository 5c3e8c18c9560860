package tracefile

import (
	"encoding/binary"
	"unsafe"
)

// Buffer is room for a chunk.
type Buffer struct {
	ChunkHeader
	Records [BufferSize - ChunkHeaderSize]byte
}

// Writer fills a Buffer with records. It keeps its place itself, and trusts nothing in the Buffer, which others can write.
type Writer struct {
	buffer      *Buffer
	used, limit int
	ticks       uint64
	history     History
}

// Start begins a chunk. The length goes first, so that a crash never leaves old records under the new serial number.
func (w *Writer) Start(buffer *Buffer, serial, ticks uint64) {
	buffer.Length = 0
	w.buffer, w.used, w.ticks, w.history = buffer, 0, max(w.ticks, ticks), History{}
	buffer.Mark, buffer.Serial, buffer.Ticks = ChunkMark, serial, w.ticks
}

// IsStarted reports whether Start has been called.
func (w *Writer) IsStarted() bool { return w.buffer != nil }

// HasRoom reports whether so many more records are sure to fit.
func (w *Writer) HasRoom(records int) bool { return w.used+records*MaxRecord <= len(w.buffer.Records) }

// Chunk views the header and the records so far.
func (w *Writer) Chunk() []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(w.buffer)), ChunkHeaderSize+w.used)
}

// Begin starts a record, for which there must be room. A time before the last record's counts as equal to it.
func (w *Writer) Begin(kind Kind, ticks uint64, words []uint64) {
	out, row := (*[MaxRecord]byte)(w.buffer.Records[w.used:]), w.history.Row(kind)
	ticks = max(ticks, w.ticks)
	out[0] = byte(kind)
	n := 3 + binary.PutUvarint(out[3:], ticks-w.ticks)
	n += binary.PutVarint(out[n:], int64(words[0]-row[0]))
	row[0] = words[0]
	var changed uint16
	for i := 1; i < len(words); i++ {
		if difference := words[i] - row[i]; difference != 0 {
			n += binary.PutVarint(out[n:], int64(difference))
			row[i], changed = words[i], changed|1<<((i-1)&15)
		}
	}
	binary.LittleEndian.PutUint16(out[1:], changed)
	w.ticks, w.limit, w.used = ticks, w.used+MaxRecord, w.used+n
}

// Add attaches as much data as the record has room for, as the piece of an index.
func (w *Writer) Add(index int, data []byte) {
	const framing = 4 // the index, the length, and the record's last byte
	length := min(len(data), MaxData, w.limit-w.used-framing)
	if length <= 0 {
		return
	}
	out := w.buffer.Records[w.used:]
	out[0] = byte(index + 1)
	n := 1 + binary.PutUvarint(out[1:], uint64(length))
	w.used += n + copy(out[n:], data[:length])
}

// End makes the record part of the chunk.
func (w *Writer) End() {
	w.buffer.Records[w.used] = 0
	w.used++
	w.buffer.Length = uint32(w.used)
}
