// Package tracefile is the format of a trace, which docs/read-trace-files.md describes, and the writer of its records.
package tracefile

import (
	"structs"
	"sync/atomic"
	"unsafe"

	"clmux/internal/cl"
)

// The file name extension, the magic numbers and the version of the format.
const (
	Ending    = ".cltrace"
	Magic     = "clmuxtrc"
	Version   = 2
	ChunkMark = 0x4B4E4843 // "CHNK"
)

// The sizes of a file's parts. Its head is the header and the buffers. Chunks follow.
const (
	HeaderSize      = 4096
	BufferCount     = 16
	BufferSize      = 32 << 10
	HeadSize        = HeaderSize + BufferCount*BufferSize
	ChunkHeaderSize = int(unsafe.Sizeof(ChunkHeader{}))
	// MaxRecord and MaxData bound a record, and each piece of data in it.
	MaxRecord = 2048
	MaxData   = 1024
	// MaxAnswer bounds what is kept of an answer that takes several records, such as a build log or a program's source.
	MaxAnswer = 1 << 20
	// MaxSample bounds the bytes of an upload that are hashed.
	MaxSample = 128
)

// These queries say whether a kernel may write through an argument.
const (
	KernelArgAccessQualifier = 0x1197
	KernelArgTypeQualifier   = 0x1199
)

// The pieces of a call's record, and of its Return, have the indices of the parameters. FramesPiece follows those.
const (
	// FramesPiece holds up to MaxFrames return addresses, outwards from the one after CallCaller.
	FramesPiece = cl.MaxParams
	MaxFrames   = 24
	MaxPieces   = FramesPiece + 1
)

// Stage is how far the process got.
type Stage uint32

// The stages.
const (
	Loading Stage = iota // the drivers
	Running
	Exited
)

// Stop is why a recording ended before its process.
type Stop uint32

// The reasons.
const (
	NotStopped Stop = iota
	SizeLimit
	DiskFull
	FileSizeLimit // the system's, such as RLIMIT_FSIZE
	NoMemory
	WriteFailed
)

// Header begins a file. Every target is little-endian, so this is its layout.
type Header struct {
	_        structs.HostLayout
	Magic    [len(Magic)]byte
	Version  uint32
	WordSize uint32
	Process  uint32
	Stage    atomic.Uint32
	Stop     atomic.Uint32
	// Errno is the system's code for WriteFailed.
	Errno uint32
	// StartTicks and StartTime are the same moment, in ticks and in nanoseconds since 1970.
	StartTicks, StartTime uint64
	// TickLength holds the bits of a float64: the length of a tick in nanoseconds.
	TickLength atomic.Uint64
	// Size is the bytes in the head and in the chunks that were written completely.
	Size  atomic.Uint64
	Limit uint64
	// These are NUL-terminated strings.
	Rank    [24]byte
	Program [256]byte
}

// ChunkHeader begins a buffer, and the chunk that is copied from it.
type ChunkHeader struct {
	_      structs.HostLayout
	Mark   uint32
	Length uint32 // of the records that follow
	Serial uint64 // unique in the file
	Ticks  uint64 // the time to which the first record's is relative
}

// Kind is a record's first byte. A value below Return marks a call, and is the function's slot.
type Kind uint8

// The other kinds.
const (
	Return Kind = 240 + iota
	Command
	Answer
	Module
	Explanation
	Hint
	Declaration
	Notice
	kindLimit
)

// This fails to compile if the slots would overlap the other kinds.
const _ = Return - cl.SlotCount

// The indices of the words in each kind of record. Every kind except Module, Explanation and Notice begins with the ID of a call.
const (
	ID = 0

	CallThread = 1
	CallCaller = 2
	CallArgs   = 3

	ReturnStatus = 1
	ReturnValue  = 2
	// The last word is a Timing if the call enqueues a command, and a hash of the source, IL or binaries if it makes a program from those.
	ReturnTiming = 3
	ReturnDigest = 3

	CommandStatus = 1
	CommandQueued = 2
	CommandStart  = 3
	CommandEnd    = 4
	// CommandLoss is 0, or the Timing that says why the command's end was not seen. The status and times are then 0.
	CommandLoss = 5

	AnswerObject = 1
	AnswerQuery  = 2
	// AnswerPart is the device or the argument's index, for a query that takes one.
	AnswerPart = 3
	// AnswerOffset is where the record's piece lies in the answer, and AnswerSize is the size of the whole answer. Format 1 has neither.
	AnswerOffset = 4
	AnswerSize   = 5

	ModuleStart  = 1
	ModuleEnd    = 2
	ModuleOffset = 3

	// An Explanation is about the call that its thread is making.
	ExplanationThread = 1

	DeclarationProgram = 1

	NoticeEvent  = 1
	NoticeStatus = 2

	MaxWords = CallArgs + cl.MaxParams
)

// Timing says whether a command is being timed, and if not, why.
type Timing uint8

// A Return has one of these.
const (
	// NotTimed is for a queue whose creation was not recorded, or that refused profiling. In format 1 it covers every reason.
	NotTimed Timing = iota
	// Awaited promises a Command record, unless the trace ends before the program learns that the command has ended.
	Awaited
	// UnsafeDriver is for a driver that profiling can crash.
	UnsafeDriver
)

// A Command has one of these if its event was let go before the program had learnt that it ended.
const (
	// QueueReleased means that the program released the command's queue.
	QueueReleased Timing = iota + UnsafeDriver + 1
	// ObjectsReleased means that the event might have kept alive memory, or an object with a destructor callback, that the program released.
	ObjectsReleased
	// ProgramRebuilt means that the event might have kept a kernel alive, and so made a rebuild fail.
	ProgramRebuilt
	// ReferencesCounted means that the program asked for a reference count, which the event might have raised.
	ReferencesCounted
	// ListFull means that MaxPending more commands were enqueued.
	ListFull
)

// EarliestTime is the least real time of a command. A driver without profiling gives zeros, or the values 0, 1, 2 and 3.
const EarliestTime = 4

// MaxPending is how many of the latest commands can be waiting for their times.
const MaxPending = 1 << 16

// IsKnown reports whether this release has the kind.
func (k Kind) IsKnown() bool { return k < cl.SlotCount || k >= Return && k < kindLimit }

const callRows = 16

// History holds the words of a chunk's earlier records. A record stores only how it differs from those in its row.
type History [callRows + (kindLimit - Return)][MaxWords]uint64

// Row returns the earlier words against which a record of this kind is delta-encoded.
func (h *History) Row(kind Kind) *[MaxWords]uint64 {
	if kind < Return {
		return &h[kind%callRows]
	}
	return &h[callRows+(kind-Return)]
}
