package observe

import (
	"time"

	"clmux/internal/cl"
	"clmux/internal/native"
	"clmux/internal/tracefile"
	"clmux/loader/builtin/observe/internal/pending"
	"clmux/loader/builtin/observe/internal/recorder"
)

// timesWriter writes the Command records of one Batch.
type timesWriter struct {
	*observer
	recorder *recorder.Recorder
	thread   uint32
	ticks    uint64
	// These are the queue and the end of the latest command whose time of queueing was asked for.
	alignedQueue uintptr
	alignedAt    uint64
}

// timesFor must be called after the Batch was taken, so that its records follow those of the calls that enqueued its commands.
func (o *observer) timesFor(p *process, call *observedCall) timesWriter {
	return timesWriter{observer: o, recorder: p.recorder, thread: uint32(call.Thread), ticks: o.clock.Ticks()}
}

// record reports whether a command has ended, and if so writes its times. If the driver does not say, it counts as ended.
// Queries are much of a traced launch's cost, so it makes two where those are enough.
func (w *timesWriter) record(command *pending.Command, mayBeUnfinished bool) bool {
	var words [tracefile.CommandLoss + 1]uint64
	var status cl.Status
	event, muted := uint64(command.Event), w.mute(w.thread)
	askTime := func(query uint64, word int) {
		w.next.Call(cl.GetEventProfilingInfo, event, query, 8, uint64(native.AddressOf(&words[word])), 0)
	}
	// Only a command that has succeeded has a real time for its end, but some drivers make one up when a user event aborts it.
	isInDoubt := mayBeUnfinished || w.hasFailedAnEvent.Load()
	if !isInDoubt {
		askTime(cl.ProfilingEnd, tracefile.CommandEnd)
	}
	if words[tracefile.CommandEnd] < tracefile.EarliestTime {
		w.next.Call(cl.GetEventInfo, event, cl.EventExecutionStatus, 4, uint64(native.AddressOf(&status)), 0)
	}
	if status == cl.Success {
		if isInDoubt {
			askTime(cl.ProfilingEnd, tracefile.CommandEnd)
		}
		askTime(cl.ProfilingStart, tracefile.CommandStart)
		// The time of queueing only aligns the device's clock with the host's, which drift apart slowly.
		if end := words[tracefile.CommandEnd]; command.Queue.Handle != w.alignedQueue || end-w.alignedAt > uint64(time.Millisecond) {
			askTime(cl.ProfilingQueued, tracefile.CommandQueued)
			w.alignedQueue, w.alignedAt = command.Queue.Handle, end
		}
	}
	if w.muted.remove(muted, w.thread); status > cl.Success {
		return false
	}
	words[tracefile.CommandStatus] = uint64(status)
	w.write(command, &words)
	return true
}

func (w *timesWriter) lose(command *pending.Command, reason tracefile.Timing) {
	w.write(command, &[...]uint64{tracefile.CommandLoss: uint64(reason)})
}

func (w *timesWriter) write(command *pending.Command, words *[tracefile.CommandLoss + 1]uint64) {
	if buffer := w.recorder.Acquire(w.thread, w.ticks); buffer != nil {
		buffer.Begin(tracefile.Command, w.ticks, uint64(command.ID), words[1:])
		w.recorder.Release(buffer, w.ticks, false)
	}
}

func (o *observer) releaseEvent(event uintptr) { o.next.Call(cl.ReleaseEvent, uint64(event)) }
