package observe

import (
	"clmux/internal/cl"
	"clmux/internal/native"
	"clmux/internal/tracefile"
	"clmux/loader/builtin/observe/internal/recorder"
)

// Without optimisation, a call through C++ bindings comes from a function of their header. The frames outside it lead to the program's own line.

// beginsWithFrames reports whether a call makes an object, may be part of a race, or takes so long that finding its frames costs nothing in comparison.
func (o *observer) beginsWithFrames(p *process, call *observedCall) bool {
	switch function, slot := call.Function(), cl.Slot(call.Slot); {
	case function.Makes != cl.NoClass || function.Builds || call.isBlocking():
		return true
	case function.EventAt != 0:
		return framesAreCheap && (call.Args[function.EventAt-1] != 0 || o.mayRace.Load() || function.BlockingAt != 0)
	case slot == cl.Finish || slot == cl.WaitForEvents:
		return p.hasPending()
	default:
		return slot == cl.CreateKernelsInProgram || slot == cl.CreateSubDevices || slot == cl.SVMAlloc
	}
}

// addFrames attaches the return addresses outside a call's own, as far as they lie in code that has called OpenCL. Bindings are compiled into that code.
//
//go:noinline
func addFrames(r *recorder.Recorder, buffer *recorder.Buffer, call *observedCall) {
	var frames [tracefile.MaxFrames]uintptr
	count := walkStack(r, call, &frames)
	buffer.Add(tracefile.FramesPiece, native.BytesOf(frames[:count]))
}
