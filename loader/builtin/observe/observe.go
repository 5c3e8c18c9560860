// Package observe is the built-in layer that logs and traces calls. One layer does both, because both need
// the same clock, fork detection and safe reading of arguments. It takes no lock, and allocates only for a new process or queue.
package observe

import (
	"math/bits"
	"sync/atomic"
	"time"
	"unsafe"

	"clmux/internal/cl"
	"clmux/internal/diag"
	"clmux/internal/native"
	"clmux/internal/records"
	"clmux/internal/tracefile"
	"clmux/loader/builtin"
	"clmux/loader/builtin/observe/internal/recorder"
	"clmux/registry/settings"
)

// observedCall adds this layer's own state to a call. It lies on the calling thread's stack.
type observedCall struct {
	*builtin.Call
	// id links the call's records in the trace.
	id uint64
	// count and event receive outputs for which the program passed NULL.
	count, event uint64
	// lengthAt is the index of the argument that requestLength replaced, or 0.
	lengthAt int
}

// observer logs and traces calls. Its methods are safe for concurrent use.
type observer struct {
	next       *builtin.Next
	stubs      *cl.Table
	system     builtin.System
	log        *diag.Log
	buffersLog bool
	clock      *recorder.Clock
	// trace is nil unless calls are traced.
	trace   *recorder.Options
	process atomic.Pointer[process]
	// pages is indexed by a hash of the thread's ID, so that threads seldom evict each other's entries.
	pages [32]readablePages

	translates bool
	queues     records.Set
	// hidesProfiling is set once any queue has profiling on without the program's knowledge.
	hidesProfiling atomic.Bool
	// programHasCallbacks is set once the program has registered a callback. See stopPolling.
	programHasCallbacks atomic.Bool
}

// IsOn reports whether the settings ask for calls to be logged or traced.
func IsOn(s settings.Settings) bool {
	return s.Debug&(diag.Errors|diag.Calls) != 0 || s.Trace != ""
}

// Start creates the trace file at once, if there is to be one, so that a process that dies while drivers load leaves a trace too.
func Start(host builtin.Host) builtin.Handlers {
	o := native.Make[observer]()
	o.next, o.stubs, o.system, o.log, o.clock = host.Next, host.Stubs, host.System, host.Log, recorder.NewClock(host.Now)
	o.buffersLog, o.translates = host.Settings.LogBuffered && o.log.Wants(diag.Calls), host.Settings.Translate
	if host.Settings.Trace != "" {
		o.trace = o.traceOptions(host.Settings, host.Process)
	}
	// A closure that captured a *observer would link its type descriptor, which native.Make avoids.
	self := unsafe.Pointer(o)
	handle := func(call *builtin.Call) { (*observer)(self).observe(&observedCall{Call: call}) }
	if o.log == nil && o.trace != nil {
		handle = func(call *builtin.Call) { (*observer)(self).record(&observedCall{Call: call}) }
	}
	handlers := builtin.Handlers{
		Takes:  func(cl.Slot) bool { return true },
		Handle: handle,
		Loaded: func() { (*observer)(self).setStage(tracefile.Running) },
		Exit:   func() { (*observer)(self).setStage(tracefile.Exited) },
		OnEvent: func(event uintptr, status cl.Status, id uintptr) {
			(*observer)(self).endCommand(event, status, uint32(id))
		},
	}
	// This comes last, so that running out of memory for the closures does not leave an empty trace file at each attempt.
	o.process.Store(o.newProcess())
	return handlers
}

// observe forwards a call and logs it. It also traces the call if tracing is on.
func (o *observer) observe(call *observedCall) {
	logsAll, took := o.log.Wants(diag.Calls), time.Duration(0)
	if logsAll {
		took = -o.system.Now()
	}
	if o.trace != nil {
		o.record(call)
	} else {
		if logsAll { // A failed call's outputs are not logged.
			call.requestLength()
		}
		o.forward(call)
		call.restoreLength()
	}
	if logsAll {
		took += o.system.Now()
	}
	if logsAll || call.Status != cl.Success && o.log.Wants(diag.Errors) {
		o.logCall(call, took)
	}
}

// forward passes a call on to the next layer.
func (o *observer) forward(call *observedCall) { o.next.Forward(call.Call) }

// requestLength makes call.count receive the length of a list that the call fills, if the program passed NULL for that
// length. Once the call has been forwarded, restoreLength puts the NULL back.
func (c *observedCall) requestLength() {
	function := c.Function()
	if list := bits.TrailingZeros16(function.Outputs); isFilledList(function, list) && c.Args[list] != 0 && c.Args[list+1] == 0 {
		c.lengthAt, c.count = list+1, c.Args[list-1]
		c.Args[c.lengthAt] = uint64(native.AddressOf(&c.count))
	}
}

func (c *observedCall) restoreLength() {
	if c.lengthAt != 0 {
		c.Args[c.lengthAt] = 0
	}
}

// isFilledList reports whether an output is a list whose capacity is the previous parameter, and whose length is returned through the next.
func isFilledList(function *cl.Function, index int) bool {
	return function.Outputs>>index&3 == 3 && function.Params()[index].Extent == cl.Counted
}

// number asks a clGetXxxInfo function for an integer or handle of the given size. It returns 0 if the query fails.
func (o *observer) number(slot cl.Slot, object, query uint64, size uintptr) (answer uint64) {
	if o.next.Call(slot, object, query, uint64(size), uint64(native.AddressOf(&answer)), 0) != cl.Success {
		return 0
	}
	return answer
}
