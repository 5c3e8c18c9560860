// Package pending lists the commands that are waiting for their times, and works out which of them are sure to have ended once the
// program has learnt that one has. It never calls a driver. No operation waits, so any may be interrupted by a signal handler.
package pending

import (
	"math/bits"
	"sync/atomic"

	"clmux/internal/native"
	"clmux/internal/records"
	"clmux/internal/tracefile"
)

// Serial numbers the commands in the order in which their calls returned. It has gaps and wraps around, and 0 stands for no command.
type Serial uint32

func (s Serial) isAfter(other Serial) bool { return int32(s-other) > 0 }

// Queue is a queue's handle and its lane. The commands of each lane are indexed apart, so
// a wait on one queue does not pay for the commands of another. Queues may share a lane.
type Queue struct {
	Handle uintptr
	Lane   uint8
}

// Lanes is the number of lanes.
const Lanes = 16

// Order is how a command is ordered against the others of its queue.
type Order uint8

// The bits of an Order.
const (
	// AfterEarlier is for a command that runs after all the earlier ones, as in an in-order queue.
	AfterEarlier Order = 1 << iota
	// BeforeLater is for a barrier in an out-of-order queue.
	BeforeLater
)

// Command is an enqueued command. The List holds one reference to its Event, if it has one.
type Command struct {
	Event uintptr
	Queue Queue
	// Released is the caller's running count of released bytes when the command was added.
	Released uint64
	// ID is that of the call that enqueued the command.
	ID uint32
	// Earlier is List.Latest as that call began. Calls that overlapped it on other threads are in no known order with it.
	Earlier Serial
	Order   Order
	// IsShared is set if the program has the event too.
	IsShared bool
}

// state packs an entry's Serial and phase, so that one compare-and-swap checks both.
type state uint64

const (
	vacant state = iota
	listed
	// taken is for an entry that one thread is filling, or has in a Batch.
	taken
)

func stateOf(serial Serial, phase state) uint64 { return uint64(serial)<<32 | uint64(phase) }

type entry struct {
	state atomic.Uint64
	Command
	// firstAwaited begins a chain, through nextAwaited, of the commands in this one's wait list. A command is in the chain of the first to wait for it.
	firstAwaited, nextAwaited Serial
	// alsoAwaited holds the first few of those that are in another's chain.
	alsoAwaited [3]Serial
	// barrier is the latest that this command must follow.
	barrier Serial
	// next is the following entry of a Batch.
	next      Serial
	isAwaited atomic.Bool
	// callbacks counts the program's callbacks on the event that have yet to return.
	callbacks atomic.Int32
}

const capacity = tracefile.MaxPending

// index has a bit for each entry.
type index [capacity / 32]atomic.Uint32

func (x *index) word(serial Serial) *atomic.Uint32 { return &x[serial%capacity/32] }
func (x *index) add(serial Serial)                 { x.word(serial).Or(1 << (serial % 32)) }
func (x *index) remove(serial Serial)              { x.word(serial).And(^uint32(1 << (serial % 32))) }

// List is a ring of the latest commands. The zero List is empty.
type List struct {
	latest atomic.Uint32
	// No command up to settled is still in the list.
	settled    atomic.Uint32
	hasNotices atomic.Bool
	// serials maps the events that the program has to their commands.
	serials  records.Set
	barriers [Lanes]atomic.Uint32
	lanes    [Lanes]index
	notices  index
	// segments are allocated at their first use, so that only a program with a deep backlog pays for the whole ring.
	segments [capacity / segmentSize]atomic.Uintptr
	// absent stands for the entries of the other segments, and is never written.
	absent entry
}

const segmentSize = 1024

type segment [segmentSize]entry

func (l *List) at(serial Serial) *entry {
	if address := l.segments[serial%capacity/segmentSize].Load(); address != 0 {
		return &native.At[segment](address)[serial%segmentSize]
	}
	return &l.absent
}

// allocate returns a command's entry, or nil if there is no memory for it. Threads that race here waste a segment.
func (l *List) allocate(serial Serial) *entry {
	if address := &l.segments[serial%capacity/segmentSize]; address.Load() == 0 {
		if address.CompareAndSwap(0, native.AddressOf(native.TryNew[segment]())); address.Load() == 0 {
			return nil
		}
	}
	return l.at(serial)
}

func (l *List) isListed(serial Serial) bool {
	return l.at(serial).state.Load() == stateOf(serial, listed)
}

// stillHas reports whether a command's entry has not been reused.
func (l *List) stillHas(serial Serial) bool {
	return serial != 0 && Serial(l.at(serial).state.Load()>>32) == serial
}

// Latest returns the Serial that Reserve last gave.
func (l *List) Latest() Serial { return Serial(l.latest.Load()) }

