//go:build windows && !386

package observe

import (
	"slices"

	"clmux/internal/tracefile"
	"clmux/internal/winapi"
	"clmux/loader/builtin/observe/internal/recorder"
)

// Unwinding takes longer than a launch does.
const framesAreCheap = false

// prepareFrames makes the first use of the function, at which x/sys takes a lock.
func prepareFrames() { _, _ = winapi.RtlCaptureStackBackTrace(0, 1, new(uintptr), nil) }

// walkStack uses the unwind tables, since frame pointers form no chain on 64-bit Windows.
func walkStack(r *recorder.Recorder, call *observedCall, frames *[tracefile.MaxFrames]uintptr) (count int) {
	const mostOwnFrames = 24
	var room [mostOwnFrames + tracefile.MaxFrames]uintptr
	found, _ := winapi.RtlCaptureStackBackTrace(0, uint32(len(room)), &room[0], nil)
	all := room[:found]
	caller := slices.Index(all, uintptr(call.Caller))
	if caller < 0 {
		return 0
	}
	for outer := all[caller+1:]; count < min(len(outer), len(frames)) && r.KnowsCaller(outer[count]); count++ {
		frames[count] = outer[count]
	}
	return count
}
