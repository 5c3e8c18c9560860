package observe

import (
	"clmux/internal/records"
	"clmux/internal/tracefile"
)

// mostBytesKept bounds the released memory that our events may keep alive. A program cannot count on getting
// memory back before it has waited for the commands that use it, and with none, every temporary buffer would cost times.
const mostBytesKept = 64 << 20

// The words of a memory object's record. A sub-buffer, or an image of a buffer, has no bytes of its own and holds a reference to its parent.
const bytesAt, destructorsAt, parentAt = 0, 1, 2

func (o *observer) addMemory(memory, size, parent uint64) {
	if parent != 0 {
		o.memory.Retain(uintptr(parent))
		size = 0
	}
	o.memory.Add(uintptr(memory), []uint64{bytesAt: size, destructorsAt: 0, parentAt: parent}, records.KeepObject)
}

func (o *observer) findMemory(memory uintptr) (records.List, bool) {
	record, found := o.memory.Find(memory)
	return record, found && record.Len() > parentAt
}

// addDestructor notes a destructor callback. Without a relay we will not see it run, so the object just counts as too large to keep.
func (o *observer) addDestructor(memory uintptr, hasRelay bool) {
	switch record, isKnown := o.findMemory(memory); {
	case isKnown && hasRelay:
		record.SetWord(destructorsAt, record.Word(destructorsAt)+1)
	case isKnown:
		record.SetWord(bytesAt, mostBytesKept+1)
	case hasRelay:
		o.destructorsDue.Add(1) // We will not know which release is the last.
	}
}

func (o *observer) releaseMemory(p *process, call *observedCall) {
	for memory := uintptr(call.Args[0]); memory != 0; {
		record, isKnown := o.findMemory(memory)
		if !isKnown { // An extension made it, so any release may be the last.
			o.letGoOfHolders(p, call, tracefile.ObjectsReleased, everything)
			return
		}
		size, destructors, parent := record.Word(bytesAt), record.Word(destructorsAt), record.Word(parentAt)
		if !o.memory.Release(memory, records.IsGone) || o.memory.IsHeld(memory) {
			return
		}
		if released := o.releasedBytes.Add(size); destructors > 0 {
			o.destructorsDue.Add(int32(destructors))
			o.letGoOfHolders(p, call, tracefile.ObjectsReleased, everything)
		} else if released > mostBytesKept {
			o.letGoOfHolders(p, call, tracefile.ObjectsReleased, released-mostBytesKept)
		}
		memory = uintptr(parent)
	}
}

// mayDelayDestructor reports whether a new command's event could keep a destructor from running, by keeping the events of its wait list alive.
func (o *observer) mayDelayDestructor(call *observedCall) bool {
	_, awaited := call.waitList()
	return awaited != 0 && call.command.Queue.Lane >= firstHoldingLane && o.destructorsDue.Load() > 0
}
