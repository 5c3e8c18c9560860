package translate

import (
	"clmux/internal/cl"
	"clmux/internal/native"
)

// waitList is the pair of arguments that names the events a command waits for.
type waitList struct{ count, events uint64 }

func listOf(event *uintptr) waitList { return waitList{1, address(event)} }

func (w waitList) isValid() bool {
	if (w.count == 0) != (w.events == 0) {
		return false
	}
	for i := range w.count {
		if *native.At[uintptr](uintptr(w.events) + uintptr(i)*native.WordSize) == 0 {
			return false
		}
	}
	return true
}

func (t *Translator) task(call *Call) cl.Status {
	one := &call.scratch().workSize
	*one = 1
	args := &call.Args
	return t.vendor.Call(cl.EnqueueNDRangeKernel, args[0], args[1], 1, 0, address(one), address(one), args[2], args[3], args[4])
}

func (t *Translator) marker(call *Call) cl.Status {
	if call.Args[1] == 0 {
		return cl.InvalidValue
	}
	return t.vendor.Call(cl.EnqueueMarkerWithWaitList, call.Args[0], 0, 0, call.Args[1])
}

func (t *Translator) barrier(call *Call) cl.Status {
	return t.vendor.Call(cl.EnqueueBarrierWithWaitList, call.Args[0], 0, 0, 0)
}

func (t *Translator) waitForEvents(call *Call) cl.Status {
	wait := waitList{call.Args[1], call.Args[2]}
	switch {
	case wait.count == 0 || wait.events == 0:
		return cl.InvalidValue
	case !wait.isValid():
		return cl.InvalidEvent
	}
	return renamed(t.holdBack(call, call.Args[0], wait), cl.InvalidEventWaitList, cl.InvalidEvent)
}

func (t *Translator) markerWithWaitList(call *Call) cl.Status {
	queue, wait, event := call.Args[0], waitList{call.Args[1], call.Args[2]}, call.Args[3]
	switch {
	case !wait.isValid():
		return cl.InvalidEventWaitList
	case wait.count > 0:
		return t.markList(call, queue, wait, event)
	case event != 0:
		return t.markAll(queue, event)
	}
	// Nothing can observe this marker, so only the queue is checked.
	_, status := t.number(call, cl.GetCommandQueueInfo, queue, queueContext, wordSize)
	return status
}

func (t *Translator) barrierWithWaitList(call *Call) cl.Status {
	queue, wait, event := call.Args[0], waitList{call.Args[1], call.Args[2]}, call.Args[3]
	if !wait.isValid() {
		return cl.InvalidEventWaitList
	}
	if event == 0 {
		return t.holdBack(call, queue, wait)
	}
	// Later commands wait for the marker itself, so that they start after the event completes.
	marker := &call.scratch().events[0]
	*marker = 0 // It is dereferenced to be released, even if a driver leaves it unset.
	var status cl.Status
	if wait.count == 0 {
		status = t.markAll(queue, address(marker))
	} else {
		status, wait = t.markList(call, queue, wait, address(marker)), listOf(marker)
	}
	if status != cl.Success {
		return status
	}
	return t.handOver(*marker, t.holdBack(call, queue, wait), event)
}

// handOver stores an event at out if the call succeeded and its caller wants one, or else releases it.
func (t *Translator) handOver(event uintptr, status cl.Status, out uint64) cl.Status {
	if status == cl.Success && out != 0 {
		*native.At[uintptr](uintptr(out)) = event
	} else {
		t.vendor.Call(cl.ReleaseEvent, uint64(event))
	}
	return status
}

// markAll gives an event that follows every earlier command.
func (t *Translator) markAll(queue, event uint64) cl.Status {
	if t.vendor.HasFor(queue, cl.EnqueueMarkerWithWaitList) {
		return t.vendor.Call(cl.EnqueueMarkerWithWaitList, queue, 0, 0, event)
	}
	return t.vendor.Call(cl.EnqueueMarker, queue, event)
}

// markList enqueues a command that waits for a list. The older functions would
// also tie it to the commands around it. That changes nothing in an in-order
// queue, and could deadlock an out-of-order one.
func (t *Translator) markList(call *Call, queue uint64, wait waitList, event uint64) cl.Status {
	if t.vendor.HasFor(queue, cl.EnqueueMarkerWithWaitList) {
		return t.vendor.Call(cl.EnqueueMarkerWithWaitList, queue, wait.count, wait.events, event)
	}
	bits, status := t.number(call, cl.GetCommandQueueInfo, queue, cl.QueueProperties, 8)
	switch {
	case status != cl.Success:
		return status
	case bits&queueOutOfOrder != 0 || !t.canWait(queue):
		return t.idleCommand(call, queue, wait, event)
	}
	if status = t.wait(queue, wait); status != cl.Success || event == 0 {
		return status
	}
	return t.markAll(queue, event)
}

// holdBack makes later commands wait for a list, or for every earlier command if it is empty.
func (t *Translator) holdBack(call *Call, queue uint64, wait waitList) cl.Status {
	if wait.count > 0 {
		if t.canWait(queue) {
			return t.wait(queue, wait)
		}
		if status := t.markList(call, queue, wait, 0); status != cl.Success {
			return status
		}
	}
	return t.vendor.Call(cl.EnqueueBarrier, queue)
}

func (t *Translator) canWait(queue uint64) bool {
	return t.vendor.HasFor(queue, cl.EnqueueWaitForEvents) || t.vendor.HasFor(queue, cl.EnqueueBarrierWithWaitList)
}

// wait makes later commands wait for a list that is not empty.
func (t *Translator) wait(queue uint64, wait waitList) cl.Status {
	if t.vendor.HasFor(queue, cl.EnqueueBarrierWithWaitList) {
		return t.vendor.Call(cl.EnqueueBarrierWithWaitList, queue, wait.count, wait.events, 0)
	}
	status := t.vendor.Call(cl.EnqueueWaitForEvents, queue, wait.count, wait.events)
	return renamed(status, cl.InvalidEvent, cl.InvalidEventWaitList)
}

// idleCommand enqueues a command with no effect that the caller can see: a copy within a buffer of our own.
func (t *Translator) idleCommand(call *Call, queue uint64, wait waitList, event uint64) cl.Status {
	// The bytes are far apart for drivers whose test for overlap is off by one.
	const size = 8
	bytes := &call.scratch().bytes
	clear(bytes[:size])
	buffer, status := t.privateBuffer(call, queue, address(bytes), size)
	if status != cl.Success {
		return status
	}
	status = t.vendor.Call(cl.EnqueueCopyBuffer, queue, buffer, buffer, 0, size/2, 1, wait.count, wait.events, event)
	t.vendor.Call(cl.ReleaseMemObject, buffer)
	return status
}

// privateBuffer copies bytes into a new buffer of the queue's context. It can be
// released as soon as it is enqueued: the driver keeps it for the command.
func (t *Translator) privateBuffer(call *Call, queue, bytes, size uint64) (uint64, cl.Status) {
	context, status := t.number(call, cl.GetCommandQueueInfo, queue, queueContext, wordSize)
	if status != cl.Success {
		return 0, status
	}
	return t.create(call, cl.CreateBuffer, context, memCopyHostPtr, size, bytes)
}
