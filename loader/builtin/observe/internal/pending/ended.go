package pending

// Take takes one command, if it is listed.
func (l *List) Take(serial Serial) Batch {
	batch := Batch{list: l}
	batch.take(serial)
	return batch
}

// AddPredecessors takes every command that had to end before those of the Batch could succeed.
func (b *Batch) AddPredecessors() {
	todo := *b
	b.first = 0
	for serial := todo.pop(); serial != 0; serial = todo.pop() {
		e := b.list.at(serial)
		earlier := Batch{list: b.list}
		if e.Order&AfterEarlier != 0 {
			earlier = b.list.TakeQueue(e.Queue, e.Earlier)
		}
		b.list.takeAwaited(e, &todo)
		earlier.takeAllAwaited(&todo)
		b.prepend(Batch{b.list, serial, serial})
		b.prepend(earlier)
	}
}

// AddAwaited is a faster AddPredecessors for a Batch from TakeQueue.
func (b *Batch) AddAwaited() {
	others := Batch{list: b.list}
	b.takeAllAwaited(&others)
	others.AddPredecessors()
	b.prepend(others)
}

func (b *Batch) takeAllAwaited(into *Batch) {
	for serial := b.first; serial != 0; serial = b.list.at(serial).next {
		b.list.takeAwaited(b.list.at(serial), into)
	}
}

// takeAwaited takes the commands of an entry's wait list, and its barrier. The chain runs through commands that are gone, until their entries are reused.
func (l *List) takeAwaited(e *entry, into *Batch) {
	if e.barrier != 0 {
		into.take(e.barrier)
	}
	for i := 0; i < len(e.alsoAwaited) && e.alsoAwaited[i] != 0; i++ {
		into.take(e.alsoAwaited[i])
	}
	for serial := e.firstAwaited; l.stillHas(serial); serial = l.at(serial).nextAwaited {
		into.take(serial)
	}
}

// CountCallback adds 1 for a callback that is being registered on a command's event, or -1 for one that has returned or was refused.
func (l *List) CountCallback(serial Serial, change int32) {
	if l.stillHas(serial) {
		l.at(serial).callbacks.Add(change)
	}
}

// Notice notes that a command has ended, for a thread that may not ask the driver anything. It takes nothing, so it keeps no event from being let go.
func (l *List) Notice(serial Serial) {
	if l.stillHas(serial) {
		l.notices.add(serial)
		l.hasNotices.Store(true)
	}
}

// HasNotices reports whether TakeNoticed may find anything.
func (l *List) HasNotices() bool { return l.hasNotices.Load() }

// TakeNoticed takes the commands that were passed to Notice, and their predecessors if withPredecessors is set.
// It leaves a command whose callback has not returned, since a driver may hold the event's lock until then.
func (l *List) TakeNoticed(withPredecessors bool) Batch {
	l.hasNotices.Store(false)
	batch := Batch{list: l}
	l.each(&l.notices, l.Latest(), func(serial Serial) bool {
		l.notices.remove(serial)
		switch e := l.at(serial); {
		case e.callbacks.Load() <= 0:
			batch.take(serial)
		case withPredecessors:
			if l.takeAwaited(e, &batch); e.Order&AfterEarlier != 0 {
				batch.prepend(l.TakeQueue(e.Queue, e.Earlier))
			}
		}
		return true
	})
	if withPredecessors {
		batch.AddPredecessors()
	}
	return batch
}
