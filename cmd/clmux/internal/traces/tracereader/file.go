// Package tracereader reads a trace file's records in time order. It treats the file as untrusted input.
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
	Version           int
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

// ErrTruncatedHead is returned for a file that is shorter than its head, the fixed-size part with the header and the
// buffers.
var ErrTruncatedHead = errors.New("the file ends before its first record: the disk was full, a limit on the size of files was met, or it was not copied whole")

// DamageError gives the offset at which a file is corrupt, and the reason.
type DamageError struct {
	Offset int64
	Reason string
}

func (e *DamageError) Error() string {
	return fmt.Sprintf("the file is damaged at byte %d: %s", e.Offset, e.Reason)
}

// Open reads the file's header and buffers. size returns the file's current size, which grows while the process is
// still running.
func Open(source io.ReaderAt, size func() int64) (*File, error) {
	// Allocate uint64s, so that the header is aligned.
	head := native.BytesOf(make([]uint64, tracefile.HeadSize/8))
	n, err := source.ReadAt(head, 0)
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	}
	header := (*tracefile.Header)(unsafe.Pointer(&head[0]))
	f := &File{
		Program: text(header.Program[:]), Rank: text(header.Rank[:]), Process: int(header.Process), WordSize: int(header.WordSize),
		Version: int(header.Version), Start: time.Unix(0, int64(header.StartTime)), Stage: tracefile.Stage(header.Stage.Load()),
		Stop: tracefile.Stop(header.Stop.Load()), Errno: header.Errno, Limit: header.Limit,
		source: source, size: size(), header: header, head: head, tickLength: math.Float64frombits(header.TickLength.Load()),
	}
	const longestTick = 1e6
	switch begun := min(n, len(tracefile.Magic)); {
	case string(head[:begun]) != tracefile.Magic[:begun]:
		return nil, errors.New("it is not a trace")
	case n >= tracefile.HeaderSize && (header.Version < 1 || header.Version > tracefile.Version):
		return nil, fmt.Errorf("it has format %d, and this clmux reads formats 1 to %d", header.Version, tracefile.Version)
	case n < len(head):
		return nil, ErrTruncatedHead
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

// chunk locates a run of records in the file.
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

// chunks lists the chunks in order of their start times. If the file is damaged, it returns the chunks before the
// damage, and the error.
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
		// Skip a buffer whose chunk has also been appended to the file: the process had not reset the buffer when it
		// ended, or when the head was read.
		if damage == nil && !slices.ContainsFunc(chunks[:appended], func(c chunk) bool { return c.serial == buffered.serial }) {
			chunks = append(chunks, buffered)
		}
	}
	slices.SortFunc(chunks, func(a, b chunk) int { return cmp.Or(cmp.Compare(a.ticks, b.ticks), cmp.Compare(a.serial, b.serial)) })
	return chunks, damage
}

func (f *File) appendedChunks() (chunks []chunk, err error) {
	committedSize, header := f.header.Size.Load(), make([]byte, tracefile.ChunkHeaderSize)
	offset := int64(tracefile.HeadSize)
	for offset+int64(len(header)) <= f.size {
		if _, err := f.source.ReadAt(header, offset); err != nil {
			return chunks, err
		}
		next, err := parseChunk(header, offset)
		if err != nil && uint64(offset) < committedSize {
			return chunks, err
		}
		if err != nil || next.offset+int64(next.length) > f.size {
			break // The write of this chunk was incomplete, so its buffer still holds it.
		}
		chunks, offset = append(chunks, next), next.offset+int64(next.length)
	}
	if uint64(offset) < committedSize {
		return chunks, &DamageError{offset, fmt.Sprintf("it should go on to byte %d", committedSize)}
	}
	return chunks, nil
}
