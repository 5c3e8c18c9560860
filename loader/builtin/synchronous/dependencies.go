package synchronous

import (
	"sync/atomic"
	"unsafe"

	"clmux/internal/cl"
	"clmux/internal/native"
	"clmux/internal/records"
	"clmux/loader/builtin"
)

// A command is taken to depend on its wait list and on all earlier commands of its queue.
// That covers barriers and markers, and holds for an out-of-order queue too, since a driver may run one in order.

// The words of an event's record. That of a command has only the first.
const (
	dependenciesWord = iota
	isAwaitedWord    // the user event has been in a wait list
	isSetWord
	userEventWords
)

func (w *waiter) createQueue(call *builtin.Call) {
	if w.next.Forward(call); call.Status == cl.Success && call.Value != 0 {
		w.queues.Add(uintptr(call.Value), []uint64{0}, records.KeepObject)
	}
}

// wordOfQueue returns the dependencies of a queue, or nil if an extension function made it.
func (w *waiter) wordOfQueue(queue uint64) *atomic.Uint64 {
	if record, found := w.queues.Find(uintptr(queue)); found && record.Len() > 0 {
		return (*atomic.Uint64)(unsafe.Pointer(&record.Bytes()[0]))
	}
	return nil
}

func (w *waiter) addToQueue(queue uint64, added dependencies) {
	if word := w.wordOfQueue(queue); word != nil && added != 0 {
		for old := word.Load(); !word.CompareAndSwap(old, uint64(w.unset.union(dependencies(old), added))); old = word.Load() {
			continue
		}
	}
}

// dependenciesOfQueue returns the unset user events that a queue's commands may depend on.
func (w *waiter) dependenciesOfQueue(queue uint64) dependencies {
	if word := w.wordOfQueue(queue); word != nil && !w.isBypassed.Load() {
		return w.unset.union(dependencies(word.Load()), 0)
	}
	return w.unset.union(anyUserEvent, 0)
}

// dependenciesOf returns the unset user events that a wait list depends on, and notes that those in it are awaited.
func (w *waiter) dependenciesOf(waitList []uintptr) (all dependencies) {
	for _, event := range waitList {
		if record, found := w.events.Find(event); found && record.Len() > 0 {
			if all = w.unset.union(all, dependencies(record.Word(dependenciesWord))); record.Len() == userEventWords {
				record.SetWord(isAwaitedWord, 1)
			}
		}
	}
	return all
}

// mayBeUnfinished reports whether an event is that of a command that was not waited for.
func (w *waiter) mayBeUnfinished(event uintptr) bool {
	record, found := w.events.Find(event)
	return found && record.Len() != userEventWords
}

func (w *waiter) createUserEvent(call *builtin.Call) {
	if w.next.Forward(call); call.Status == cl.Success && call.Value != 0 {
		record := [userEventWords]uint64{dependenciesWord: uint64(w.unset.add())}
		w.events.Add(uintptr(call.Value), record[:], records.KeepObject)
	}
}

// unsetUserEvent returns the record of a user event that has not been set.
func (w *waiter) unsetUserEvent(event uintptr) (records.List, bool) {
	record, found := w.events.Find(event)
	return record, found && record.Len() == userEventWords && record.Word(isSetWord) == 0
}

// setUserEvent does not wait for the commands that it lets run, since their callbacks may need a lock that the caller holds.
// An event that is set to an error stays unset for us: some drivers never end the commands that depend on it.
func (w *waiter) setUserEvent(call *builtin.Call) {
	record, isUnset := w.unsetUserEvent(uintptr(call.Args[0]))
	if !isUnset || cl.Status(call.Args[1]) != cl.Success {
		w.next.Forward(call)
		return
	}
	// A callback may release the event, so the record is not used after the call.
	event := dependencies(record.Word(dependenciesWord))
	record.SetWord(isSetWord, 1)
	if w.next.Forward(call); call.Status == cl.Success {
		w.unset.remove(event)
	}
}

// releaseEvent is called before the release is forwarded, since the driver may then reuse the handle.
// A user event that is released unset holds back for good whatever awaits it, and is forgotten only if nothing does.
func (w *waiter) releaseEvent(event uintptr) {
	var unused dependencies
	w.events.Release(event, func() records.Outcome {
		if record, isUnset := w.unsetUserEvent(event); isUnset && record.Word(isAwaitedWord) == 0 && !w.isBypassed.Load() {
			unused = dependencies(record.Word(dependenciesWord))
		}
		return records.Gone
	})
	if unused != 0 {
		w.unset.remove(unused)
	}
}

// handlesAt views a list of handles. If it cannot be read, the result is empty and the driver is left to refuse it.
func handlesAt(address, count uint64) []uintptr {
	size := uint64(uint32(count)) * uint64(native.WordSize)
	if size == 0 || size != uint64(uintptr(size)) || !native.Readable(uintptr(address), uintptr(size)) {
		return nil
	}
	return native.SliceAt[uintptr](uintptr(address), int(uint32(count)))
}
