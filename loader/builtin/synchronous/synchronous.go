// Package synchronous is the built-in layer that waits for each command in the call that enqueues it.
// It leaves a command alone whenever that command might not end until the program has gone on.
// It takes no lock, keeps no reference, and allocates only for more live objects than ever before.
package synchronous

import (
	"sync/atomic"
	"unsafe"

	"clmux/icd"
	"clmux/internal/cl"
	"clmux/internal/diag"
	"clmux/internal/native"
	"clmux/internal/records"
	"clmux/loader/builtin"
	"clmux/registry/settings"
)

// waiter is the layer's state. Its methods are safe for concurrent use.
type waiter struct {
	unset    unsetEvents
	next     *builtin.Next
	relays   builtin.Relays
	system   builtin.System
	driverOf func(handle uint64) *icd.Driver
	explain  func(text []byte)
	stderr   *diag.Log

	// queues holds the dependencies of each queue. events has a record for each user event, and for each command that was not waited for.
	queues, events records.Set
	// inCallback counts the running callbacks by a hash of the thread's ID. After a collision, a command is not waited for that could have been.
	inCallback [1024]atomic.Int32
	// callbacksDue counts the callbacks that have yet to return, of commands that were not waited for.
	callbacksDue atomic.Int32
	// isBypassed is set once the program has an extension function that enqueues commands, which we do not see.
	isBypassed atomic.Bool
	isStopped  atomic.Bool
}

// IsOn reports whether the settings ask for each command to be waited for.
func IsOn(s settings.Settings) bool { return s.Sync }

// Start starts the layer.
func Start(host builtin.Host) builtin.Handlers {
	w := native.Make[waiter]()
	w.next, w.relays, w.system, w.driverOf = host.Next, host.Relays, host.System, host.DriverOf
	w.explain, w.stderr = host.Explain, diag.Open(diag.AnyTopic, "")
	// A closure that captured a *waiter would link its type descriptor, which native.Make avoids.
	self := unsafe.Pointer(w)
	return builtin.Handlers{
		Takes:   takes,
		Handle:  func(call *builtin.Call) { (*waiter)(self).serve(call) },
		OnRelay: func(call *builtin.Call, relay builtin.Relay) { (*waiter)(self).runCallback(call, relay) },
	}
}

func takes(slot cl.Slot) bool {
	switch slot {
	case cl.EnqueueWaitForEvents, cl.RetainCommandQueue, cl.ReleaseCommandQueue, cl.SetUserEventStatus, cl.RetainEvent, cl.ReleaseEvent,
		cl.CreateCommandQueue, cl.CreateCommandQueueWithProperties, cl.CreateUserEvent, cl.CreateEventFromGLsyncKHR, cl.CreateEventFromEGLSyncKHR,
		cl.GetExtensionFunctionAddress, cl.GetExtensionFunctionAddressForPlatform:
		return true
	}
	return cl.Functions[slot].EventAt != 0 || cl.Functions[slot].CallbackAt != 0
}

func (w *waiter) serve(call *builtin.Call) {
	switch object := uintptr(call.Args[0]); cl.Slot(call.Slot) {
	case cl.CreateCommandQueue, cl.CreateCommandQueueWithProperties:
		w.createQueue(call)
	case cl.RetainCommandQueue:
		w.queues.Retain(object)
		w.next.Forward(call)
	case cl.ReleaseCommandQueue:
		w.queues.Release(object, records.IsGone)
		w.next.Forward(call)
	// The event of a graphics fence is like a user event that is never set, since the program may flush the fence later.
	case cl.CreateUserEvent, cl.CreateEventFromGLsyncKHR, cl.CreateEventFromEGLSyncKHR:
		w.createUserEvent(call)
	case cl.SetUserEventStatus:
		w.setUserEvent(call)
	case cl.SetEventCallback:
		w.setEventCallback(call)
	case cl.RetainEvent:
		w.events.Retain(object)
		w.next.Forward(call)
	case cl.ReleaseEvent:
		w.releaseEvent(object)
		w.next.Forward(call)
	case cl.GetExtensionFunctionAddress, cl.GetExtensionFunctionAddressForPlatform:
		w.lookUp(call)
	// It does no work and has no event, so it only holds back later commands.
	case cl.EnqueueWaitForEvents:
		w.noteWaitList(call.Args[0], handlesAt(call.Args[2], call.Args[1]))
		w.next.Forward(call)
	default:
		if call.Function().EventAt != 0 {
			w.enqueue(call)
		} else {
			w.forwardWithRelay(call)
		}
	}
}

// platformOf returns the name of the first platform of an object's driver, or "".
func (w *waiter) platformOf(object uint64) string {
	if driver := w.driverOf(object); driver != nil && len(driver.Platforms) > 0 {
		return driver.Platforms[0].Name
	}
	return ""
}

// stop ends all waiting. It says so, since a result that stays the same then no longer speaks against a race.
func (w *waiter) stop(reason ...string) {
	if !w.isStopped.Swap(true) {
		var parts [8]string
		w.stderr.Print(diag.AnyTopic, append(append(append(parts[:0], "sync: "), reason...), "; later commands are not waited for")...)
	}
}
