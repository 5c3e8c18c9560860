// Package records keeps a list of words for each of a driver's objects, by its handle, which it never follows.
//
// It takes no lock and never waits, so a call may be interrupted, or abandoned by a fork or a
// jump, at any point. That costs at most one record. Nothing is freed: records are used
// again, so memory follows the most objects that were alive at once.
package records

import "sync/atomic"

// Fate is what may become of an object once the program has let go of it.
type Fate uint8

// Records of each fate age separately, so the many that are gone do not push out the few that are kept.
const (
	LikelyGone Fate = iota
	KeptByDriver
	// Gone is for an object that nothing can hand back. Its record goes at once.
	Gone
)

// Grace is the number of later last releases of its fate for which a released object's record is sure to last.
const Grace = 256

// state is all that changes in a record between two uses of it, so one swap makes any change.
// It holds a generation, a phase, and a count: of references if held, or the time of release.
type state uint64

const (
	vacant state = iota << 32
	writing
	held
	released // plus the Fate

	phaseUnit      state = 1 << 32
	generationUnit state = 1 << 35
)

func (s state) phase() state      { return s % generationUnit &^ (phaseUnit - 1) }
func (s state) count() uint32     { return uint32(s) }
func (s state) generation() state { return s / generationUnit }

func (s state) with(phase state, count uint32) state {
	return s&^(generationUnit-1) | phase | state(count)
}

// record is a node of a binary hash trie. It is never unlinked, and serves any handle whose path leads through it.
type record struct {
	state    atomic.Uint64
	children [2]atomic.Pointer[record]
	// These are written in the phase writing only, and read atomically.
	handle uintptr
	length uint32
	room   atomic.Pointer[[]uint64]
}

func (r *record) load() state { return state(r.state.Load()) }

func (r *record) change(from, to state) bool { return r.state.CompareAndSwap(uint64(from), uint64(to)) }

// stateFor returns the record's state, and whether it is that of handle.
func (r *record) stateFor(handle uintptr) (state, bool) {
	s := r.load()
	return s, s.phase() >= held && atomic.LoadUintptr(&r.handle) == handle
}

// path is the rest of a handle's way down the trie.
type path uint64

func pathOf(handle uintptr) path { return path(handle) * 0x9E3779B97F4A7C15 }

func (p *path) below(r *record) *atomic.Pointer[record] {
	child := &r.children[*p>>63]
	*p <<= 1
	return child
}

// Set is the records of one type of object. The zero Set is empty.
type Set struct {
	root atomic.Pointer[record]
	// releases is each Fate's clock.
	releases [Gone]atomic.Uint32
}

func (s *Set) find(handle uintptr) (*record, state) {
	for r, rest := s.root.Load(), pathOf(handle); r != nil; r = rest.below(r).Load() {
		if now, matches := r.stateFor(handle); matches {
			return r, now
		}
	}
	return nil, vacant
}

// Add records a copy of the list of a new object, with one reference, in place of any
// earlier record of its handle. If memory runs out, it calls abandon as it panics.
func (s *Set) Add(handle uintptr, list []uint64, abandon func()) {
	r, claimed := s.claim(handle, abandon)
	room := r.room.Load()
	if room == nil || len(*room) < len(list) {
		room = newRoom(len(list), func() {
			r.state.Store(uint64(claimed.with(vacant, 0)))
			abandon()
		})
		r.room.Store(room)
	}
	r.handle, r.length = handle, uint32(copy(*room, list))
	r.state.Store(uint64(claimed.with(held, 1)))
}

// claim returns a record on the handle's path for this thread to write. It gives up competing
// for old ones after a few tries, since a signal handler that interrupts it might win every time.
func (s *Set) claim(handle uintptr, abandon func()) (*record, state) {
	const tries = 8
	for try := 1; ; try++ {
		r, now, end := s.choose(handle)
		switch {
		case r != nil && r.change(now, now.rewritten()):
			return r, now.rewritten()
		case r == nil || try == tries:
			return attach(newRecord(abandon), end), writing
		}
	}
}

// place is a link of the trie, and the rest of a path from there.
type place struct {
	link *atomic.Pointer[record]
	rest path
}

