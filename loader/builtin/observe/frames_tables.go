//go:build windows && !386

package observe

import (
	"clmux/internal/tracefile"
	"clmux/internal/winapi"
	"clmux/loader/builtin/observe/internal/recorder"
)

// Unwinding takes longer than a launch does.
const framesAreCheap = false

// prepareFrames makes the first use of the function, at which x/sys takes a lock.
func prepareFrames() { _, _ = winapi.RtlCaptureStackBackTrace(0, 1, new(uintptr), nil) }

// walkStack uses the unwind tables, since frame pointers form no chain on x64 Windows. It asks for one frame at a time,
// since the system takes a lock at an address that is in no library, as in generated code or past the outermost frame.
func walkStack(r *recorder.Recorder, call *observedCall, frames *[tracefile.MaxFrames]uintptr) (count int) {
	const mostOwnFrames = 24
	isPastCaller := false
	for depth := uint32(0); count < len(frames) && (isPastCaller || depth < mostOwnFrames); depth++ {
		var address uintptr
		if found, _ := winapi.RtlCaptureStackBackTrace(depth, 1, &address, nil); found == 0 {
			break
		}
		if !isPastCaller && address != uintptr(call.Caller) {
			continue
		}
		if !r.KnowsCaller(address) {
			break
		}
		if isPastCaller {
			frames[count] = address
			count++
		}
		isPastCaller = true
	}
	return count
}
