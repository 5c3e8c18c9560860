package observe

import (
	"math/bits"
	"strings"

	"clmux/internal/cl"
	"clmux/internal/records"
	"clmux/internal/tracefile"
	"clmux/loader/builtin/observe/internal/recorder"
)

// record writes a record of the call, forwards the call, and writes a record of its result.
func (o *observer) record(call *observedCall) {
	function, thread, ticks := call.Function(), uint32(call.Thread), o.clock.Ticks()
	p, isPlain, hasFrames := o.process.Load(), o.isPlain[call.Slot], false
	if !p.knows(thread, ticks) { // Go would not inline processOf.
		p = o.processOf(thread, ticks)
	}
	if !p.recorder.KnowsCaller(uintptr(call.Caller)) {
		p.recorder.AddCaller(thread, uintptr(call.Caller))
	}
	call.ticks, call.releasesInCallbacks = ticks, o.releasesInCallbacks.Load()
	if buffer := p.recorder.Acquire(thread, ticks); buffer != nil {
		call.id = uint64(buffer.NewID())
		buffer.Begin(tracefile.Kind(call.Slot), ticks, call.id, call.Words())
		if hasFrames = !isPlain && o.beginsWithFrames(p, call); hasFrames {
			addFrames(p.recorder, buffer, call)
		}
		if function.Inputs != 0 {
			o.addData(buffer, call, function.Inputs, ticks)
		}
		p.recorder.Release(buffer, ticks, true)
	}

	if function.Outputs != 0 {
		call.requestLength()
	}
	var lastWord uint64
	if isPlain {
		o.forward(call)
	} else {
		lastWord = o.forwardTraced(p, call)
	}
	call.restoreLength()

	// A callback or a signal handler may have forked during the call, unless the call was too short for that.
	// A child records no result, since the record of the call is in the parent's file.
	const quickerThanFork = 4096
	began, ticks := ticks, o.clock.Ticks()
	if ticks-began > quickerThanFork && o.processOf(o.system.Thread(), ticks) != p {
		return
	}
	call.ticks = ticks
	if buffer := p.recorder.Acquire(thread, ticks); buffer != nil {
		buffer.Begin(tracefile.Return, ticks, call.id, []uint64{uint64(call.Status), call.Value, lastWord})
		if call.Status != cl.Success && !hasFrames {
			addFrames(p.recorder, buffer, call)
		} else if call.Status == cl.Success && function.Outputs != 0 {
			o.addData(buffer, call, function.Outputs, ticks)
			if function.BlockingAt != 0 {
				o.addSample(buffer, call)
			}
		}
		p.recorder.Release(buffer, ticks, false)
	}
	if call.Status != cl.Success {
		annotator{o, p.recorder, thread, call.id}.explainFailure(call)
	}
	if !isPlain {
		o.followUp(p, call, lastWord)
	}
	if p.hasNotices() {
		o.collectNoticed(p, call)
	}
}

func (o *observer) addData(buffer *recorder.Buffer, call *observedCall, params uint16, ticks uint64) {
	for ; params != 0; params &= params - 1 {
		if index := bits.TrailingZeros16(params); call.Args[index] != 0 {
			buffer.Add(index, o.pagesOf(call).capture(call, index, tracefile.MaxData, ticks))
		}
	}
}

// isPlain reports whether tracing a function takes nothing but its two records, unless it fails. Only the most frequent need to be listed.
func isPlain(slot cl.Slot) bool {
	return strings.HasPrefix(slot.String(), "clSetKernel") || slot == cl.RetainEvent || slot == cl.ReleaseEvent || slot == cl.GetDeviceInfo
}

// forwardTraced forwards a call with whatever changes tracing needs, and returns the last word of its Return record.
func (o *observer) forwardTraced(p *process, call *observedCall) (lastWord uint64) {
	if at := call.Function().CallbackAt; at != 0 && call.Args[at-1] != 0 {
		o.forwardWithRelay(p, call, func() { lastWord = o.forwardBySlot(p, call) })
		return lastWord
	}
	return o.forwardBySlot(p, call)
}

func (o *observer) forwardBySlot(p *process, call *observedCall) (lastWord uint64) {
	if call.Function().EventAt != 0 {
		return uint64(o.forwardCommand(p, call))
	}
	switch object := uintptr(call.Args[0]); cl.Slot(call.Slot) {
	case cl.Finish, cl.WaitForEvents:
		o.forwardWait(p, call)
	case cl.EnqueueBarrier:
		o.watchBarrier(p, call)
	case cl.SetUserEventStatus:
		if cl.Status(call.Args[1]) < cl.Success {
			o.hasFailedAnEvent.Store(true)
		}
		o.forward(call)
	case cl.CreateCommandQueue, cl.CreateCommandQueueWithProperties:
		o.createQueue(call)
	case cl.SetCommandQueueProperty:
		o.setQueueProperty(call)
	case cl.GetCommandQueueInfo, cl.GetEventInfo, cl.GetContextInfo, cl.GetMemObjectInfo, cl.GetSamplerInfo, cl.GetProgramInfo, cl.GetKernelInfo:
		o.query(p, call)
	case cl.GetEventProfilingInfo:
		o.queryProfiling(call)
	case cl.GetExtensionFunctionAddress, cl.GetExtensionFunctionAddressForPlatform:
		o.lookUp(call)
	case cl.RetainCommandQueue, cl.RetainMemObject, cl.RetainProgram:
		if o.forward(call); call.Status == cl.Success {
			o.countRetain(cl.Slot(call.Slot), object)
		}
	case cl.ReleaseCommandQueue, cl.ReleaseMemObject, cl.ReleaseProgram, cl.ReleaseKernel, cl.ReleaseContext:
		if o.isInCallback(call) {
			o.releasesInCallbacks.Add(1)
		}
		o.beforeRelease(p, call)
		o.forward(call)
	case cl.BuildProgram, cl.CompileProgram:
		o.beforeBuild(p, call)
		if o.forward(call); call.Status == cl.Success {
			o.unbuilt.Forget(object)
		}
	case cl.CreateProgramWithSource, cl.CreateProgramWithBinary, cl.CreateProgramWithIL:
		if o.forward(call); call.Status == cl.Success && call.Value != 0 {
			o.unbuilt.Add(uintptr(call.Value), nil, records.KeepObject)
			return o.digest(call)
		}
	default:
		o.forward(call)
	}
	return 0
}

// followUp does what a call leads to, once its result is in the trace.
func (o *observer) followUp(p *process, call *observedCall, lastWord uint64) {
	switch function := call.Function(); {
	case function.EventAt != 0:
		if tracefile.Timing(lastWord) == tracefile.Awaited {
			o.watch(p, call)
		}
	case function.Makes != cl.NoClass || cl.Slot(call.Slot) == cl.CreateKernelsInProgram:
		if call.Status == cl.Success {
			annotator{o, p.recorder, uint32(call.Thread), call.id}.describeNew(p, call)
		}
	case p.hasPending():
		o.learn(p, call)
	}
}
