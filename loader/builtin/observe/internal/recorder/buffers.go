package recorder

import (
	"runtime"
	"sync/atomic"
	"unsafe"

	"clmux/internal/native"
	"clmux/internal/tracefile"
)

// Buffer writes to one of the file's mapped buffers. A thread acquires it for one record at a time.
type Buffer struct {
	// This padding keeps Buffers out of each other's cache lines. It comes first, because Go's nil check of the array reads its first byte on every thread.
	_       [128]byte
	isTaken uint32
	number  uint32
	calls   uint32
	tracefile.Writer
}

// spareBuffer is mapped for a single record when all the file's buffers are taken. That happens if there
// are more threads than buffers, or if signal handlers have left writes unfinished with longjmp.
type spareBuffer struct {
	memory tracefile.Buffer
	buffer Buffer
	pages  native.Scratch
}

// Spread hashes a thread ID, so that threads that were started together differ in the lowest bits.
func Spread(thread uint32) uint32 {
	if runtime.GOOS == "windows" {
		return thread / 4 // Its IDs are multiples of 4.
	}
	return thread
}

// Acquire returns a Buffer with room for one record, or nil if the recording has stopped. The caller must Release it.
func (r *Recorder) Acquire(thread uint32, ticks uint64) *Buffer {
	if r.IsStopped() {
		return nil
	}
	thread = Spread(thread)
	offset := &r.offsets[thread%uint32(len(r.offsets))]
	first := thread + offset.Load()
	for number := first; number-first < tracefile.BufferCount; number++ {
		buffer := &r.buffers[number%tracefile.BufferCount]
		if !atomic.CompareAndSwapUint32(&buffer.isTaken, 0, 1) {
			continue
		}
		if number != first {
			offset.Store(number - thread)
		}
		if buffer.IsStarted() && buffer.HasRoom(1) {
			return buffer
		}
		buffer.number = number % tracefile.BufferCount
		return r.flush(buffer, ticks)
	}
	return r.acquireSpare(ticks)
}

// flush appends a Buffer's records to the file and starts a new chunk in it. It returns the Buffer, or nil if the recording has stopped.
func (r *Recorder) flush(buffer *Buffer, ticks uint64) *Buffer {
	if buffer.IsStarted() && !r.appendChunk(buffer.Chunk()) {
		return nil
	}
	memory := native.At[tracefile.Buffer](r.file.Head.Address + tracefile.HeaderSize + uintptr(buffer.number)*tracefile.BufferSize)
	buffer.Start(memory, r.serials.Add(1), ticks)
	return buffer
}

//go:noinline
func (r *Recorder) acquireSpare(ticks uint64) *Buffer {
	var pages native.Scratch
	block, ok := pages.Take(int(unsafe.Sizeof(spareBuffer{})))
	if !ok {
		r.stop(tracefile.NoMemory, 0)
		return nil
	}
	spare := native.At[spareBuffer](block.Address)
	spare.pages, spare.buffer.number, spare.buffer.calls = pages, tracefile.BufferCount, r.spareCalls.Add(1)
	spare.buffer.Start(&spare.memory, r.serials.Add(1), ticks)
	return &spare.buffer
}

// NewID returns the ID for a call. It has 32 bits, so that a callback's user data can hold it.
func (b *Buffer) NewID() uint32 {
	const countBits = 27
	b.calls++
	return b.number<<countBits | b.calls%(1<<countBits)
}

// Release ends the record and unlocks the Buffer. If no call is being timed, it also flushes
// a nearly full Buffer and recalibrates the clock, so that neither adds to a call's time.
func (r *Recorder) Release(buffer *Buffer, ticks uint64, isTiming bool) {
	buffer.End()
	if buffer.number == tracefile.BufferCount {
		r.releaseSpare(buffer)
		return
	}
	if !isTiming {
		if !buffer.HasRoom(2) && r.flush(buffer, ticks) == nil {
			return
		}
		if ticks > r.calibration.due.Load() {
			r.calibration.refine(r.header)
		}
	}
	if runtime.GOARCH == "amd64" {
		buffer.isTaken = 0 // On amd64 other threads see stores in order, and an atomic store would wait for all the earlier ones.
	} else {
		atomic.StoreUint32(&buffer.isTaken, 0)
	}
}

//go:noinline
func (r *Recorder) releaseSpare(buffer *Buffer) {
	r.appendChunk(buffer.Chunk())
	pages := native.At[spareBuffer](native.AddressOf(buffer) - unsafe.Offsetof(spareBuffer{}.buffer)).pages
	pages.Release()
}

// Write adds a whole record. data may be nil.
func (r *Recorder) Write(thread uint32, kind tracefile.Kind, data []byte, words ...uint64) {
	ticks := r.calibration.clock.Ticks()
	if buffer := r.Acquire(thread, ticks); buffer != nil {
		buffer.Begin(kind, ticks, words[0], words[1:])
		buffer.Add(0, data)
		r.Release(buffer, ticks, false)
	}
}
