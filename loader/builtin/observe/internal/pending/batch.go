package pending

// Batch is commands that one thread has taken from the List, roughly the oldest first. That thread must Drain it.
type Batch struct {
	list        *List
	first, last Serial
}

// take appends a command, unless it is gone or another thread has it.
func (b *Batch) take(serial Serial) bool {
	e := b.list.at(serial)
	if !e.state.CompareAndSwap(stateOf(serial, listed), stateOf(serial, taken)) {
		return false
	}
	b.list.lanes[e.Queue.Lane].remove(serial)
	if e.next = 0; b.first == 0 {
		b.first = serial
	} else {
		b.list.at(b.last).next = serial
	}
	b.last = serial
	return true
}

// prepend moves another Batch's commands to the front.
func (b *Batch) prepend(other Batch) {
	if other.first == 0 {
		return
	}
	if b.first == 0 {
		b.last = other.last
	}
	b.list.at(other.last).next, b.first = b.first, other.first
}

func (b *Batch) pop() Serial {
	serial := b.first
	if serial != 0 {
		b.first = b.list.at(serial).next
	}
	return serial
}

// IsEmpty reports whether the Batch has no command.
func (b *Batch) IsEmpty() bool { return b.first == 0 }

// Drain calls isDone for each command. If that returns false, the command goes back to the List if it can.
// Otherwise the List forgets it, and then calls release with its event, if it has one.
func (b *Batch) Drain(isDone func(*Command) bool, release func(event uintptr)) {
	if b.IsEmpty() {
		return
	}
	l := b.list
	for serial := b.pop(); serial != 0; serial = b.pop() {
		e := l.at(serial)
		if !isDone(&e.Command) && l.publish(serial) {
			continue
		}
		event := e.Event
		// This comes first, since the driver may reuse the handle once it is released.
		if l.forget(serial); event != 0 {
			release(event)
		}
	}
	l.settle()
}

// TakeQueue takes the commands of a queue up to last.
func (l *List) TakeQueue(queue Queue, last Serial) Batch {
	batch := Batch{list: l}
	l.each(&l.lanes[queue.Lane], last, func(serial Serial) bool {
		if l.at(serial).Queue == queue {
			batch.take(serial)
		}
		return true
	})
	return batch
}

// TakeOlder takes the commands of the lanes from firstLane on whose Released is below a count.
func (l *List) TakeOlder(firstLane uint8, released uint64) Batch {
	batch, latest := Batch{list: l}, l.Latest()
	for lane := firstLane; lane < Lanes; lane++ {
		l.each(&l.lanes[lane], latest, func(serial Serial) bool {
			isOlder := l.at(serial).Released < released
			if isOlder {
				batch.take(serial)
			}
			return isOlder
		})
	}
	return batch
}
