package tracereader

import (
	"container/heap"
	"encoding/binary"
	"fmt"
	"math/bits"
	"time"

	"clmux/internal/tracefile"
)

// Record is one decoded record. Its memory is reused for the next.
type Record struct {
	Kind tracefile.Kind
	// Time is measured from the start of the recording.
	Time  time.Duration
	Words *[tracefile.MaxWords]uint64
	// Pieces has a bit for each index of Data that the record has.
	Pieces uint16
	Data   [tracefile.MaxPieces][]byte
}

// Piece returns the data of an index, or nil.
func (r *Record) Piece(index int) []byte {
	if r.Pieces>>index&1 == 0 {
		return nil
	}
	return r.Data[index]
}

// cursor is a chunk that is being read, and its next record.
type cursor struct {
	chunk
	bytes   []byte
	at      int
	history tracefile.History
	record  Record
}

type cursors []*cursor

func (c cursors) Len() int      { return len(c) }
func (c cursors) Swap(i, j int) { c[i], c[j] = c[j], c[i] }
func (c *cursors) Push(x any)   { *c = append(*c, x.(*cursor)) }

func (c cursors) Less(i, j int) bool {
	return c[i].ticks < c[j].ticks || c[i].ticks == c[j].ticks && c[i].serial < c[j].serial
}

func (c *cursors) Pop() any {
	last := (*c)[len(*c)-1]
	*c = (*c)[:len(*c)-1]
	return last
}

// maxOverlappingChunks bounds the memory that a damaged file can make the reader use. It is far above the recorder's
// number of buffers.
const maxOverlappingChunks = 512

// Read calls visit with each record, up to any damage. It calls progress, if not nil, with the number of chunks
// reached, and stops if that returns an error.
func (f *File) Read(visit func(*Record), progress func(done, total int) error) error {
	chunks, damage := f.chunks()
	var open, spare cursors
	for next := 0; next < len(chunks) || len(open) > 0; {
		if next < len(chunks) && (len(open) == 0 || chunks[next].ticks <= open[0].ticks) {
			if len(open) == maxOverlappingChunks {
				return &DamageError{chunks[next].offset, "too many chunks overlap in time"}
			}
			if len(spare) == 0 {
				spare.Push(&cursor{bytes: make([]byte, tracefile.BufferSize)})
			}
			if chunks[next].length > 0 {
				c := spare.Pop().(*cursor)
				if err := f.load(c, chunks[next]); err != nil {
					return err
				}
				heap.Push(&open, c)
			}
			if next++; progress != nil {
				if err := progress(next, len(chunks)); err != nil {
					return err
				}
			}
			continue
		}
		c := open[0]
		c.record.Time = time.Duration(float64(int64(c.ticks-f.header.StartTicks)) * f.tickLength)
		visit(&c.record)
		if c.at == len(c.bytes) {
			spare.Push(heap.Pop(&open))
			continue
		}
		if err := c.decode(); err != nil {
			return err
		}
		if len(open) > 1 {
			heap.Fix(&open, 0)
		}
	}
	return damage
}

func (f *File) load(c *cursor, from chunk) error {
	c.chunk, c.bytes, c.at, c.history = from, c.bytes[:from.length], 0, tracefile.History{}
	if from.offset < tracefile.HeadSize {
		copy(c.bytes, f.head[from.offset:])
	} else if _, err := f.source.ReadAt(c.bytes, from.offset); err != nil {
		return err
	}
	return c.decode()
}

func (c *cursor) decode() error {
	start := c.at
	reason := c.decodeFields()
	if reason == "" && c.at-start > tracefile.MaxRecord {
		reason = fmt.Sprintf("a record of %d bytes is oversized", c.at-start)
	}
	if reason != "" {
		return &DamageError{c.offset + int64(start), reason}
	}
	return nil
}

const unfinished = "a record does not end within its chunk"

func (c *cursor) decodeFields() (damage string) {
	if len(c.bytes)-c.at < 3 {
		return unfinished
	}
	r := &c.record
	if r.Kind = tracefile.Kind(c.bytes[c.at]); !r.Kind.IsKnown() {
		return fmt.Sprintf("no record is of kind %d", r.Kind)
	}
	changed := 1 | uint32(binary.LittleEndian.Uint16(c.bytes[c.at+1:]))<<1
	c.at += 3
	elapsed, ok := c.number()
	c.ticks, r.Words, r.Pieces = c.ticks+elapsed, c.history.Row(r.Kind), 0
	for ; ok && changed != 0; changed &= changed - 1 {
		var zigzag uint64
		zigzag, ok = c.number()
		r.Words[bits.TrailingZeros32(changed)] += zigzag>>1 ^ -(zigzag & 1)
	}
	for ok {
		var position, length uint64
		if position, ok = c.number(); position == 0 {
			break
		}
		switch length, ok = c.number(); {
		case position > tracefile.MaxPieces:
			return fmt.Sprintf("no record has a piece %d", position-1)
		case length > tracefile.MaxData:
			return fmt.Sprintf("a record's data of %d bytes is oversized", length)
		case int(length) > len(c.bytes)-c.at:
			return unfinished
		}
		r.Data[position-1], r.Pieces = c.bytes[c.at:][:length], r.Pieces|1<<(position-1)
		c.at += int(length)
	}
	if !ok {
		return unfinished
	}
	return ""
}

func (c *cursor) number() (uint64, bool) {
	if c.at < len(c.bytes) && c.bytes[c.at] < 0x80 {
		c.at++
		return uint64(c.bytes[c.at-1]), true
	}
	value, n := binary.Uvarint(c.bytes[c.at:])
	c.at += max(n, 0)
	return value, n > 0
}
