package recorder

import (
	"runtime"
	"sync/atomic"
	"unsafe"

	"clmux/internal/native"
	"clmux/internal/tracefile"
)

// Lane is a buffer and its writer, which one thread has for the time of one record.
type Lane struct {
	// This keeps lanes out of each other's cache lines. It comes first, since every thread reads the first lane's first byte, to check for nil.
	_       [128]byte
	isTaken uint32
	number  uint32
	calls   uint32
	tracefile.Writer
}

// spareLane serves one record, while every other lane is taken: by more threads than there
// are lanes, or by signal handlers that jumped out of a write.
type spareLane struct {
	buffer tracefile.Buffer
	lane   Lane
	pages  native.Scratch
}

// Spread numbers threads so that those that were started together differ in their lowest bits.
func Spread(thread uint32) uint32 {
	if runtime.GOOS == "windows" {
		return thread / 4 // Its IDs are multiples of 4.
	}
	return thread
}

// Take returns a lane with room for a record, which must be given back, or nil if the recording has stopped.
func (r *Recorder) Take(thread uint32, ticks uint64) *Lane {
	if r.IsStopped() {
		return nil
	}
	thread = Spread(thread)
	detour := &r.detours[thread%uint32(len(r.detours))]
	first := thread + detour.Load()
	for number := first; number-first < tracefile.BufferCount; number++ {
		lane := &r.lanes[number%tracefile.BufferCount]
		if !atomic.CompareAndSwapUint32(&lane.isTaken, 0, 1) {
			continue
		}
		if number != first {
			detour.Store(number - thread)
		}
		if lane.IsStarted() && lane.HasRoom(1) {
			return lane
		}
		lane.number = number % tracefile.BufferCount
		return r.renew(lane, ticks)
	}
	return r.takeSpare(ticks)
}

// renew empties a lane's buffer into the file, and returns the lane; or nil if it cannot.
func (r *Recorder) renew(lane *Lane, ticks uint64) *Lane {
	if lane.IsStarted() && !r.appendChunk(lane.Chunk()) {
		return nil
	}
	buffer := native.At[tracefile.Buffer](r.file.Head.Address + tracefile.HeaderSize + uintptr(lane.number)*tracefile.BufferSize)
	lane.Start(buffer, r.serials.Add(1), ticks)
	return lane
}

//go:noinline
func (r *Recorder) takeSpare(ticks uint64) *Lane {
	var pages native.Scratch
	block, ok := pages.Take(int(unsafe.Sizeof(spareLane{})))
	if !ok {
		r.stop(tracefile.NoMemory, 0)
		return nil
	}
	spare := native.At[spareLane](block.Address)
	spare.pages, spare.lane.number, spare.lane.calls = pages, tracefile.BufferCount, r.callsElsewhere.Add(1)
	spare.lane.Start(&spare.buffer, r.serials.Add(1), ticks)
	return &spare.lane
}

// NewID returns the ID for a call. It has 32 bits, so that a callback's user data can hold it.
func (l *Lane) NewID() uint32 {
	const countBits = 27
	l.calls++
	return l.number<<countBits | l.calls%(1<<countBits)
}

// Give ends the lane's record, and gives the lane back. Unless a call is being
// timed, it also does the slow work that would soon be due.
func (r *Recorder) Give(lane *Lane, ticks uint64, isTiming bool) {
	lane.End()
	if lane.number == tracefile.BufferCount {
		r.giveSpare(lane)
		return
	}
	if !isTiming {
		if !lane.HasRoom(2) && r.renew(lane, ticks) == nil {
			return
		}
		if ticks > r.calibration.due.Load() {
			r.calibration.refine(r.header)
		}
	}
	if runtime.GOARCH == "amd64" {
		lane.isTaken = 0 // Its stores are seen in order, and an atomic one would wait for them all.
	} else {
		atomic.StoreUint32(&lane.isTaken, 0)
	}
}

//go:noinline
func (r *Recorder) giveSpare(lane *Lane) {
	r.appendChunk(lane.Chunk())
	pages := native.At[spareLane](native.AddressOf(lane) - unsafe.Offsetof(spareLane{}.lane)).pages
	pages.Release()
}

// Write records words, and a piece of data if there is one.
func (r *Recorder) Write(thread uint32, kind tracefile.Kind, data []byte, words ...uint64) {
	ticks := r.calibration.clock.Ticks()
	if lane := r.Take(thread, ticks); lane != nil {
		lane.Begin(kind, ticks, words)
		lane.Add(0, data)
		r.Give(lane, ticks, false)
	}
}
