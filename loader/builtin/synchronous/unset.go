package synchronous

import (
	"math/bits"
	"sync/atomic"
)

// dependencies is a set of user events in one word, so that one compare-and-swap can add to it. The low bits each stand for an event,
// and the rest is the clock of unsetEvents when the set was made. A bit is lent again once its event is set; the clock shows that it has been.
type dependencies uint64

const (
	// The events that find no bit free share one more.
	ownBits      = 23
	sharedBit    = 1 << ownBits
	clockShift   = ownBits + 1
	anyUserEvent = ^dependencies(0)
)

// unsetEvents is the user events that have not been set. The zero value has none.
type unsetEvents struct {
	// clock counts the user events.
	clock atomic.Uint64
	// lentAt holds the clock when each bit was lent, or 0 if it is free.
	lentAt [ownBits]atomic.Uint64
	// sharing counts the events that have sharedBit.
	sharing atomic.Int64
}

// add returns the set that holds only a new event.
func (u *unsetEvents) add() dependencies {
	now := u.clock.Add(1)
	for bit := range u.lentAt {
		if u.lentAt[bit].CompareAndSwap(0, now) {
			return dependencies(now<<clockShift | 1<<bit)
		}
	}
	u.sharing.Add(1)
	return sharedBit
}

// remove takes a result of add, once.
func (u *unsetEvents) remove(event dependencies) {
	if event == sharedBit {
		u.sharing.Add(-1)
	} else {
		u.lentAt[bits.TrailingZeros64(uint64(event))].Store(0)
	}
}

// among returns the bits of those events of a set that are still unset.
func (u *unsetEvents) among(set dependencies) (unset uint64) {
	for rest := uint64(set) & (sharedBit - 1); rest != 0; rest &= rest - 1 {
		bit := bits.TrailingZeros64(rest)
		if lentAt := u.lentAt[bit].Load(); lentAt != 0 && lentAt <= uint64(set)>>clockShift {
			unset |= 1 << bit
		}
	}
	if set&sharedBit != 0 && u.sharing.Load() > 0 {
		unset |= sharedBit
	}
	return unset
}

// union returns the events of two sets that are still unset. A race with add may put in one more, but never leaves one out.
func (u *unsetEvents) union(a, b dependencies) dependencies {
	unset := u.among(a) | u.among(b)
	if unset == 0 {
		return 0
	}
	return dependencies(u.clock.Load()<<clockShift | unset)
}
