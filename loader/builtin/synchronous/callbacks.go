package synchronous

import (
	"runtime"
	"sync/atomic"

	"clmux/internal/cl"
	"clmux/internal/native"
	"clmux/loader/builtin"
)

// The roles of the relays, which show when the program's callbacks and native kernels run.
const (
	plainCallback = iota
	dueCallback   // counted in waiter.callbacksDue
)

// callbackOf returns the argument of a call that is a function of the program's, or nil, and the arity of its relay.
func callbackOf(call *builtin.Call) (callback *uint64, arity int) {
	slot, at := cl.Slot(call.Slot), call.Function().CallbackAt
	switch {
	// It has one parameter, and no relay has so few. The second is harmless unless the callee pops the arguments.
	case slot == cl.EnqueueNativeKernel:
		return &call.Args[1], 2
	case at == 0:
		return nil, 0
	case slot == cl.SetEventCallback:
		return &call.Args[at-1], 3
	case slot == cl.CreateContext, slot == cl.CreateContextFromType, slot == cl.EnqueueSVMFree:
		return &call.Args[at-1], 4
	}
	return &call.Args[at-1], 2
}

// forwardWithRelay forwards a call, with a relay in place of any callback.
func (w *waiter) forwardWithRelay(call *builtin.Call) {
	const calleePops = runtime.GOOS == "windows" && runtime.GOARCH == "386"
	slot := cl.Slot(call.Slot)
	callback, arity := callbackOf(call)
	if calleePops && slot == cl.EnqueueNativeKernel {
		w.stop("native kernels cannot be followed on 32-bit Windows")
	}
	if callback == nil || *callback == 0 || w.isStopped.Load() {
		w.next.Forward(call)
		return
	}
	original := *callback
	relay := builtin.Relay{Target: uintptr(original), Arity: arity, Role: plainCallback}
	if slot == cl.EnqueueSVMFree || slot == cl.SetEventCallback && w.mayBeUnfinished(uintptr(call.Args[0])) {
		relay.Role = dueCallback
		w.callbacksDue.Add(1)
	}
	if function := w.relays.Bind(relay); function != 0 {
		*callback = uint64(function)
	} else {
		w.stop("the program has too many callback functions to follow")
	}
	w.next.Forward(call)
	if *callback = original; call.Status != cl.Success && relay.Role == dueCallback {
		w.callbacksDue.Add(-1)
	}
}

// setEventCallback makes up for Oclgrind, which never runs a callback that is set after its command has ended. Our waits make that the rule.
func (w *waiter) setEventCallback(call *builtin.Call) {
	const submitted = 2 // The last status that may have a callback.
	event, awaited, callback, data := call.Args[0], uint32(call.Args[1]), call.Args[2], call.Args[3]
	if w.platformOf(event) != "Oclgrind" || w.events.IsHeld(uintptr(event)) {
		w.forwardWithRelay(call)
		return
	}
	if call.Status = cl.InvalidValue; callback != 0 && awaited <= submitted {
		call.Status = cl.Success
		w.run(uintptr(callback), uintptr(event), uintptr(awaited), uintptr(data))
	}
}

// runCallback calls the program's function, on whichever thread the driver chose.
func (w *waiter) runCallback(call *builtin.Call, relay builtin.Relay) {
	var args [4]uintptr
	for i := range args {
		args[i] = uintptr(call.Args[i])
	}
	if w.run(relay.Target, args[:relay.Arity]...); relay.Role == dueCallback {
		w.callbacksDue.Add(-1)
	}
}

func (w *waiter) run(callback uintptr, args ...uintptr) {
	running := w.callbacksOfThread()
	running.Add(1)
	native.Call(callback, args...)
	running.Add(-1)
}

func (w *waiter) callbacksOfThread() *atomic.Int32 {
	return &w.inCallback[w.system.Thread()%uint32(len(w.inCallback))]
}
