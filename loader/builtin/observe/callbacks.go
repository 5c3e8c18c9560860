package observe

import (
	"clmux/internal/cl"
	"clmux/internal/native"
	"clmux/loader/builtin"
	"clmux/loader/builtin/observe/internal/pending"
)

// We register no callback of our own, but the program's go through relays. That shows when it learns of a command's
// end, and which of its calls come from inside a callback. It also keeps the errors of our own calls from its error callback.

// The roles of the relays.
const (
	otherCallback = iota
	eventCallback
	errorCallback
	memoryDestructor
	queueExtension
)

// forwardWithRelay forwards a call that has a callback, with a relay in its place if one is left.
func (o *observer) forwardWithRelay(p *process, call *observedCall, forward func()) {
	callback := &call.Args[call.Function().CallbackAt-1]
	original := *callback
	relay := builtin.Relay{Target: uintptr(original), Arity: 2, Role: otherCallback}
	var command pending.Serial
	switch cl.Slot(call.Slot) {
	case cl.SetEventCallback:
		if relay.Arity, relay.Role = 3, eventCallback; p.commands != nil {
			command = p.commands.Find(uintptr(call.Args[0]))
		}
	case cl.CreateContext, cl.CreateContextFromType:
		relay.Arity, relay.Role = 4, errorCallback
		o.hasErrorCallback.Store(true)
	case cl.EnqueueSVMFree:
		relay.Arity = 4
	case cl.SetMemObjectDestructorCallback:
		relay.Role = memoryDestructor
	case cl.SetProgramReleaseCallback:
		o.awaitsPrograms.Store(true)
	}
	function := o.relays.Bind(relay)
	switch {
	case function != 0:
		*callback = uint64(function)
	case relay.Role == errorCallback:
		o.cannotMute.Store(true)
	case relay.Role == eventCallback:
		recordNotice(p, uint32(call.Thread), call.Args[0], cl.Success) // The callback may run at any time from now on.
	}
	p.commands.CountCallback(command, 1)
	forward()
	if *callback = original; call.Status != cl.Success {
		p.commands.CountCallback(command, -1)
	} else if relay.Role == memoryDestructor {
		o.addDestructor(uintptr(call.Args[0]), function != 0)
	}
}

// runCallback calls the program's callback, on whichever thread the driver chose.
func (o *observer) runCallback(call *builtin.Call, relay builtin.Relay) {
	thread := uint32(call.Thread)
	if relay.Role == errorCallback && o.muted.find(thread) != nil {
		return
	}
	if relay.Role == memoryDestructor {
		o.destructorsDue.Add(-1)
	}
	var commands *pending.List
	var command, ended pending.Serial
	if relay.Role == eventCallback {
		recordNotice(o.processOf(thread, o.clock.Ticks()), thread, call.Args[0], cl.Status(call.Args[1]))
	}
	if p := o.process.Load(); relay.Role == eventCallback && p.commands != nil {
		commands, command = p.commands, p.commands.Find(uintptr(call.Args[0]))
		if cl.Status(call.Args[1]) <= cl.Success {
			ended = command
		}
	}
	// The notice comes before the callback too, since the callback may wake a thread that then releases the queue.
	commands.Notice(ended)
	var entry *threadEntry
	if !o.isInCallback(&observedCall{Call: call}) {
		entry = o.inCallback.add(thread, native.AddressOf(call))
	}
	var args [4]uintptr
	for i := range args {
		args[i] = uintptr(call.Args[i])
	}
	native.Call(relay.Target, args[:relay.Arity]...)
	o.inCallback.remove(entry, thread)
	commands.CountCallback(command, -1)
	commands.Notice(ended)
}

// isInCallback reports whether a call comes from inside one of the program's callbacks.
func (o *observer) isInCallback(call *observedCall) bool {
	entry := o.inCallback.find(uint32(call.Thread))
	// Stacks grow down, so a call from above the callback's frame shows that an exception or a longjmp has left it.
	if entry != nil && native.AddressOf(call.Call) >= entry.stack.Load() {
		o.inCallback.remove(entry, uint32(call.Thread))
		return false
	}
	return entry != nil
}

// mayHaveLostObjects reports whether a callback has released anything but an event since the call began.
func (c *observedCall) mayHaveLostObjects(o *observer) bool {
	return o.releasesInCallbacks.Load() != c.releasesInCallbacks
}

// A muted thread is making calls of our own. Their errors are kept from the program's error callback, and their refusals are not explained.

// mute mutes the thread for queries that every driver has, until the entry is removed from o.muted. Those are frequent, so it does so only if they could be noticed.
func (o *observer) mute(thread uint32) *threadEntry {
	if !o.hasErrorCallback.Load() && o.log == nil {
		return nil
	}
	return o.muted.add(thread, 0)
}

// muting calls run, which makes calls of our own, with the thread muted.
func (o *observer) muting(run func()) {
	thread := o.system.Thread()
	entry := o.muted.add(thread, 0)
	run()
	o.muted.remove(entry, thread)
}

// ask makes one call of our own with the thread muted.
func (o *observer) ask(slot cl.Slot, args ...uint64) (status cl.Status) {
	o.muting(func() { status = o.next.Call(slot, args...) })
	return status
}
