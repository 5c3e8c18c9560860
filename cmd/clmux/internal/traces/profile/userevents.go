package profile

import (
	"fmt"
	"slices"

	"clmux/internal/cl"
)

// userEvent is an event that the program itself must set.
type userEvent struct {
	madeBy, setBy uint64
	isSet         bool
	status        cl.Status
	// waiter is the first command that waited for it, and waiterFailed says that a waiter was seen to fail.
	waiter       string
	waiterFailed bool
}

// userEvents holds the user events that something waits for. It is shared, and so never changed in place.
type userEvents []*userEvent

func (u userEvents) notSet() userEvents {
	isSet := func(e *userEvent) bool { return e.isSet }
	if !slices.ContainsFunc(u, isSet) {
		return u
	}
	return slices.DeleteFunc(slices.Clone(u), isSet)
}

// with adds the events that have not completed. Leaving out those beyond a limit can lose a cause, but not invent one.
func (u userEvents) with(more userEvents) userEvents {
	const limit = 8
	for _, event := range more {
		if (!event.isSet || event.status < 0) && len(u) < limit && !slices.Contains(u, event) {
			u = append(slices.Clip(u), event)
		}
	}
	return u
}

func (r *replay) addUserEvent(call *Call) {
	if r.objects.isAlive(cl.EventClass, call.Value) {
		r.objects.waitsFor[call.Value] = userEvents{{madeBy: call.caller}}
	}
}

// setUserEvent runs when the call begins, since the driver may run the waiting commands before it returns.
func (r *replay) setUserEvent(call *Call) {
	status, events := cl.Status(call.args[1]), r.objects.waitsFor[call.args[0]]
	if status > 0 || len(events) == 0 || events[0].isSet || cl.Slot(r.objects.find(cl.EventClass, call.args[0]).slot) != cl.CreateUserEvent {
		return
	}
	event := events[0]
	event.isSet, event.status, event.setBy = true, status, call.caller
	if status < 0 && event.waiter != "" && len(r.failedUserEvents) < maxPendingCommands {
		r.failedUserEvents = append(r.failedUserEvents, event)
	}
}

// userEventsBefore returns the user events that a call, or the command that it enqueues, waits for.
func (r *replay) userEventsBefore(call *Call) (events userEvents) {
	var list []byte
	if at := effects[call.Slot].waitListAt; at != 0 {
		list = call.Data[at]
	}
	if q := call.queue; q != nil && len(q.blocksFinish) > 0 {
		q.blocksNext, q.blocksFinish = q.blocksNext.notSet(), q.blocksFinish.notSet()
		switch events = q.blocksNext; call.Slot {
		case cl.Finish, cl.EnqueueMarker, cl.EnqueueBarrier, cl.EnqueueMarkerWithWaitList, cl.EnqueueBarrierWithWaitList:
			if len(list) == 0 {
				events = q.blocksFinish
			}
		}
	}
	if len(r.objects.waitsFor) > 0 {
		for handle := range call.words(list) {
			events = events.with(r.objects.waitsFor[handle])
		}
	}
	return events
}

// passOnUserEvents makes whatever waits for a new command also wait for the command's user events.
func (r *replay) passOnUserEvents(call *Call) {
	if q := call.queue; q != nil {
		q.blocksFinish = q.blocksFinish.with(call.waitsFor)
		if q.isInOrder() || call.Slot == cl.EnqueueBarrier || call.Slot == cl.EnqueueBarrierWithWaitList || call.Slot == cl.EnqueueWaitForEvents {
			q.blocksNext = q.blocksNext.with(call.waitsFor)
		}
	}
	if at := call.Function().EventAt; at != 0 {
		for event := range call.words(call.Data[at-1]) {
			if r.objects.isAlive(cl.EventClass, event) {
				r.objects.waitsFor[event] = call.waitsFor
			}
		}
	}
}

// hangCause names a user event that a call which has not returned is waiting for.
func (r *replay) hangCause(call *Call) cause {
	events := call.waitsFor.notSet()
	if len(events) == 0 || call.Slot != cl.Finish && call.Slot != cl.WaitForEvents && !isBlocking(call) {
		return cause{}
	}
	return fixedCause("it waits for a user event that was never set, made in " + r.callerAt(events[0].madeBy).String())
}

// abortCause names a user event that was set to an error, and so ended the commands that waited for it.
func (r *replay) abortCause(events userEvents) (found cause) {
	for _, event := range slices.Backward(events) {
		if event.status < 0 {
			event.waiterFailed = true
			found = fixedCause(fmt.Sprintf("it waited for a user event that was set to %s in %s", event.status, r.callerAt(event.setBy)))
		}
	}
	return found
}

// addAborted reports the user events that were set to an error while commands waited for them, unless a failure of
// such a command is reported. That needs the program to wait for the command.
func (r *replay) addAborted() {
	for _, event := range r.failedUserEvents {
		if event.waiterFailed {
			continue
		}
		message := fmt.Sprintf("a user event was set to %s while %s waited for it", event.status, event.waiter)
		if problem, isNew := r.countProblem(&r.report.Failures, cl.SetUserEventStatus, event.setBy, message, 1); isNew {
			problem.Error = event.status.String()
		}
	}
}
