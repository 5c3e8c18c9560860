package observe

import (
	"math"

	"clmux/internal/cl"
	"clmux/internal/native"
	"clmux/internal/records"
	"clmux/internal/tracefile"
	"clmux/loader/builtin/observe/internal/pending"
)

// An event keeps its queue and context alive. On some drivers it also keeps its command's buffers, kernel and wait list, even after the command has
// ended. The methods here release our events, and lose those commands' times, before the program could notice any of that.

// everything is above any count of released bytes.
const everything = math.MaxUint64

// letGo releases the events of the commands that take returns, once those that are known to have ended have been recorded.
func (o *observer) letGo(p *process, call *observedCall, reason tracefile.Timing, take func() pending.Batch) {
	if !p.hasPending() {
		return
	}
	o.collectNoticed(p, call)
	batch := take()
	times := o.timesFor(p, call)
	batch.Drain(func(command *pending.Command) bool {
		if command.Event != 0 {
			times.lose(command, reason)
		}
		return true
	}, o.releaseEvent)
}

func (o *observer) letGoOfQueue(p *process, call *observedCall, queue pending.Queue) {
	o.letGo(p, call, tracefile.QueueReleased, func() pending.Batch { return p.commands.TakeQueue(queue, p.commands.Latest()) })
}

// letGoOfHolders lets go of the events that may keep objects alive, and that are older than a count of released bytes.
func (o *observer) letGoOfHolders(p *process, call *observedCall, reason tracefile.Timing, released uint64) {
	if o.hasHoldingQueue.Load() {
		o.letGo(p, call, reason, func() pending.Batch { return p.commands.TakeOlder(firstHoldingLane, released) })
	}
}

func (o *observer) letGoOfAll(p *process, call *observedCall, reason tracefile.Timing) {
	o.letGo(p, call, reason, func() pending.Batch { return p.commands.TakeOlder(0, everything) })
}

func (o *observer) countRetain(slot cl.Slot, object uintptr) {
	switch slot {
	case cl.RetainCommandQueue:
		o.queues.Retain(object)
	case cl.RetainMemObject:
		o.memory.Retain(object)
	case cl.RetainProgram:
		o.unbuilt.Retain(object)
	}
}

// beforeRelease is called before a release is forwarded, so that the driver destroys the object in that call, as it would have.
func (o *observer) beforeRelease(p *process, call *observedCall) {
	switch object := uintptr(call.Args[0]); cl.Slot(call.Slot) {
	case cl.ReleaseCommandQueue:
		if o.queues.Release(object, func() records.Outcome { return records.KeptByDriver }) && !o.queues.IsHeld(object) {
			o.letGoOfQueue(p, call, queueOf(call.Args[0], o.queueFlags(call.Args[0])))
		}
	case cl.ReleaseMemObject:
		o.releaseMemory(p, call)
	case cl.ReleaseProgram, cl.ReleaseKernel:
		if o.unbuilt.Release(object, records.IsGone); o.awaitsPrograms.Load() {
			o.letGoOfHolders(p, call, tracefile.ObjectsReleased, everything)
		}
	}
}

// beforeBuild lets go of the events that may keep a kernel of the program alive, since the driver would then refuse to build it again.
func (o *observer) beforeBuild(p *process, call *observedCall) {
	if !o.unbuilt.IsHeld(uintptr(call.Args[0])) {
		o.letGoOfHolders(p, call, tracefile.ProgramRebuilt, everything)
	}
}

// countReferences forwards a query of a reference count, and keeps our events out of the answer.
func (o *observer) countReferences(p *process, call *observedCall) {
	query, answer := call.Args[1], uintptr(call.Args[3])
	if query == cl.ContextReferenceCount || query == cl.QueueReferenceCount {
		o.letGoOfAll(p, call, tracefile.ReferencesCounted)
	} else {
		o.letGoOfHolders(p, call, tracefile.ReferencesCounted, everything)
	}
	o.forward(call)
	if query == cl.EventReferenceCount && call.Status == cl.Success && answer != 0 && call.Args[2] >= 4 && p.commands != nil && p.commands.Find(uintptr(call.Args[0])) != 0 {
		*native.At[uint32](answer)--
	}
}
