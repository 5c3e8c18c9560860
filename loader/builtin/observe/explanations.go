package observe

import (
	"unsafe"

	"clmux/internal/diag"
	"clmux/internal/tracefile"
)

// explain logs and records why clmux refuses the call that this thread is making, unless that call is our own.
func (o *observer) explain(text []byte) {
	thread := o.system.Thread()
	if o.muted.find(thread) != nil {
		return
	}
	p := o.processOf(thread, o.clock.Ticks())
	if p.recorder != nil {
		p.recorder.Write(thread, tracefile.Explanation, text, 0, uint64(thread))
	}
	o.logText(p, thread, diag.Errors|diag.Calls, text)
}

// logText logs a line about a thread's call, after the lines that the thread has buffered.
func (o *observer) logText(p *process, thread uint32, topics diag.Topics, text []byte) {
	if !o.log.Wants(topics) {
		return
	}
	if batch := p.batches.acquire(thread); batch != nil {
		batch.release(0, o.log, true)
	}
	var ids [32]byte
	o.log.Print(topics, asString(appendIDs(ids[:0], p.id, thread)), asString(text))
}

// asString does not copy.
func asString(text []byte) string { return unsafe.String(unsafe.SliceData(text), len(text)) }
