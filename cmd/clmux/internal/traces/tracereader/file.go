// Package tracereader reads a trace file's records in the order of their times. It trusts nothing in the file.
package tracereader

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"time"
	"unsafe"

	"clmux/internal/native"
	"clmux/internal/tracefile"
)

// File is a trace whose header has been read.
type File struct {
	Program, Rank     string
	Process, WordSize int
	Start             time.Time
	Stage             tracefile.Stage
	Stop              tracefile.Stop
	Errno             uint32
	Limit             uint64

	source     io.ReaderAt
	size       int64
	header     *tracefile.Header
	head       []byte
	tickLength float64
}

// ErrNoRoom is for a file that ends within its head.
var ErrNoRoom = errors.New("the file ends before its first record: the disk was full, a limit on the size of files was met, or it was not copied whole")

// DamageError says where a file stops making sense.
type DamageError struct {
	Offset int64
	Reason string
}

func (e *DamageError) Error() string {
	return fmt.Sprintf("the file is damaged at byte %d: %s", e.Offset, e.Reason)
}

// Open reads the head. size returns the file's size, which may be growing.
func Open(source io.ReaderAt, size func() int64) (*File, error) {
	// Words, so that the header is aligned.
	head := native.BytesOf(make([]uint64, tracefile.HeadSize/8))
	n, err := source.ReadAt(head, 0)
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	}
	header := (*tracefile.Header)(unsafe.Pointer(&head[0]))
	f := &File{
		Program: text(header.Program[:]), Rank: text(header.Rank[:]), Process: int(header.Process), WordSize: int(header.WordSize),
		Start: time.Unix(0, int64(header.StartTime)), Stage: tracefile.Stage(header.Stage.Load()),
		Stop: tracefile.Stop(header.Stop.Load()), Errno: header.Errno, Limit: header.Limit,
		source: source, size: size(), header: header, head: head, tickLength: math.Float64frombits(header.TickLength.Load()),
	}
	const longestTick = 1e6
	switch begun := min(n, len(tracefile.Magic)); {
	case string(head[:begun]) != tracefile.Magic[:begun]:
		return nil, errors.New("it is not a trace")
	case n >= tracefile.HeaderSize && header.Version != tracefile.Version:
		return nil, fmt.Errorf("it has format %d, and this clmux reads format %d", header.Version, tracefile.Version)
	case n < len(head):
		return nil, ErrNoRoom
	case f.WordSize != 4 && f.WordSize != 8 || f.Stage > tracefile.Exited || f.Stop > tracefile.WriteFailed ||
		!(f.tickLength >= 0 && f.tickLength < longestTick):
		return nil, &DamageError{0, "the header has an impossible value"}
	}
	return f, nil
}

func text(field []byte) string {
	before, _, _ := bytes.Cut(field, []byte{0})
	return string(before)
}

// chunk is where some records lie.
type chunk struct {
	offset        int64 // of the records
	length        int
	serial, ticks uint64
}

func parseChunk(bytes []byte, offset int64) (chunk, error) {
	var header [1]tracefile.ChunkHeader
	copy(native.BytesOf(header[:]), bytes)
	switch h := &header[0]; {
	case h.Mark != tracefile.ChunkMark:
		return chunk{}, &DamageError{offset, "no chunk begins here"}
	case h.Length > uint32(tracefile.BufferSize-tracefile.ChunkHeaderSize):
		return chunk{}, &DamageError{offset, fmt.Sprintf("a chunk of %d bytes is oversized", h.Length)}
	default:
		return chunk{offset + int64(tracefile.ChunkHeaderSize), int(h.Length), h.Serial, h.Ticks}, nil
	}
}

// chunks lists the chunks by their first times. If some cannot be found, it lists those before them, with the reason.
func (f *File) chunks() ([]chunk, error) {
	chunks, damage := f.appendedChunks()
	appended := len(chunks)
	for offset := tracefile.HeaderSize; offset < tracefile.HeadSize && damage == nil; offset += tracefile.BufferSize {
		header := f.head[offset:][:tracefile.ChunkHeaderSize]
		if bytes.Count(header, []byte{0}) == len(header) {
			continue
		}
		var buffered chunk
		buffered, damage = parseChunk(header, int64(offset))
		// The process may have ended, or gone on, after it appended the buffer.
		if damage == nil && !slices.ContainsFunc(chunks[:appended], func(c chunk) bool { return c.serial == buffered.serial }) {
			chunks = append(chunks, buffered)
		}
	}
	slices.SortFunc(chunks, func(a, b chunk) int { return cmp.Or(cmp.Compare(a.ticks, b.ticks), cmp.Compare(a.serial, b.serial)) })
	return chunks, damage
}

func (f *File) appendedChunks() (chunks []chunk, err error) {
	whole, header := f.header.Size.Load(), make([]byte, tracefile.ChunkHeaderSize)
	offset := int64(tracefile.HeadSize)
	for offset+int64(len(header)) <= f.size {
		if _, err := f.source.ReadAt(header, offset); err != nil {
			return chunks, err
		}
		next, err := parseChunk(header, offset)
		if err != nil && uint64(offset) < whole {
			return chunks, err
		}
		if err != nil || next.offset+int64(next.length) > f.size {
			break // A write was under way, and its buffer still holds the chunk.
		}
		chunks, offset = append(chunks, next), next.offset+int64(next.length)
	}
	if uint64(offset) < whole {
		return chunks, &DamageError{offset, fmt.Sprintf("it should go on to byte %d", whole)}
	}
	return chunks, nil
}
