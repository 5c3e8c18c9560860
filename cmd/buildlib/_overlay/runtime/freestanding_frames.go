package runtime

import (
	"internal/goarch"
	"unsafe"
)

// freestandingFrame is a function that is waiting for a call to return.
type freestandingFrame struct{ pc, sp uintptr }

// function is not valid for the C frame through which Go was entered.
func (f freestandingFrame) function() funcInfo { return findfunc(f.pc) }

// top is where the frame's own part of the stack ends.
func (f freestandingFrame) top(fn funcInfo) uintptr { return f.sp + uintptr(funcspdelta(fn, f.pc-1)) }

func (f freestandingFrame) caller(fn funcInfo) freestandingFrame {
	top := f.top(fn)
	if usesLR {
		return freestandingFrame{*(*uintptr)(unsafe.Pointer(f.sp)), top}
	}
	return freestandingFrame{*(*uintptr)(unsafe.Pointer(top)), top + goarch.PtrSize}
}

// locals is the address from which the compiler counts the frame's variables.
func (f freestandingFrame) locals(fn funcInfo) unsafe.Pointer {
	if framepointer_enabled {
		return unsafe.Pointer(f.top(fn) - goarch.PtrSize)
	}
	return unsafe.Pointer(f.top(fn))
}

// entry returns the frame of crosscall2, through which C entered Go.
func (f freestandingFrame) entry() freestandingFrame {
	for fn := f.function(); fn.valid(); fn = f.function() {
		f = f.caller(fn)
	}
	return f
}

// freestandingCallState is the state that standard Go keeps in the goroutine, for one call from C. It lies
// in crosscall2's frame and is found by walking the stack. So it follows a fiber
// to another thread, and an exception or longjmp leaves nothing of it behind.
type freestandingCallState struct {
	defers   *_defer
	reported uintptr // nonzero once a panic is being reported
}

// state may be called only on the frame that entry returns. Each crosscall2 zeroes these two words.
func (f freestandingFrame) state() *freestandingCallState {
	const offset = 16
	return (*freestandingCallState)(unsafe.Pointer(f.sp + offset))
}

// pcvalue does without the per-thread cache of the standard version.
func pcvalue(f funcInfo, off uint32, targetpc uintptr, strict bool) (int32, uintptr) {
	table, end, value := f.datap.pctab[off:], f.entry(), int32(-1)
	for more := off != 0; more; {
		start := end
		if table, more = step(table, &end, &value, start == f.entry()); more && targetpc < end {
			return value, start
		}
	}
	return -1, 0
}