// choose returns the handle's own record, or else the deepest spare one on its path, or else where that ends.
// Those near the root lie on every path, so they are kept for when all below them are taken.
func (s *Set) choose(handle uintptr) (chosen *record, seen state, end place) {
	end = place{&s.root, pathOf(handle)}
	for r := end.link.Load(); r != nil; r = end.link.Load() {
		now, matches := r.stateFor(handle)
		if matches {
			return r, now, end
		}
		if s.isSpare(now) {
			chosen, seen = r, now
		}
		end.link = end.rest.below(r)
	}
	return chosen, seen, end
}

// attach makes a record the end of a path, which other threads may be lengthening.
func attach(r *record, end place) *record {
	for !end.link.CompareAndSwap(nil, r) {
		end.link = end.rest.below(end.link.Load())
	}
	return r
}

func (s state) rewritten() state { return s.with(writing, 0) + generationUnit }

func (s *Set) isSpare(now state) bool {
	if now.phase() < released {
		return now.phase() == vacant
	}
	return s.releases[(now.phase()-released)/phaseUnit].Load()-now.count() > Grace
}

func newRecord(abandon func()) (r *record) {
	defer func() {
		if r == nil {
			abandon()
		}
	}()
	r = new(record)
	r.state.Store(uint64(writing))
	return r
}

// newRoom leaves space to spare, so that lists of growing length waste little.
func newRoom(length int, abandon func()) (room *[]uint64) {
	defer func() {
		if room == nil {
			abandon()
		}
	}()
	words := make([]uint64, 2*length+1)
	return &words
}

// Forget drops a handle's records.
func (s *Set) Forget(handle uintptr) {
	for r, rest := s.root.Load(), pathOf(handle); r != nil; r = rest.below(r).Load() {
		if seen, matches := r.stateFor(handle); matches {
			r.update(seen, func(now state) state { return now.with(vacant, 0) })
		}
	}
}

// update changes the record's state, unless it has passed to another object since it was seen.
func (r *record) update(seen state, next func(now state) state) bool {
	for now := seen; now.generation() == seen.generation() && now.phase() >= held; now = r.load() {
		if r.change(now, next(now)) {
			return true
		}
	}
	return false
}

// IsHeld reports whether a handle has a record, and the program a reference.
func (s *Set) IsHeld(handle uintptr) bool {
	_, now := s.find(handle)
	return now.phase() == held
}

// Retain counts a reference. It may be the first again, of an object that the driver has handed back.
func (s *Set) Retain(handle uintptr) {
	if r, seen := s.find(handle); r != nil {
		r.update(seen, func(now state) state {
			if now.phase() != held {
				return now.with(held, 1)
			}
			return now + 1
		})
	}
}

// Release takes a reference away, and reports whether there was one. At the last it asks for the
// object's fate. Unless that is Gone, the record still answers until it is needed for another.
func (s *Set) Release(handle uintptr, fate func() Fate) bool {
	r, seen := s.find(handle)
	return seen.phase() == held && r.update(seen, func(now state) state {
		switch {
		case now.phase() != held:
			return now
		case now.count() > 1:
			return now - 1
		}
		if f := fate(); f != Gone {
			return now.with(released+state(f)*phaseUnit, s.releases[f].Add(1))
		}
		return now.with(vacant, 0)
	})
}

// List is a view of a record, which is right only if IsCurrent is true after it has been read.
type List struct {
	record *record
	seen   state
	words  []uint64
}

// Find returns a handle's list, if it has a record.
func (s *Set) Find(handle uintptr) (List, bool) {
	r, now := s.find(handle)
	if r == nil {
		return List{}, false
	}
	room := *r.room.Load()
	return List{r, now, room[:min(int(atomic.LoadUint32(&r.length)), len(room))]}, true
}

// Len returns the number of words.
func (l List) Len() int { return len(l.words) }

// Word returns one of them.
func (l List) Word(index int) uint64 { return atomic.LoadUint64(&l.words[index]) }

// IsCurrent reports whether the record has not gone to another object meanwhile.
func (l List) IsCurrent() bool { return l.record.load().generation() == l.seen.generation() }
