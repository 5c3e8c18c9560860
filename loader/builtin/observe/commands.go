package observe

import (
	"math"

	"clmux/internal/cl"
	"clmux/internal/native"
	"clmux/internal/tracefile"
	"clmux/loader/builtin/observe/internal/pending"
)

// A command's times come from its event, to which we hold a reference. Asked about an unfinished command, a driver may wait for it,
// flush its queue or enqueue a marker. So an event is read only when the program has itself learnt that the command ended, and never in a callback.

// forwardCommand forwards a call that enqueues a command, and says whether it will be timed. If so, the caller must pass call.command to watch.
func (o *observer) forwardCommand(p *process, call *observedCall) tracefile.Timing {
	slot, output := cl.Slot(call.Slot), &call.Args[call.Function().EventAt-1]
	flags, isHeld := o.heldQueueFlags(call.Args[0])
	switch {
	case flags&timingIsUnsafe != 0:
		o.forward(call)
		return tracefile.UnsafeDriver
	// clEnqueueMarker fails without an event.
	case flags&cl.QueueProfiling == 0 || !isHeld || p.recorder.IsStopped() || slot == cl.EnqueueMarker && *output == 0:
		o.forward(call)
		return tracefile.NotTimed
	}
	command, original := &call.command, *output
	*command = pending.Command{Queue: queueOf(call.Args[0], flags), ID: uint32(call.id), Earlier: p.commands.Latest(), Order: orderOf(call, flags), IsShared: original != 0}
	if original == 0 {
		*output = uint64(native.AddressOf(&command.Event))
	} else if list, count := call.waitList(); original-list < count*uint64(wordSize) {
		copy(call.overwritten[:], o.handlesAt(call, original, 1))
	}
	o.forward(call)
	if *output = original; call.Status != cl.Success {
		return tracefile.NotTimed
	}
	if original != 0 {
		if command.Event = *native.At[uintptr](uintptr(original)); o.next.Call(cl.RetainEvent, uint64(command.Event)) != cl.Success {
			return tracefile.NotTimed
		}
	}
	if command.Event == 0 {
		return tracefile.NotTimed
	}
	return tracefile.Awaited
}

// waitList returns the arguments that come before a command's event, if it has a wait list.
func (c *observedCall) waitList() (address, count uint64) {
	if at := c.Function().EventAt; at > 3 {
		return c.Args[at-2], uint64(uint32(c.Args[at-3]))
	}
	return 0, 0
}

func (c *observedCall) isBlocking() bool {
	at := c.Function().BlockingAt
	return at != 0 && uint32(c.Args[at-1]) != 0
}

func orderOf(call *observedCall, queueFlags uint64) pending.Order {
	if queueFlags&cl.QueueOutOfOrder == 0 {
		return pending.AfterEarlier
	}
	var order pending.Order
	slot := cl.Slot(call.Slot)
	isBarrier := slot == cl.EnqueueBarrierWithWaitList || slot == cl.EnqueueBarrier
	if isBarrier {
		order = pending.BeforeLater
	}
	if slot == cl.EnqueueMarker || slot == cl.EnqueueBarrier || (isBarrier || slot == cl.EnqueueMarkerWithWaitList) && call.Args[1] == 0 {
		order |= pending.AfterEarlier
	}
	return order
}

// watchBarrier forwards clEnqueueBarrier. It has no event to time, but a wait for a later command shows that the earlier ones have ended.
func (o *observer) watchBarrier(p *process, call *observedCall) {
	flags, isHeld := o.heldQueueFlags(call.Args[0])
	if !isHeld || flags&cl.QueueOutOfOrder == 0 || p.recorder.IsStopped() {
		o.forward(call)
		return
	}
	call.command = pending.Command{Queue: queueOf(call.Args[0], flags), Earlier: p.commands.Latest(), Order: orderOf(call, flags)}
	if o.forward(call); call.Status == cl.Success {
		o.watch(p, call)
	}
}

// watch lists the command of a call that has succeeded.
func (o *observer) watch(p *process, call *observedCall) {
	serial, evicted := p.commands.Reserve()
	if !evicted.IsEmpty() {
		o.makeRoom(p, call, serial, &evicted)
	}
	command := &call.command
	command.Released = o.releasedBytes.Load()
	var awaited, overwritten []uintptr
	if list, count := call.waitList(); count != 0 {
		awaited, overwritten = o.handlesAt(call, list, count), call.overwritten[:]
	}
	if !p.commands.Add(serial, command, awaited, overwritten) {
		if command.Event != 0 {
			times := o.timesFor(p, call)
			times.lose(command, tracefile.ListFull)
			o.releaseEvent(command.Event)
		}
		return
	}
	if call.isBlocking() {
		o.learnOf(p, call, serial, cl.Success)
	}
	if o.mayDelayDestructor(call) {
		o.letGo(p, call, tracefile.ObjectsReleased, func() pending.Batch { return p.commands.Take(serial) })
	}
	// A callback may have released the queue since the command was enqueued.
	if call.mayHaveLostObjects(o) && !o.queues.IsHeld(command.Queue.Handle) {
		o.letGoOfQueue(p, call, command.Queue)
	}
}

// handlesAt views a list of handles that the driver has accepted. A driver need not have read it, so it is checked like any other pointer.
func (o *observer) handlesAt(call *observedCall, address, count uint64) []uintptr {
	data := o.pagesOf(call).readable(uintptr(address), int(min(uint32(count), math.MaxInt32/8))*wordSize, call.ticks)
	return native.SliceAt[uintptr](uintptr(address), len(data)/wordSize)
}

// makeRoom deals with the oldest command of a full list. It asks about that one although the program has not learnt of its end.
// If it is unfinished, the next few thousand are given up unasked, so that a deep backlog costs the driver few such questions.
func (o *observer) makeRoom(p *process, call *observedCall, serial pending.Serial, evicted *pending.Batch) {
	const unasked = tracefile.MaxPending / 16
	mayAsk := uint32(serial)-p.foundBacklogAt.Load() > unasked && !o.isInCallback(call)
	times := o.timesFor(p, call)
	evicted.Drain(func(command *pending.Command) bool {
		if command.Event != 0 && (!mayAsk || !times.record(command, true)) {
			if times.lose(command, tracefile.ListFull); mayAsk {
				p.foundBacklogAt.Store(uint32(serial))
			}
		}
		return true
	}, o.releaseEvent)
}
