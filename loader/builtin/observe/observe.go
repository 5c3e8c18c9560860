// Package observe is the built-in layer that logs and traces calls. One layer does both, because both need
// the same clock, fork detection and safe reading of arguments. It takes no lock, and allocates only for a new process, or for more live objects than ever before.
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
	"clmux/loader/builtin/observe/internal/pending"
	"clmux/loader/builtin/observe/internal/recorder"
	"clmux/registry/settings"
)

// observedCall adds this layer's own state to a call. It lies on the calling thread's stack.
type observedCall struct {
	*builtin.Call
	// id links the call's records in the trace.
	id uint64
	// ticks is the time of the call's latest record.
	ticks uint64
	// count receives an output for which the program passed NULL.
	count uint64
	// extension is the driver's function that the program called in place of the slot's, or 0.
	extension uintptr
	// command is what the call enqueues. For a wait, only Earlier is set.
	command pending.Command
	// overwritten is the event of the wait list that the new one replaces, if the program uses one variable for both.
	overwritten [1]uintptr
	// releasesInCallbacks is the observer's count as the call began.
	releasesInCallbacks uint32
	holdsProgram        bool
	// lengthAt is the index of the argument that requestLength replaced, or 0.
	lengthAt int
}

// observer logs and traces calls. Its methods are safe for concurrent use.
type observer struct {
	next       *builtin.Next
	relays     builtin.Relays
	system     builtin.System
	log        *diag.Log
	buffersLog bool
	clock      *recorder.Clock
	// trace is nil unless calls are traced.
	trace   *recorder.Options
	process atomic.Pointer[process]
	// pages is indexed by a hash of the thread's ID, so that threads seldom evict each other's entries.
	pages [32]readablePages

	isPlain [cl.SlotCount]bool

	// These hold each device's habits, each queue's flags, each memory object's size, destructors and parent, and the programs that can have no kernel yet.
	devices, queues, memory, unbuilt records.Set
	// retained holds the programs to which we hold a reference.
	retained records.Set
	// lanesGiven counts the queues, to spread them over the lanes.
	lanesGiven      atomic.Uint32
	hasHoldingQueue atomic.Bool
	// mayRace is set once the program has made a second queue, or an out-of-order one.
	mayRace atomic.Bool
	// releasedBytes adds up the memory objects that the program has released.
	releasedBytes atomic.Uint64
	// hidesTimes is set once any queue has times that the program must not get.
	hidesTimes atomic.Bool
	// destructorsDue counts the destructor callbacks of released memory objects that have yet to run.
	destructorsDue atomic.Int32
	// awaitsPrograms is set once the program has asked to be told when a program object is destroyed.
	awaitsPrograms atomic.Bool
	// hasFailedAnEvent is set once the program has set a user event to an error. A command may then end before those that it waits for.
	hasFailedAnEvent atomic.Bool

	// cannotMute is set if an error callback has no relay. We then make no call that a correct driver may refuse.
	hasErrorCallback, cannotMute atomic.Bool
	releasesInCallbacks          atomic.Uint32
	inCallback, muted            threadSet
}

// IsOn reports whether the settings ask for calls to be logged or traced.
func IsOn(s settings.Settings) bool {
	return s.Debug&(diag.Errors|diag.Calls) != 0 || s.Trace != ""
}

// Start creates the trace file at once, if there is to be one, so that a process that dies while drivers load leaves a trace too.
func Start(host builtin.Host) builtin.Handlers {
	o := native.Make[observer]()
	o.next, o.relays, o.system, o.log, o.clock = host.Next, host.Relays, host.System, host.Log, recorder.NewClock(host.Now)
	o.buffersLog = host.Settings.LogBuffered && o.log.Wants(diag.Calls)
	if host.Settings.Trace != "" {
		o.trace = o.traceOptions(host.Settings, host.Process)
		for slot := range o.isPlain {
			o.isPlain[slot] = isPlain(cl.Slot(slot))
		}
	}
	// A closure that captured a *observer would link its type descriptor, which native.Make avoids.
	self := unsafe.Pointer(o)
	handlers := builtin.Handlers{
		Takes: func(cl.Slot) bool { return true },
		Handle: func(call *builtin.Call) {
			if o, observed := (*observer)(self), (&observedCall{Call: call}); o.log == nil && o.isPlain[call.Slot] {
				o.record(observed)
			} else {
				o.serve(observed)
			}
		},
		Loaded:        func() { (*observer)(self).setStage(tracefile.Running) },
		Exit:          func() { (*observer)(self).setStage(tracefile.Exited) },
		OnExplanation: func(text []byte) { (*observer)(self).explain(text) },
		OnRelay: func(call *builtin.Call, relay builtin.Relay) {
			if relay.Role == queueExtension {
				(*observer)(self).serveQueueExtension(call, relay.Target)
			} else {
				(*observer)(self).runCallback(call, relay)
			}
		},
	}
	// This comes last, so that running out of memory for the closures does not leave an empty trace file at each attempt.
	o.process.Store(o.newProcess())
	return handlers
}

func (o *observer) serve(call *observedCall) {
	switch slot := cl.Slot(call.Slot); {
	case (slot == cl.BuildProgram || slot == cl.CompileProgram) && (o.trace != nil || o.log.Wants(diag.Errors)):
		o.holdingProgram(call, func() {
			o.observe(call)
			o.giveHint(call)
		})
	case slot == cl.GetProgramInfo:
		o.observe(call)
		o.hideOwnReference(call)
	case o.log == nil && o.trace != nil:
		o.record(call)
	default:
		o.observe(call)
	}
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
		o.forwardUntraced(call)
		call.restoreLength()
	}
	if logsAll {
		took += o.system.Now()
	}
	if logsAll || call.Status != cl.Success && o.log.Wants(diag.Errors) {
		o.logCall(call, took)
	}
}

// forwardUntraced relays only the error callbacks, which must not hear of a trial build.
func (o *observer) forwardUntraced(call *observedCall) {
	if function := call.Function(); function.Makes == cl.ContextClass && call.Args[function.CallbackAt-1] != 0 && o.log.Wants(diag.Errors) {
		o.forwardWithRelay(o.process.Load(), call, func() { o.forward(call) })
	} else {
		o.forward(call)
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
	if o.ask(slot, object, query, uint64(size), uint64(native.AddressOf(&answer)), 0) != cl.Success {
		return 0
	}
	return answer
}

// withInfo passes the answer to a query of our own to use, if the driver gives one. head holds the arguments before param_value_size.
func (o *observer) withInfo(slot cl.Slot, use func(answer []byte), head ...uint64) {
	o.muting(func() { o.next.WithInfo(slot, use, head...) })
}
