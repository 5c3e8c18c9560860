package observe

import (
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
}

// timesFor must be called after the Batch was taken, so that its records follow those of the calls that enqueued its commands.
func (o *observer) timesFor(p *process, call *observedCall) timesWriter {
	return timesWriter{o, p.recorder, uint32(call.Thread), o.clock.Ticks()}
}

// record reports whether a command has ended, and if so writes its times. If the driver does not say, it counts as ended.
func (w timesWriter) record(command *pending.Command) bool {
	var words [tracefile.CommandLoss + 1]uint64
	event, muted := uint64(command.Event), w.mute(w.thread)
	w.next.Call(cl.GetEventInfo, event, cl.EventExecutionStatus, 4, uint64(native.AddressOf(&words[tracefile.CommandStatus])), 0)
	status := cl.Status(words[tracefile.CommandStatus])
	if status == cl.Success {
		for i, query := range [...]uint64{cl.ProfilingQueued, cl.ProfilingStart, cl.ProfilingEnd} {
			w.next.Call(cl.GetEventProfilingInfo, event, query, 8, uint64(native.AddressOf(&words[tracefile.CommandQueued+i])), 0)
		}
	}
	if w.muted.remove(muted, w.thread); status > cl.Success {
		return false
	}
	words[tracefile.CommandStatus] = uint64(status)
	w.write(command, &words)
	return true
}

func (w timesWriter) lose(command *pending.Command, reason tracefile.Timing) {
	w.write(command, &[...]uint64{tracefile.CommandLoss: uint64(reason)})
}

func (w timesWriter) write(command *pending.Command, words *[tracefile.CommandLoss + 1]uint64) {
	if buffer := w.recorder.Acquire(w.thread, w.ticks); buffer != nil {
		buffer.Begin(tracefile.Command, w.ticks, uint64(command.ID), words[1:])
		w.recorder.Release(buffer, w.ticks, false)
	}
}

func (o *observer) releaseEvent(event uintptr) { o.next.Call(cl.ReleaseEvent, uint64(event)) }
