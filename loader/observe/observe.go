// Package observe stands between the program and the layers while calls are logged or traced.
// It takes no lock, and allocates only for a new process or queue.
package observe

import (
	"math/bits"
	"sync/atomic"
	"time"

	"clmux/icd"
	"clmux/internal/cl"
	"clmux/internal/diag"
	"clmux/internal/native"
	"clmux/internal/records"
	"clmux/internal/tracefile"
	"clmux/loader/observe/internal/recorder"
	"clmux/registry"
	"clmux/registry/settings"
)

// Hooks are what the library's C offers this package.
type Hooks struct {
	// Entries pack a Call for Observer.Observe.
	Entries *cl.Table
	// CommandCallback is an event's callback that calls Observer.EndCommand.
	CommandCallback uintptr
	// Thread is the C function that gives Call.Thread, and Now a monotonic clock.
	Thread uintptr
	Now    func() time.Duration
}

// Call is one call of the API. It lies on the caller's stack, and begins with the words of its record.
type Call struct {
	id, Thread, Caller uint64
	Args               [cl.MaxParams]uint64
	Value              uint64
	Status             cl.Status
	Slot               int32
	// These take outputs that the program does not ask for.
	count, event uint64
	// result is room for the words of its return. Unlike a local array, it takes no time to zero.
	result [tracefile.ReturnAwaitsCommand + 1]uint64
}

func (c *Call) function() *cl.Function { return &cl.Functions[c.Slot] }

// Observer logs and traces calls. Its methods are safe for concurrent use.
type Observer struct {
	hooks      Hooks
	log        *diag.Log
	buffersLog bool
	clock      *recorder.Clock
	// trace is nil unless calls are traced.
	trace *recorder.Options
	// next calls the outermost layer.
	next    atomic.Pointer[icd.Vendor]
	process atomic.Pointer[process]
	// pages has a part for each thread, or nearly, so that they do not push out each other's.
	pages [32]readablePages

	translates       bool
	queues           records.Set
	hidesProfiling   atomic.Bool
	programCallsBack atomic.Bool
}

// IsWanted reports whether the settings ask for an Observer.
func IsWanted(s settings.Settings) bool {
	return s.Debug&(diag.Errors|diag.Calls) != 0 || s.Trace != ""
}

// New starts the trace, if there is to be one, so that it also tells of a process that ends while drivers load.
func New(hooks Hooks, s settings.Settings, host registry.Process, log *diag.Log) *Observer {
	o := native.Make[Observer]()
	o.hooks, o.log, o.clock = hooks, log, recorder.NewClock(hooks.Now)
	o.buffersLog, o.translates = s.LogBuffered && log.Wants(diag.Calls), s.Translate
	if s.Trace != "" {
		o.trace = o.traceOptions(s, host)
	}
	o.process.Store(o.newProcess())
	return o
}

// Wrap returns a table whose calls are observed on their way to next. A nil Observer returns next.
func (o *Observer) Wrap(next *cl.Table) *cl.Table {
	if o == nil {
		return next
	}
	o.next.Store(icd.Trusted(next))
	o.reach(tracefile.Running)
	return o.hooks.Entries
}

// NoteExit tells the log and the trace that the process is ending as it should. Later calls are still observed.
func (o *Observer) NoteExit() {
	if o != nil {
		o.reach(tracefile.Exited)
	}
}

// Observe carries out a call, and sets its Value and Status.
func (o *Observer) Observe(call *Call) {
	call.Thread = uint64(threadID(call.Thread))
	if o.log == nil && o.trace != nil {
		o.record(call)
		return
	}
	logsAll, took := o.log.Wants(diag.Calls), time.Duration(0)
	if logsAll {
		took = -o.hooks.Now()
	}
	if o.trace != nil {
		o.record(call)
	} else {
		o.forward(call)
	}
	if logsAll {
		took += o.hooks.Now()
	}
	if logsAll || call.Status != cl.Success && o.log.Wants(diag.Errors) {
		o.logCall(call, took)
	}
}

// forward calls the next table. It learns the length of a list that the call fills, even if the program does not ask.
func (o *Observer) forward(call *Call) {
	function := call.function()
	args, lent := call.Args[:function.ParamCount], -1
	if function.Outputs != 0 {
		if list := bits.TrailingZeros16(function.Outputs); isFilledList(function, list) && args[list] != 0 && args[list+1] == 0 {
			lent, call.count = list+1, args[list-1]
			args[lent] = uint64(native.AddressOf(&call.count))
		}
	}
	if function.HasErrcode && args[len(args)-1] == 0 {
		lent = len(args) - 1
		args[lent] = uint64(native.AddressOf(&call.Status))
	}
	call.Status = cl.Success
	result := native.CallWide(o.next.Load().Entries[call.Slot], function.Wide, function.Narrow, args...)
	switch {
	case function.HasErrcode:
		call.Value, call.Status = uint64(result), *native.At[cl.Status](uintptr(args[len(args)-1]))
	case function.HasStatus:
		call.Status = cl.Status(result)
	case function.HasValue:
		call.Value = uint64(result)
	}
	if lent >= 0 {
		args[lent] = 0
	}
}

// isFilledList reports whether an output is a list whose capacity comes before it, and whose length after it.
func isFilledList(function *cl.Function, index int) bool {
	return function.Outputs>>index&3 == 3 && function.Params()[index].Extent == cl.Counted
}

// number asks a clGetXxxInfo function for an integer or a handle of a size, or returns 0.
func (o *Observer) number(slot cl.Slot, object, query uint64, size uintptr) (answer uint64) {
	if o.next.Load().Call(slot, object, query, uint64(size), uint64(native.AddressOf(&answer)), 0) != cl.Success {
		return 0
	}
	return answer
}
