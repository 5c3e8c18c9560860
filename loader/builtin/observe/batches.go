package observe

import (
	"sync/atomic"

	"clmux/internal/diag"
	"clmux/loader/builtin/observe/internal/recorder"
)

// batches collect lines of the log so that one write takes many, if the log is buffered. A thread's ID chooses its batch.
type batches struct {
	isClosed atomic.Bool
	all      [8]batch
}

type batch struct {
	_       [128]byte // padding, so that threads do not share a cache line
	isTaken atomic.Bool
	used    int
	lines   [32 << 10]byte
}

// acquire locks the thread's batch, which has room for a line. It returns nil if the log is unbuffered or the batch is in use.
func (b *batches) acquire(thread uint32) *batch {
	if b == nil || b.isClosed.Load() {
		return nil
	}
	if own := &b.all[recorder.Spread(thread)%uint32(len(b.all))]; own.isTaken.CompareAndSwap(false, true) {
		return own
	}
	return nil
}

// room returns the memory for the next line.
func (b *batch) room() *diag.Buffer { return (*diag.Buffer)(b.lines[b.used:]) }

// release keeps a line of the given length that was written to room, flushes the batch if it is full or isUrgent is set, and unlocks it.
func (b *batch) release(length int, log *diag.Log, isUrgent bool) {
	if b.used += length; b.used > 0 && (isUrgent || len(b.lines)-b.used < len(diag.Buffer{})) {
		log.Write(b.lines[:b.used])
		b.used = 0
	}
	b.isTaken.Store(false)
}

// close flushes the batches. Later lines are written unbuffered.
func (b *batches) close(log *diag.Log) {
	if b == nil {
		return
	}
	b.isClosed.Store(true)
	for i := range b.all {
		if b.all[i].isTaken.CompareAndSwap(false, true) {
			b.all[i].release(0, log, true)
		}
	}
}
