package profile

import (
	"slices"
	"time"

	"clmux/cmd/clmux/internal/traces/ordering"
	"clmux/cmd/clmux/internal/traces/races"
	"clmux/internal/calltext"
	"clmux/internal/cl"
)

// This file tells the race detector how commands are ordered. What the program does counts from the moment its call
// begins, and what it learns from the moment its call returns.

func (r *replay) orderAtBegin(call *Call) {
	switch call.Slot {
	case cl.Finish, cl.SetCommandQueueProperty:
		if call.queue != nil {
			call.awaited = r.races.EndOf(&call.queue.order, call.Begin)
		}
	case cl.SetUserEventStatus:
		if status := cl.Status(call.args[1]); status <= 0 {
			r.races.SetUserEvent(call.args[0], call.Begin, status < 0)
		}
	case cl.SetEventCallback:
		if r.version == 1 { // It does not say when a callback runs.
			r.learnStatus(call.args[0], cl.Success, call.Begin)
		}
	}
}

func (r *replay) orderAtReturn(call *Call) {
	// A wait that fails because a command did may still have waited for all the others.
	switch hasSucceeded := call.Status == cl.Success; {
	case call.Slot == cl.Finish:
		r.races.Ended(call.awaited, call.End)
	case call.Slot == cl.WaitForEvents && (hasSucceeded || call.Status == cl.ExecStatusErrorForEventsInWaitList):
		for _, event := range r.waitListOf(call) {
			r.learnStatus(event, cl.Success, call.End)
		}
	case !hasSucceeded:
	case effects[call.Slot].enqueues:
		r.orderCommand(call)
	case call.Slot == cl.GetEventInfo && call.Query() == cl.EventExecutionStatus && len(call.Data[3]) >= 4:
		r.learnStatus(call.args[0], cl.Status(calltext.Number(call.Data[3], 4, 0)), call.End)
	case call.Slot == cl.GetEventProfilingInfo:
		r.learnStatus(call.args[0], cl.Success, call.End)
	case call.Slot == cl.SetCommandQueueProperty && call.QueueBits()&cl.QueueOutOfOrder != 0:
		r.races.Ended(call.awaited, call.End)
	case call.Slot == cl.CreateUserEvent:
		r.races.AddUserEvent(call.Value)
	case call.Slot == cl.SetMemObjectDestructorCallback:
		if v := r.viewOf(call.args[0]); v != &noView {
			v.hasDestructor = true
		}
	case call.Function().Makes == cl.EventClass:
		r.races.DoubtAll(races.SharedWithOthers)
	}
}

func (r *replay) learnStatus(event uint64, status cl.Status, now time.Duration) {
	const running = 1
	if command := r.races.CommandOf(event); status <= 0 {
		r.races.Ended(command, now)
	} else if status == running {
		r.races.Started(command, now)
	}
}

// waitListOf returns the events that a call or its command waits for. The result is valid until the next call.
func (r *replay) waitListOf(call *Call) []uint64 {
	at := effects[call.Slot].waitListAt
	if at == 0 || uint32(call.args[at-1]) == 0 {
		return nil
	}
	r.waitList = slices.AppendSeq(r.waitList[:0], call.words(call.Data[at]))
	switch {
	case len(r.waitList) >= int(uint32(call.args[at-1])):
	case r.races.HasUnsetEvents() && call.Slot != cl.WaitForEvents: // The command may then follow later ones too.
		r.races.DoubtAll(races.WaitListIsCut)
	default:
		r.races.DoubtEarlier(races.WaitListIsCut)
	}
	return r.waitList
}

func kindOfCommand(call *Call) (kind ordering.Kind) {
	switch call.Slot {
	case cl.EnqueueBarrier, cl.EnqueueBarrierWithWaitList, cl.EnqueueWaitForEvents:
		kind = ordering.BeforeLater
	case cl.EnqueueMarker, cl.EnqueueMarkerWithWaitList:
	default:
		return 0
	}
	if at := effects[call.Slot].waitListAt; at == 0 || uint32(call.args[at-1]) == 0 {
		kind |= ordering.AfterEarlier
	}
	return kind
}

func (r *replay) orderCommand(call *Call) {
	function, q := call.Function(), call.queue
	if q == nil {
		q = &r.unknownQueue
		r.races.DoubtAll(races.UnrecordedCalls)
	}
	// These run the program's own code, or wait for another API.
	if function.Extension || call.Slot == cl.EnqueueNativeKernel || call.Slot == cl.EnqueueSVMFree && call.arg("pfn_free_func") != 0 {
		r.races.DoubtAll(races.SharedWithOthers)
	}
	var event uint64
	if function.EventAt != 0 {
		event = calltext.Number(call.Data[function.EventAt-1], r.wordSize, 0)
	}
	q.order.IsOutOfOrder = !q.isInOrder()
	command := r.races.Enqueue(&q.order, kindOfCommand(call), call.Begin, r.waitListOf(call), event)
	site := races.Site{Caller: call.caller, Slot: uint8(call.Slot), HasEvent: event != 0}
	if call.kernel != nil {
		site.Kernel = call.kernel.name
	}
	r.races.Begin(command, site, call.Begin, call.End)
	if r.addAccesses(call); isBlocking(call) {
		r.races.Ended(command, call.End)
	}
}
