package runtime

import (
	"internal/runtime/sys"
	"math/bits"
	_ "unsafe" // for go:linkname
)

//go:cgo_import_static freestanding_leave

// freestandingLeave returns from crosscall2, given the stack pointer of its frame.
func freestandingLeave(sp uintptr)

// The program defines freestandingReportPanic, through go:linkname.
//
//go:linkname freestandingReportPanic
func freestandingReportPanic(cause any)

// gopanic runs the deferred calls and ends the call from C, whose results stay
// zero. Nothing recovers.
func gopanic(cause any) {
	frame := freestandingFrame{sys.GetCallerPC(), sys.GetCallerSP()}
	entry := frame.entry()
	state := entry.state()
	for frame != entry {
		fn := frame.function()
		freestandingRunInlineDefers(frame, fn)
		state.runDefers(frame.sp)
		frame = frame.caller(fn)
	}
	if state.reported == 0 {
		state.reported = 1
		freestandingReportPanic(cause)
	}
	freestandingLeave(entry.sp)
}

// An error that would end a Go program ends only the current call from C.

func throw(s string) { panic(s) }
func fatal(s string) { panic(s) }

// The runtime prints before it throws. A library must not print unless asked, so that output is dropped.

func printlock()      {}
func printunlock()    {}
func gwrite(b []byte) {}

// The standard checks make a panic inside the runtime fatal.

func panicCheck1(pc uintptr, msg string) {}
func panicCheck2(err string)             {}

// freestandingRunInlineDefers runs the deferred calls that the compiler keeps in the
// frame itself ("open-coded"), as an array with a bit for each that is pending.
func freestandingRunInlineDefers(frame freestandingFrame, fn funcInfo) {
	var found _panic
	if !found.initOpenCodedDefers(fn, frame.locals(fn)) {
		return
	}
	for pending := found.deferBitsPtr; *pending != 0; {
		last := bits.Len8(*pending) - 1
		*pending &^= 1 << last
		(*[8]func())(found.slotsPtr)[last]()
	}
}

// Other deferred calls, such as those in loops, are on a linked list. On Linux 386 all of them are.

func deferproc(fn func()) {
	freestandingPushDefer(&_defer{fn: fn}, freestandingFrame{sys.GetCallerPC(), sys.GetCallerSP()})
}

func deferprocStack(d *_defer) {
	freestandingPushDefer(d, freestandingFrame{sys.GetCallerPC(), sys.GetCallerSP()})
}

func deferreturn() {
	frame := freestandingFrame{sys.GetCallerPC(), sys.GetCallerSP()}
	frame.entry().state().runDefers(frame.sp)
}

func freestandingPushDefer(d *_defer, frame freestandingFrame) {
	state := frame.entry().state()
	d.sp, d.link = frame.sp, state.defers
	state.defers = d
}

// runDefers runs the listed calls of the frame at sp.
func (s *freestandingCallState) runDefers(sp uintptr) {
	for d := s.defers; d != nil && d.sp == sp; d = s.defers {
		s.defers = d.link
		d.fn()
	}
}
