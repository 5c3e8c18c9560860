package observe

import (
	"math/bits"
	"slices"
	"sync/atomic"

	"clmux/internal/cl"
	"clmux/internal/native"
	"clmux/internal/tracefile"
)

// A command's times come from its event, to which we hold a reference until the command has ended. Events are polled after
// the program has waited, and at every 64th command. An event callback is used instead where no later poll is certain, or
// where polling could deadlock. Callbacks are not the default, because drivers run them late or slowly.

// command is an enqueued command, to whose event we hold a reference.
type command struct {
	event, queue uintptr
	id           uint32 // of the call that enqueued it
	isInOrder    bool
}

// The states of an entry in commands.
const (
	vacant        = iota
	waiting       // it holds a command
	busy          // one thread is filling or polling it
	busyPollAgain // busy, and that thread must poll it again for another thread
)

// commands is a ring of the commands whose events are being polled.
type commands struct {
	added   atomic.Uint32
	inUse   [maxCommands / 32]atomic.Uint32
	entries [maxCommands]struct {
		state atomic.Uint32
		command
	}
}

const maxCommands, commandsPerPoll = 4096, 64

// forwardCommand forwards a call that enqueues a command. If the command is to be timed, the result holds a reference to its event.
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
	original := *output
	if call.event = 0; original == 0 {
		*output = uint64(native.AddressOf(&call.event))
	}
	o.forward(call)
	if *output = original; call.Status != cl.Success {
		return command{}
	}
	if original != 0 {
		if call.event = uint64(*native.At[uintptr](uintptr(original))); o.next.Call(cl.RetainEvent, call.event) != cl.Success {
			return command{}
		}
	}
	return command{uintptr(call.event), uintptr(call.Args[0]), uint32(call.id), flags&cl.QueueOutOfOrder == 0}
}

func (o *observer) watch(p *process, c command) {
	ring := p.commands
	count := ring.added.Add(1)
	index := count % maxCommands
	if entry := &ring.entries[index]; !o.programHasCallbacks.Load() && entry.state.CompareAndSwap(vacant, busy) {
		entry.command = c
		entry.state.Store(waiting)
		ring.inUse[index/32].Or(1 << (index % 32))
	} else {
		o.setCallback(p, c)
	}
	if count%commandsPerPoll == 0 || o.programHasCallbacks.Load() {
		o.poll(p, quickly)
	}
}

// stopPolling switches to event callbacks, and is called before the program registers a callback of its own. Such a program may never
// wait in any other way. Also, a driver may hold an event's lock while it runs the callback, so polling from inside it could deadlock.
func (o *observer) stopPolling(p *process) {
	if !o.programHasCallbacks.Swap(true) {
		o.poll(p, thoroughly)
	}
}

// each yields the index of each entry in use, the oldest first.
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
		if entry := &c.entries[index]; atomic.LoadUintptr(&entry.event) == event && entry.state.Load() != vacant {
			return true
		}
	}
	return false
}

// A quick poll skips the rest of a queue after a command that has not ended. A thorough poll does so only for an in-order queue.
const quickly, thoroughly = false, true

// poll records the times of the commands that have ended. It never waits.
func (o *observer) poll(p *process, isThorough bool) {
	var room [8]uintptr
	skipped := room[:0]
	for index := range p.commands.each {
		if queue := atomic.LoadUintptr(&p.commands.entries[index].queue); !slices.Contains(skipped, queue) && o.pollEntry(p, index, isThorough) && len(skipped) < len(room) {
			skipped = append(skipped, queue)
		}
	}
}

// pollEntry frees an entry if its command has ended or needs a callback, and reports whether to skip the rest of its queue.
func (o *observer) pollEntry(p *process, index uint32, isThorough bool) (skipsQueue bool) {
	entry := &p.commands.entries[index]
	for !entry.state.CompareAndSwap(waiting, busy) {
		if state := entry.state.Load(); state == vacant || state == busyPollAgain || entry.state.CompareAndSwap(busy, busyPollAgain) {
			return false
		}
	}
	for c := entry.command; ; entry.state.Store(busy) {
		status := o.statusOf(c.event)
		if status > 0 && !o.programHasCallbacks.Load() && o.queues.IsHeld(c.queue) {
			if entry.state.CompareAndSwap(busy, waiting) {
				return c.isInOrder || !isThorough
			}
			continue
		}
		p.commands.inUse[index/32].And(^uint32(1 << (index % 32)))
		entry.state.Store(vacant)
		if status > 0 {
			o.setCallback(p, c)
		} else {
			o.recordTimes(p, c.event, status, c.id)
			o.next.Call(cl.ReleaseEvent, uint64(c.event))
		}
		return false
	}
}

// statusOf is positive until a command ends, and negative if it failed. If the query fails, the command counts as ended.
func (o *observer) statusOf(event uintptr) cl.Status {
	return cl.Status(o.number(cl.GetEventInfo, uint64(event), cl.EventExecutionStatus, 4))
}

// setCallback asks the driver to call endCommand when the command ends, and releases our reference to its event.
func (o *observer) setCallback(p *process, c command) {
	const complete = 0
	if o.next.Call(cl.SetEventCallback, uint64(c.event), complete, uint64(o.system.EventCallback), uint64(c.id)) != cl.Success {
		if status := o.statusOf(c.event); status <= 0 {
			o.recordTimes(p, c.event, status, c.id)
		}
	}
	o.next.Call(cl.ReleaseEvent, uint64(c.event))
}

// endCommand is the event callback. It may run on any thread. id is that of the call that enqueued the command.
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
