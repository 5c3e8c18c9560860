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
	return mapError(t.enqueueBarrier(call, call.Args[0], wait), cl.InvalidEventWaitList, cl.InvalidEvent)
}

func (t *Translator) markerWithWaitList(call *Call) cl.Status {
	return t.enqueueMarker(call, call.Args[0], waitList{call.Args[1], call.Args[2]}, call.Args[3])
}

// enqueueMarker does the work of clEnqueueMarkerWithWaitList with whatever the driver has.
func (t *Translator) enqueueMarker(call *Call, queue uint64, wait waitList, event uint64) cl.Status {
	switch {
	case !wait.isValid():
		return cl.InvalidEventWaitList
	case wait.count > 0:
		return t.enqueueMarkerForList(call, queue, wait, event)
	case event != 0:
		return t.enqueueMarkerForAll(queue, event)
	}
	// The caller wants no event, so the marker has no effect. Only check that the queue is valid.
	_, status := t.number(call, cl.GetCommandQueueInfo, queue, queueContext, wordSize)
	return status
}

func (t *Translator) barrierWithWaitList(call *Call) cl.Status {
	queue, wait, event := call.Args[0], waitList{call.Args[1], call.Args[2]}, call.Args[3]
	if !wait.isValid() {
		return cl.InvalidEventWaitList
	}
	if event == 0 {
		return t.enqueueBarrier(call, queue, wait)
	}
	// Later commands wait for the marker itself, so that they start after the event completes.
	marker := &call.scratch().events[0]
	*marker = 0 // Releasing dereferences it, so it must be NULL if the driver does not write it.
	var status cl.Status
	if wait.count == 0 {
		status = t.enqueueMarkerForAll(queue, address(marker))
	} else {
		status, wait = t.enqueueMarkerForList(call, queue, wait, address(marker)), listOf(marker)
	}
	if status != cl.Success {
		return status
	}
	return t.returnEvent(*marker, t.enqueueBarrier(call, queue, wait), event)
}

// returnEvent stores event at out if status is success and out is not NULL. Otherwise it releases the event.
func (t *Translator) returnEvent(event uintptr, status cl.Status, out uint64) cl.Status {
	if status == cl.Success && out != 0 {
		*native.At[uintptr](uintptr(out)) = event
	} else {
		t.vendor.Call(cl.ReleaseEvent, uint64(event))
	}
	return status
}

// enqueueMarkerForAll enqueues a marker that completes after every earlier command.
func (t *Translator) enqueueMarkerForAll(queue, event uint64) cl.Status {
	if t.vendor.HasFor(queue, cl.EnqueueMarkerWithWaitList) {
		return t.vendor.Call(cl.EnqueueMarkerWithWaitList, queue, 0, 0, event)
	}
	return t.vendor.Call(cl.EnqueueMarker, queue, event)
}

// enqueueMarkerForList enqueues a command that completes after the events in a list. The OpenCL 1.1 functions also
// order it against the commands around it. That is harmless in an in-order queue but could deadlock an out-of-order
// one, which gets a no-op command instead.
func (t *Translator) enqueueMarkerForList(call *Call, queue uint64, wait waitList, event uint64) cl.Status {
	if t.vendor.HasFor(queue, cl.EnqueueMarkerWithWaitList) {
		return t.vendor.Call(cl.EnqueueMarkerWithWaitList, queue, wait.count, wait.events, event)
	}
	bits, status := t.number(call, cl.GetCommandQueueInfo, queue, cl.QueueProperties, 8)
	switch {
	case status != cl.Success:
		return status
	case bits&queueOutOfOrder != 0 || !t.canWait(queue):
		return t.enqueueNoOp(call, queue, wait, event)
	}
	if status = t.wait(queue, wait); status != cl.Success || event == 0 {
		return status
	}
	return t.enqueueMarkerForAll(queue, event)
}

// enqueueBarrier makes later commands wait for a list, or for every earlier command if the list is empty.
func (t *Translator) enqueueBarrier(call *Call, queue uint64, wait waitList) cl.Status {
	if wait.count > 0 {
		if t.canWait(queue) {
			return t.wait(queue, wait)
		}
		if status := t.enqueueMarkerForList(call, queue, wait, 0); status != cl.Success {
			return status
		}
	}
	return t.vendor.Call(cl.EnqueueBarrier, queue)
}

func (t *Translator) canWait(queue uint64) bool {
	return t.vendor.HasFor(queue, cl.EnqueueWaitForEvents) || t.vendor.HasFor(queue, cl.EnqueueBarrierWithWaitList)
}

// wait makes later commands wait for a list, which must not be empty.
func (t *Translator) wait(queue uint64, wait waitList) cl.Status {
	if t.vendor.HasFor(queue, cl.EnqueueBarrierWithWaitList) {
		return t.vendor.Call(cl.EnqueueBarrierWithWaitList, queue, wait.count, wait.events, 0)
	}
	status := t.vendor.Call(cl.EnqueueWaitForEvents, queue, wait.count, wait.events)
	return mapError(status, cl.InvalidEvent, cl.InvalidEventWaitList)
}

// enqueueNoOp enqueues a command with no visible effect: a one-byte copy within a private buffer.
func (t *Translator) enqueueNoOp(call *Call, queue uint64, wait waitList, event uint64) cl.Status {
	// Source and destination are not adjacent, because some drivers' overlap check is off by one.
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

// privateBuffer copies bytes into a new buffer in the queue's context. The caller may release the buffer as soon as a
// command that uses it is enqueued, because the driver retains it for the command.
func (t *Translator) privateBuffer(call *Call, queue, bytes, size uint64) (uint64, cl.Status) {
	context, status := t.number(call, cl.GetCommandQueueInfo, queue, queueContext, wordSize)
	if status != cl.Success {
		return 0, status
	}
	return t.create(call, cl.CreateBuffer, context, memCopyHostPtr, size, bytes)
}
