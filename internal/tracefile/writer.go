package tracefile

import "unsafe"

// Buffer is room for a chunk.
type Buffer struct {
	ChunkHeader
	Records [BufferSize - ChunkHeaderSize]byte
}

// Writer fills a Buffer with records. It tracks its own position and reads nothing back, since other processes can write to the mapped file.
type Writer struct {
	buffer      *Buffer
	used, limit int
	ticks       uint64
	history     History
}

// Start begins a chunk. The length is cleared first, so that a crash never leaves old records under the new serial number.
func (w *Writer) Start(buffer *Buffer, serial, ticks uint64) {
	buffer.Length = 0
	w.buffer, w.used, w.ticks, w.history = buffer, 0, max(w.ticks, ticks), History{}
	buffer.Mark, buffer.Serial, buffer.Ticks = ChunkMark, serial, w.ticks
}

// IsStarted reports whether Start has been called.
func (w *Writer) IsStarted() bool { return w.buffer != nil }

// HasRoom reports whether the given number of further records are sure to fit.
func (w *Writer) HasRoom(records int) bool { return w.used+records*MaxRecord <= len(w.buffer.Records) }

// Chunk returns the chunk header and the records so far, without copying them.
func (w *Writer) Chunk() []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(w.buffer)), ChunkHeaderSize+w.used)
}

// cursor is a position in a Buffer. It checks no bounds, since the room for a record is checked once.
type cursor struct{ at unsafe.Pointer }

func (c cursor) byte(value byte) cursor {
	*(*byte)(c.at) = value
	return cursor{unsafe.Add(c.at, 1)}
}

// number is binary.PutUvarint.
func (c cursor) number(value uint64) cursor {
	for ; value >= 0x80; value >>= 7 {
		c = c.byte(byte(value) | 0x80)
	}
	return c.byte(byte(value))
}

func zigzag(difference uint64) uint64 { return difference<<1 ^ uint64(int64(difference)>>63) }

func (w *Writer) cursor() cursor { return cursor{unsafe.Pointer(&w.buffer.Records[w.used])} }

// Begin starts a record, whose first word is id. The caller must have checked HasRoom.
// A time before that of the previous record is stored as equal to it.
func (w *Writer) Begin(kind Kind, ticks, id uint64, words []uint64) {
	start, row := w.cursor(), w.history.Row(kind)
	ticks = max(ticks, w.ticks)
	out := cursor{unsafe.Add(start.at, 3)}.number(ticks - w.ticks).number(zigzag(id - row[ID]))
	w.ticks, row[ID] = ticks, id
	var changed uint16
	previous := row[1:][:len(words)]
	for i, word := range words {
		if word != previous[i] {
			out, previous[i], changed = out.number(zigzag(word-previous[i])), word, changed|1<<(i&15)
		}
	}
	start.byte(byte(kind)).byte(byte(changed)).byte(byte(changed >> 8))
	w.limit = w.used + MaxRecord
	w.used += int(uintptr(out.at) - uintptr(start.at))
}

// Add attaches data to the current record under an index, such as that of a parameter. It truncates data that does not fit.
func (w *Writer) Add(index int, data []byte) {
	const framing = 4 // the index, the length, and the record's last byte
	length := min(len(data), MaxData, w.limit-w.used-framing)
	if length <= 0 {
		return
	}
	start := w.cursor()
	out := start.byte(byte(index + 1)).number(uint64(length))
	w.used += int(uintptr(out.at)-uintptr(start.at)) + length
	copy(unsafe.Slice((*byte)(out.at), length), data)
}

// End makes the record part of the chunk.
func (w *Writer) End() {
	w.cursor().byte(0)
	w.used++
	w.buffer.Length = uint32(w.used)
}