// IsEmpty reports whether the list is sure to hold no command.
func (l *List) IsEmpty() bool { return l.settled.Load() == l.latest.Load() }

// Reserve returns the Serial for a new command, and a Batch with the old command that must first make room for it, if there is one.
func (l *List) Reserve() (Serial, Batch) {
	serial, evicted := Serial(l.latest.Add(1)), Batch{list: l}
	if old := l.at(serial).state.Load(); state(uint32(old)) == listed {
		evicted.take(Serial(old >> 32))
	}
	return serial, evicted
}

// Add lists a command that waits for the given events. It fails without memory, if another thread still has the old command in that place, or if the ring has gone round.
func (l *List) Add(serial Serial, command *Command, awaited ...[]uintptr) bool {
	e := l.allocate(serial)
	if e == nil || serial == 0 {
		return false
	}
	if old := e.state.Load(); state(uint32(old)) != vacant || !e.state.CompareAndSwap(old, stateOf(serial, taken)) {
		return false
	}
	e.Command, e.firstAwaited, e.nextAwaited, e.barrier, e.isAwaited, e.callbacks = *command, 0, 0, 0, atomic.Bool{}, atomic.Int32{}
	if l.notices.word(serial).Load() != 0 {
		l.notices.remove(serial) // The entry's last command may have been taken in another way.
	}
	clear(e.alsoAwaited[:])
	room := e.alsoAwaited[:]
	for _, events := range awaited {
		for _, event := range events {
			switch other := l.Find(event); {
			case other == 0 || !serial.isAfter(other):
			case !l.at(other).isAwaited.Swap(true):
				l.at(other).nextAwaited, e.firstAwaited = e.firstAwaited, other
			case len(room) > 0:
				room[0], room = other, room[1:]
			}
		}
	}
	if barriers := &l.barriers[command.Queue.Lane]; command.Order != AfterEarlier {
		if barrier := Serial(barriers.Load()); !barrier.isAfter(command.Earlier) && l.isListed(barrier) && l.at(barrier).Queue == command.Queue {
			e.barrier = barrier
		}
		if command.Order&BeforeLater != 0 {
			barriers.Store(uint32(serial))
		}
	}
	if command.IsShared {
		l.serials.Add(command.Event, []uint64{uint64(serial)}, records.KeepObject)
	}
	if !l.publish(serial) {
		l.forget(serial)
		return false
	}
	return true
}

// publish lists a command that this thread has taken. It fails, and the command stays taken, if the ring has gone
// round meanwhile. No search would reach the command then, and its turn to be evicted has passed.
func (l *List) publish(serial Serial) bool {
	e := l.at(serial)
	l.lanes[e.Queue.Lane].add(serial)
	e.state.Store(stateOf(serial, listed))
	batch := Batch{list: l}
	return l.Latest()-serial < capacity || !batch.take(serial)
}

// forget frees the entry of a command that this thread has taken.
func (l *List) forget(serial Serial) {
	e := l.at(serial)
	if e.IsShared {
		l.serials.Release(e.Event, records.IsGone)
	}
	e.state.Store(stateOf(serial, vacant))
}

// Find returns the command of an event that the program has, or 0.
func (l *List) Find(event uintptr) Serial {
	serial, _ := l.serials.First(event)
	return Serial(serial)
}

// settle moves the lower bound of searches past the commands that are gone.
func (l *List) settle() {
	latest := l.Latest()
	settled := l.lowerBound(latest)
	for ; settled != latest && l.at(settled+1).state.Load() == stateOf(settled+1, vacant); settled++ {
		continue
	}
	// An empty list skips to the start of the ring, so that a program that waits often uses only entries that are in the cache.
	const cached = 256
	if start := (latest | (capacity - 1)) + 1; settled == latest && latest%capacity >= cached && l.latest.CompareAndSwap(uint32(latest), uint32(start)) {
		settled = start
	}
	for old := l.settled.Load(); settled.isAfter(Serial(old)) && !l.settled.CompareAndSwap(old, uint32(settled)); old = l.settled.Load() {
		continue
	}
}

func (l *List) lowerBound(latest Serial) Serial {
	settled := Serial(l.settled.Load())
	switch {
	case settled.isAfter(latest):
		return latest
	case latest-settled > capacity:
		return latest - capacity
	}
	return settled
}

// each calls visit with the listed commands of an index up to last, the oldest first, until that returns false.
func (l *List) each(x *index, last Serial, visit func(Serial) bool) {
	for base := (l.lowerBound(l.Latest()) + 1) &^ 31; !base.isAfter(last); base += 32 {
		for rest := x.word(base).Load(); rest != 0; rest &= rest - 1 {
			if serial := base + Serial(bits.TrailingZeros32(rest)); !serial.isAfter(last) && l.isListed(serial) && !visit(serial) {
				return
			}
		}
	}
}
