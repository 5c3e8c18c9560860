package observe

import (
	"math/bits"

	"clmux/internal/cl"
	"clmux/internal/native"
	"clmux/internal/tracefile"
	"clmux/loader/builtin/observe/internal/recorder"
)

// record writes a record of the call, forwards the call, and writes a record of its result.
func (o *observer) record(call *observedCall) {
	function, thread, ticks := call.Function(), uint32(call.Thread), o.clock.Ticks()
	p := o.process.Load()
	if !p.knows(thread, ticks) { // Go would not inline processOf.
		p = o.processOf(thread, ticks)
	}
	if !p.recorder.KnowsCaller(uintptr(call.Caller)) {
		p.recorder.AddCaller(thread, uintptr(call.Caller))
	}
	if buffer := p.recorder.Acquire(thread, ticks); buffer != nil {
		call.id = uint64(buffer.NewID())
		buffer.Begin(tracefile.Kind(call.Slot), ticks, call.id, call.Words())
		if function.Inputs != 0 {
			o.addData(buffer, call, function.Inputs, ticks)
		}
		p.recorder.Release(buffer, ticks, true)
	}

	if function.Outputs != 0 {
		call.requestLength()
	}
	var enqueued command
	if function.EventAt != 0 {
		enqueued = o.forwardCommand(p, call)
	} else {
		o.forwardHidingProfiling(p, call)
	}
	call.restoreLength()

	// A callback or a signal handler may have forked during the call, unless the call was too short for that.
	// A child records no result, since the record of the call is in the parent's file.
	const quickerThanFork = 4096
	began, ticks := ticks, o.clock.Ticks()
	if ticks-began > quickerThanFork && o.processOf(o.system.Thread(), ticks) != p {
		return
	}
	if buffer := p.recorder.Acquire(thread, ticks); buffer != nil {
		var result [tracefile.ReturnTiming + 1]uint64
		result[tracefile.ReturnStatus], result[tracefile.ReturnValue] = uint64(call.Status), call.Value
		result[tracefile.ReturnTiming] = uint64(min(enqueued.event, 1))
		buffer.Begin(tracefile.Return, ticks, call.id, result[1:])
		if function.Outputs != 0 && call.Status == cl.Success {
			o.addData(buffer, call, function.Outputs, ticks)
		}
		p.recorder.Release(buffer, ticks, false)
		if call.Status != cl.Success || function.Makes != cl.NoClass || cl.Slot(call.Slot) == cl.CreateKernelsInProgram {
			annotator{o, p.recorder, thread, call.id}.record(call)
		}
	}
	if enqueued.event != 0 {
		o.watch(p, enqueued)
	}
	if hasWaited(call) {
		o.poll(p, thoroughly)
	} else if reportedCommandEnd(call) {
		o.poll(p, quickly)
	}
}

func (o *observer) addData(buffer *recorder.Buffer, call *observedCall, params uint16, ticks uint64) {
	for ; params != 0; params &= params - 1 {
		if index := bits.TrailingZeros16(params); call.Args[index] != 0 {
			buffer.Add(index, o.pagesOf(call).capture(call, index, tracefile.MaxData, ticks))
		}
	}
}

func hasWaited(call *observedCall) bool {
	slot, blocking := cl.Slot(call.Slot), call.Function().BlockingAt
	return slot == cl.Finish || slot == cl.WaitForEvents || blocking != 0 && call.Args[blocking-1] != 0
}

// reportedCommandEnd reports whether a query has told the program that a command has ended.
func reportedCommandEnd(call *observedCall) bool {
	switch query, answer := call.Args[1], uintptr(call.Args[3]); cl.Slot(call.Slot) {
	case cl.GetEventInfo:
		return call.Status == cl.Success && query == cl.EventExecutionStatus && answer != 0 && *native.At[cl.Status](answer) <= 0
	case cl.GetEventProfilingInfo:
		return call.Status == cl.Success && query == cl.ProfilingEnd
	default:
		return false
	}
}
