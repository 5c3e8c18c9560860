package observe

import (
	"math/bits"
	"slices"
	"sync/atomic"

	"clmux/internal/cl"
	"clmux/internal/native"
	"clmux/internal/tracefile"
)

// A command's times come from its event, which is kept until it is seen to have ended. That is looked
// at when the program has waited anyway, and every so often. Where nothing might look again, or looking
// could deadlock, a callback takes over. Callbacks are not the rule, since drivers run them late or slowly.

// command is an event that we have a reference to.
type command struct {
	event, queue uintptr
	id           uint32 // of the call that enqueued it
	isInOrder    bool
}

// The states of a place in commands.
const (
	vacant = iota
	held
	busy
	busyAndWanted // the thread that has it must look once more
)

// commands are those that are being watched, in a ring.
type commands struct {
	added  atomic.Uint32
	inUse  [mostCommands / 32]atomic.Uint32
	places [mostCommands]struct {
		state atomic.Uint32
		command
	}
}

const mostCommands, commandsPerSweep = 4096, 64

// forwardCommand returns the command's event, with a reference, if it is to be timed.
func (o *observer) forwardCommand(p *process, call *observedCall) command {
	slot, output, flags := cl.Slot(call.Slot), &call.Args[call.Function().EventAt-1], o.queueFlags(call.Args[0])
	if slot == cl.EnqueueNativeKernel || slot == cl.EnqueueSVMFree && call.Args[3] != 0 {
		o.stopPolling(p)
	}
	// clEnqueueMarker fails without an event.
	if flags&cl.QueueProfiling == 0 || p.recorder.IsStopped() || slot == cl.EnqueueMarker && *output == 0 {
		o.forward(call)
		return command{}
	}
	theirs := *output
	if call.event = 0; theirs == 0 {
		*output = uint64(native.AddressOf(&call.event))
	}
	o.forward(call)
	if *output = theirs; call.Status != cl.Success {
		return command{}
	}
	if theirs != 0 {
		if call.event = uint64(*native.At[uintptr](uintptr(theirs))); o.next.Call(cl.RetainEvent, call.event) != cl.Success {
			return command{}
		}
	}
	return command{uintptr(call.event), uintptr(call.Args[0]), uint32(call.id), flags&cl.QueueOutOfOrder == 0}
}

func (o *observer) watch(p *process, c command) {
	ring := p.commands
	count := ring.added.Add(1)
	index := count % mostCommands
	if place := &ring.places[index]; !o.programHasCallbacks.Load() && place.state.CompareAndSwap(vacant, busy) {
		place.command = c
		place.state.Store(held)
		ring.inUse[index/32].Or(1 << (index % 32))
	} else {
		o.handOver(p, c)
	}
	if count%commandsPerSweep == 0 || o.programHasCallbacks.Load() {
		o.sweep(p, quickly)
	}
}

// stopPolling is called before the program registers a callback. That may be its only way of waiting,
// and a driver may run it with an event locked, so a sweep from inside it could deadlock.
func (o *observer) stopPolling(p *process) {
	if !o.programHasCallbacks.Swap(true) {
		o.sweep(p, thoroughly)
	}
}

// each yields the places in use, the oldest first.
func (c *commands) each(yield func(index uint32) bool) {
	if c == nil {
		return
	}
	oldest := c.added.Load()/32 + 1
	for i := range uint32(len(c.inUse)) {
		word := (oldest + i) % uint32(len(c.inUse))
		for rest := c.inUse[word].Load(); rest != 0; rest &= rest - 1 {
			if !yield(32*word + uint32(bits.TrailingZeros32(rest))) {
				return
			}
		}
	}
}

// holds reports whether one of an event's references is ours.
func (c *commands) holds(event uintptr) bool {
	for index := range c.each {
		if place := &c.places[index]; atomic.LoadUintptr(&place.event) == event && place.state.Load() != vacant {
			return true
		}
	}
	return false
}

// A sweep passes over a queue once it has met a command that has not ended. A thorough one does so only if the queue is in order.
const quickly, thoroughly = false, true

// sweep records the commands that have ended. It waits for none.
func (o *observer) sweep(p *process, isThorough bool) {
	var room [8]uintptr
	stalled := room[:0]
	for index := range p.commands.each {
		if queue := atomic.LoadUintptr(&p.commands.places[index].queue); !slices.Contains(stalled, queue) && o.visit(p, index, isThorough) && len(stalled) < len(room) {
			stalled = append(stalled, queue)
		}
	}
}

// visit frees a place if it can, and reports whether to pass over the rest of its queue.
func (o *observer) visit(p *process, index uint32, isThorough bool) (stalls bool) {
	place := &p.commands.places[index]
	for !place.state.CompareAndSwap(held, busy) {
		if state := place.state.Load(); state == vacant || state == busyAndWanted || place.state.CompareAndSwap(busy, busyAndWanted) {
			return false
		}
	}
	for c := place.command; ; place.state.Store(busy) {
		status := o.statusOf(c.event)
		if status > 0 && !o.programHasCallbacks.Load() && o.queues.IsHeld(c.queue) {
			if place.state.CompareAndSwap(busy, held) {
				return c.isInOrder || !isThorough
			}
			continue
		}
		p.commands.inUse[index/32].And(^uint32(1 << (index % 32)))
		place.state.Store(vacant)
		if status > 0 {
			o.handOver(p, c)
		} else {
			o.recordTimes(p, c.event, status, c.id)
			o.next.Call(cl.ReleaseEvent, uint64(c.event))
		}
		return false
	}
}

// statusOf is positive until a command ends, and negative if it failed. One that the driver will not speak of counts as ended.
func (o *observer) statusOf(event uintptr) cl.Status {
	return cl.Status(o.number(cl.GetEventInfo, uint64(event), cl.EventExecutionStatus, 4))
}

// handOver has the driver call endCommand, and gives up our reference.
func (o *observer) handOver(p *process, c command) {
	const complete = 0
	if o.next.Call(cl.SetEventCallback, uint64(c.event), complete, uint64(o.system.EventCallback), uint64(c.id)) != cl.Success {
		if status := o.statusOf(c.event); status <= 0 {
			o.recordTimes(p, c.event, status, c.id)
		}
	}
	o.next.Call(cl.ReleaseEvent, uint64(c.event))
}

// endCommand is told, on any thread, that the command of a call has ended.
func (o *observer) endCommand(event uintptr, status cl.Status, id uint32) {
	o.recordTimes(o.processOf(o.system.Thread(), o.clock.Ticks()), event, status, id)
}

func (o *observer) recordTimes(p *process, event uintptr, status cl.Status, id uint32) {
	words := [tracefile.CommandEnd + 1]uint64{tracefile.ID: uint64(id), tracefile.CommandStatus: uint64(status)}
	for i, query := range [...]uint64{cl.ProfilingQueued, cl.ProfilingStart, cl.ProfilingEnd} {
		if status == cl.Success {
			words[tracefile.CommandQueued+i] = o.number(cl.GetEventProfilingInfo, uint64(event), query, 8)
		}
	}
	p.recorder.Write(o.system.Thread(), tracefile.Command, nil, words[:]...)
}
