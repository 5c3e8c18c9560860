package timeline

import (
	"time"

	"clmux/cmd/clmux/internal/traces/profile"
	"clmux/internal/cl"
)

// maxAwaited bounds the memory that one command's wait list takes.
const maxAwaited = 32

// event is an OpenCL event. Its arrows start at the slice of its command, so a user event has none.
type event struct {
	// created is when the call that made the event returned.
	created    time.Duration
	references int32

	hasTimes, isDrawn bool
	start             point
	// waiters holds the commands that were drawn while this one was held back.
	waiters []point
}

// events holds the events that the program has a reference to, by handle.
type events struct{ recent[uint64, *event] }

// add records the event that a call made. It replaces any earlier event that had the same handle.
func (e *events) add(call *profile.Call, handle uint64) *event {
	made := &event{created: call.End, references: 1}
	e.set(handle, made)
	return made
}

// find returns the event that a call was given, or nil. Calls are seen when they return, and by then another thread may
// have been given the same handle for a new event.
func (e *events) find(call *profile.Call, handle uint64) *event {
	if found := e.get(handle); found != nil && found.created <= call.Begin {
		return found
	}
	return nil
}

// follow applies a successful call that enqueues no command.
func (e *events) follow(call *profile.Call) {
	if call.Function().Makes == cl.EventClass {
		e.add(call, call.Value)
		return
	}
	handle := call.Argument("event")
	found := e.find(call, handle)
	if found == nil {
		return
	}
	switch call.Slot {
	case cl.RetainEvent:
		found.references++
	case cl.ReleaseEvent:
		// An extension function may be given the handle next, and its calls are not recorded.
		if found.references--; found.references == 0 {
			e.delete(handle)
		}
	}
}

func (e *events) awaitedBy(call *profile.Call) (awaited []*event) {
	for _, handle := range call.List("event_wait_list") {
		if found := e.find(call, handle); found != nil && len(awaited) < maxAwaited {
			awaited = append(awaited, found)
		}
	}
	return awaited
}

// drawWaits draws the arrows between a command that has just been drawn and those that were drawn before it.
func drawWaits(out *output, c *command, start point) {
	for _, awaited := range c.awaited {
		// An awaited command ended first, so if it has no times by now it will get none.
		if awaited.isDrawn {
			out.arrow("wait", awaited.start, start)
		} else if awaited.hasTimes && len(awaited.waiters) < maxHeld {
			awaited.waiters = append(awaited.waiters, start)
		}
	}
	if own := c.event; own != nil {
		for _, waiter := range own.waiters {
			out.arrow("wait", start, waiter)
		}
		own.start, own.isDrawn, own.waiters = start, true, nil
	}
}
