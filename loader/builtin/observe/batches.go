package observe

import (
	"sync/atomic"

	"clmux/internal/diag"
	"clmux/loader/builtin/observe/internal/recorder"
)

// batches hold lines of the log that wait to be written together, where the settings allow that. Threads seldom share one.
type batches struct {
	isClosed atomic.Bool
	all      [8]batch
}

type batch struct {
	_       [128]byte // keeps it out of the cache lines that other threads read
	isTaken atomic.Bool
	used    int
	lines   [32 << 10]byte
}

// take returns a thread's batch, with room for a line. It returns nil if there is none to be had without waiting.
func (b *batches) take(thread uint32) *batch {
	if b == nil || b.isClosed.Load() {
		return nil
	}
	if own := &b.all[recorder.Spread(thread)%uint32(len(b.all))]; own.isTaken.CompareAndSwap(false, true) {
		return own
	}
	return nil
}

// room is where the next line goes.
func (b *batch) room() *diag.Buffer { return (*diag.Buffer)(b.lines[b.used:]) }

// give adds so many bytes of room, and gives the batch back.
func (b *batch) give(length int, log *diag.Log, isUrgent bool) {
	if b.used += length; b.used > 0 && (isUrgent || len(b.lines)-b.used < len(diag.Buffer{})) {
		log.Write(b.lines[:b.used])
		b.used = 0
	}
	b.isTaken.Store(false)
}

// close writes what waits. Later lines are written at once.
func (b *batches) close(log *diag.Log) {
	if b == nil {
		return
	}
	b.isClosed.Store(true)
	for i := range b.all {
		if b.all[i].isTaken.CompareAndSwap(false, true) {
			b.all[i].give(0, log, true)
		}
	}
}
