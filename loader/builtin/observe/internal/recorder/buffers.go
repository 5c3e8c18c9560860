package recorder

import (
	"runtime"
	"sync/atomic"
	"unsafe"

	"clmux/internal/native"
	"clmux/internal/tracefile"
)

// Buffer is a buffer and its writer, which one thread has for the time of one record.
type Buffer struct {
	// This keeps buffers out of each other's cache lines. It comes first, since every thread reads the first buffer's first byte, to check for nil.
	_       [128]byte
	isTaken uint32
	number  uint32
	calls   uint32
	tracefile.Writer
}

// spareBuffer serves one record, while every other buffer is taken: by more threads than there
// are buffers, or by signal handlers that jumped out of a write.
type spareBuffer struct {
	memory tracefile.Buffer
	buffer Buffer
	pages  native.Scratch
}

// Spread numbers threads so that those that were started together differ in their lowest bits.
func Spread(thread uint32) uint32 {
	if runtime.GOOS == "windows" {
		return thread / 4 // Its IDs are multiples of 4.
	}
	return thread
}

// Take returns a buffer with room for a record, which must be given back, or nil if the recording has stopped.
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
		return r.renew(buffer, ticks)
	}
	return r.acquireSpare(ticks)
}

// renew empties a buffer's buffer into the file, and returns the buffer; or nil if it cannot.
func (r *Recorder) renew(buffer *Buffer, ticks uint64) *Buffer {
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

// Release ends the buffer's record, and gives the buffer back. Unless a call is being
// timed, it also does the slow work that would soon be due.
func (r *Recorder) Release(buffer *Buffer, ticks uint64, isTiming bool) {
	buffer.End()
	if buffer.number == tracefile.BufferCount {
		r.releaseSpare(buffer)
		return
	}
	if !isTiming {
		if !buffer.HasRoom(2) && r.renew(buffer, ticks) == nil {
			return
		}
		if ticks > r.calibration.due.Load() {
			r.calibration.refine(r.header)
		}
	}
	if runtime.GOARCH == "amd64" {
		buffer.isTaken = 0 // Its stores are seen in order, and an atomic one would wait for them all.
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

// Write records words, and a piece of data if there is one.
func (r *Recorder) Write(thread uint32, kind tracefile.Kind, data []byte, words ...uint64) {
	ticks := r.calibration.clock.Ticks()
	if buffer := r.Acquire(thread, ticks); buffer != nil {
		buffer.Begin(kind, ticks, words[0], words[1:])
		buffer.Add(0, data)
		r.Release(buffer, ticks, false)
	}
}
