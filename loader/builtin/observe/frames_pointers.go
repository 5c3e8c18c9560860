//go:build !windows || 386

package observe

import (
	"runtime"

	"clmux/internal/native"
	"clmux/internal/tracefile"
	"clmux/loader/builtin/observe/internal/recorder"
)

const framesAreCheap = true

func prepareFrames() {}

// walkStack follows frame pointers, since an unwinder takes locks and microseconds. A function that keeps none may have
// left any value in that register, so each is checked here, and the report uses a frame only if the code shows that it is right.
func walkStack(r *recorder.Recorder, call *observedCall, frames *[tracefile.MaxFrames]uintptr) (count int) {
	// The functions of bindings have small frames.
	const recordSize, largestFrame = 2 * native.WordSize, 16 << 10
	if runtime.GOARCH == "arm" || call.Frame == 0 { // Arm's compilers agree on no layout.
		return 0
	}
	native.Unchecked(func() {
		for record := frameRecord(uintptr(call.Frame)); count < len(frames); count++ {
			next := frameRecord(*native.At[uintptr](record))
			if next-record-1 >= largestFrame || next%native.WordSize != 0 || (next+recordSize-1)/pageSize != record/pageSize && !native.Readable(next, recordSize) {
				return
			}
			record, frames[count] = next, *native.At[uintptr](next + native.WordSize)
			if runtime.GOARCH == "arm64" {
				frames[count] &= ^uintptr(0) >> 16 // Pointer authentication signs the top bits.
			}
			if !r.KnowsCaller(frames[count]) {
				return
			}
		}
	})
	return count
}

// frameRecord returns where the caller's frame pointer is saved. The return address follows it.
func frameRecord(framePointer uintptr) uintptr {
	if runtime.GOARCH == "riscv64" {
		return framePointer - 2*native.WordSize
	}
	return framePointer
}
