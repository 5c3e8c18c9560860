package observe

import (
	"math/bits"
	"unsafe"

	"clmux/internal/cl"
	"clmux/internal/native"
	"clmux/internal/tracefile"
	"clmux/loader/observe/internal/recorder"
)

// words views the start of the call as its record.
func (c *Call) words() []uint64 {
	return (*[tracefile.MaxWords]uint64)(unsafe.Pointer(c))[:tracefile.CallArgs+c.function().ParamCount]
}

// record carries out a call between its two records.
func (o *Observer) record(call *Call) {
	function, thread, ticks := call.function(), uint32(call.Thread), o.clock.Ticks()
	p := o.processOf(thread, ticks)
	p.recorder.NoteCaller(thread, uintptr(call.Caller))
	if lane := p.recorder.Take(thread, ticks); lane != nil {
		call.id = uint64(lane.NewID())
		lane.Begin(tracefile.Kind(call.Slot), ticks, call.words())
		o.addData(lane, call, function.Inputs, ticks)
		p.recorder.Give(lane, ticks, true)
	}

	var enqueued command
	if function.EventAt != 0 {
		enqueued = o.forwardCommand(p, call)
	} else {
		o.forwardHidingProfiling(p, call)
	}

	// A callback or a signal handler may have forked, if there was time for that.
	const quickerThanFork = 4096
	began, ticks := ticks, o.clock.Ticks()
	if ticks-began > quickerThanFork && o.processOf(o.thread(), ticks) != p {
		return
	}
	if lane := p.recorder.Take(thread, ticks); lane != nil {
		result := &call.result
		result[tracefile.ID], result[tracefile.ReturnStatus], result[tracefile.ReturnValue] = call.id, uint64(call.Status), call.Value
		result[tracefile.ReturnAwaitsCommand] = uint64(min(enqueued.event, 1))
		lane.Begin(tracefile.Return, ticks, result[:])
		if function.Outputs != 0 && call.Status == cl.Success {
			o.addData(lane, call, function.Outputs, ticks)
		}
		p.recorder.Give(lane, ticks, false)
		if call.Status != cl.Success || function.Makes != cl.NoClass || cl.Slot(call.Slot) == cl.CreateKernelsInProgram {
			facts{o, p.recorder, thread, call}.record()
		}
	}
	if enqueued.event != 0 {
		o.watch(p, enqueued)
	}
	if hasWaited(call) {
		o.sweep(p, thoroughly)
	} else if hasSeenAnEnd(call) {
		o.sweep(p, quickly)
	}
}

func (o *Observer) addData(lane *recorder.Lane, call *Call, params uint16, ticks uint64) {
	for ; params != 0; params &= params - 1 {
		if index := bits.TrailingZeros16(params); call.Args[index] != 0 {
			lane.Add(index, o.pagesOf(call).capture(call, index, tracefile.MaxData, ticks))
		}
	}
}

func hasWaited(call *Call) bool {
	slot, blocking := cl.Slot(call.Slot), call.function().BlockingAt
	return slot == cl.Finish || slot == cl.WaitForEvents || blocking != 0 && call.Args[blocking-1] != 0
}

// hasSeenAnEnd reports whether a query has told the program that a command has ended.
func hasSeenAnEnd(call *Call) bool {
	switch query, answer := call.Args[1], uintptr(call.Args[3]); cl.Slot(call.Slot) {
	case cl.GetEventInfo:
		return call.Status == cl.Success && query == cl.EventExecutionStatus && answer != 0 && *native.At[cl.Status](answer) <= 0
	case cl.GetEventProfilingInfo:
		return call.Status == cl.Success && query == cl.ProfilingEnd
	default:
		return false
	}
}
