// Package records is a lock-free map from a driver's object handles to lists of words. It never dereferences a
// handle.
//
// No operation waits, so one may be interrupted at any point, or abandoned by a fork or longjmp, at the cost of at
// most one record. Records are reused and never freed, so memory grows with the peak number of live objects.
package records

import (
	"sync/atomic"
	"unsafe"
)

// Outcome says what may happen to an object after the program has released its last reference.
type Outcome uint8

// The outcomes. Each has its own clock for expiry, so that the many records of objects that are likely gone do not
// evict the few that the driver keeps alive.
const (
	LikelyGone Outcome = iota
	KeptByDriver
	// Gone is for an object that no query can return again. Its record is dropped at once.
	Gone
)

// Retention is how long the record of a released object is sure to last, counted in later final releases with the
// same Outcome.
const Retention = 256

// state packs a record's generation, phase and count into one word, so that one compare-and-swap makes any change.
// The count is the number of references while the record is held, and the time of release afterwards.
type state uint64

const (
	vacant state = iota << 32
	writing
	held
	released // plus the Outcome times phaseUnit

	phaseUnit      state = 1 << 32
	generationUnit state = 1 << 35
)

func (s state) phase() state      { return s % generationUnit &^ (phaseUnit - 1) }
func (s state) count() uint32     { return uint32(s) }
func (s state) generation() state { return s / generationUnit }

func (s state) with(phase state, count uint32) state {
	return s&^(generationUnit-1) | phase | state(count)
}

// record is a node of a binary hash trie. It is never unlinked, and can be reused for any handle whose path passes
// through it.
type record struct {
	state    atomic.Uint64
	children [2]atomic.Pointer[record]
	// These are written only in the writing phase, and are read atomically.
	handle  uintptr
	length  uint32
	storage atomic.Pointer[[]uint64]
}

func (r *record) load() state { return state(r.state.Load()) }

func (r *record) change(from, to state) bool { return r.state.CompareAndSwap(uint64(from), uint64(to)) }

// stateFor returns the record's state, and whether the record belongs to handle.
func (r *record) stateFor(handle uintptr) (state, bool) {
	s := r.load()
	return s, s.phase() >= held && atomic.LoadUintptr(&r.handle) == handle
}

// path holds the unused bits of a handle's hash. Each bit selects a child in the trie.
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
	// releases counts the final releases with each Outcome, and is the clock by which their records expire.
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

// Add records a copy of a new object's list, with one reference, replacing any earlier record of the handle. If
// memory runs out, it calls abandon while it panics.
func (s *Set) Add(handle uintptr, list []uint64, abandon func()) {
	r, acquired := s.acquire(handle, abandon)
	storage := r.storage.Load()
	if storage == nil || len(*storage) < len(list) {
		storage = newStorage(len(list), func() {
			r.state.Store(uint64(acquired.with(vacant, 0)))
			abandon()
		})
		r.storage.Store(storage)
	}
	r.handle, r.length = handle, uint32(copy(*storage, list))
	r.state.Store(uint64(acquired.with(held, 1)))
}

// KeepObject is the abandon function for an object that works without its record.
func KeepObject() {}

// acquire returns a record on the handle's path, in the writing phase and owned by this thread. After a few failed
// attempts to reuse a record it allocates one, because a signal handler that interrupts it could win every time.
func (s *Set) acquire(handle uintptr, abandon func()) (*record, state) {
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

// place is a link in the trie, with the rest of a path from there.
type place struct {
	link *atomic.Pointer[record]
	rest path
}

// choose returns the handle's own record, or else the deepest reusable one on its path. If there is neither, end is
// where the path ends. Records near the root lie on many paths, so they are used last.
func (s *Set) choose(handle uintptr) (chosen *record, seen state, end place) {
	end = place{&s.root, pathOf(handle)}
	for r := end.link.Load(); r != nil; r = end.link.Load() {
		now, matches := r.stateFor(handle)
		if matches {
			return r, now, end
		}
		if s.isReusable(now) {
			chosen, seen = r, now
		}
		end.link = end.rest.below(r)
	}
	return chosen, seen, end
}

// attach appends a record to a path, which other threads may be extending at the same time.
func attach(r *record, end place) *record {
	for !end.link.CompareAndSwap(nil, r) {
		end.link = end.rest.below(end.link.Load())
	}
	return r
}

func (s state) rewritten() state { return s.with(writing, 0) + generationUnit }

func (s *Set) isReusable(now state) bool {
	if now.phase() < released {
		return now.phase() == vacant
	}
	return s.releases[(now.phase()-released)/phaseUnit].Load()-now.count() > Retention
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

// newStorage allocates twice the length, so that lists of growing length cause few reallocations.
func newStorage(length int, abandon func()) (storage *[]uint64) {
	defer func() {
		if storage == nil {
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

// update changes the record's state, unless the record has been reused for another object since it was seen.
func (r *record) update(seen state, next func(now state) state) bool {
	for now := seen; now.generation() == seen.generation() && now.phase() >= held; now = r.load() {
		if r.change(now, next(now)) {
			return true
		}
	}
	return false
}

// IsHeld reports whether a handle has a record, and the program still holds a reference to it.
func (s *Set) IsHeld(handle uintptr) bool {
	_, now := s.find(handle)
	return now.phase() == held
}

// Retain adds a reference. It also revives the record of a released object that the driver has returned to the
// program.
func (s *Set) Retain(handle uintptr) {
	if r, seen := s.find(handle); r != nil {
		r.update(seen, func(now state) state {
			switch {
			case now.phase() != held:
				return now.with(held, 1)
			case now.references() == leaked:
				return now
			default:
				return now + 1
			}
		})
	}
}

// Release removes a reference, and reports whether there was one. For the last reference it calls outcome. Unless
// that returns Gone, Find still finds the record until it is reused.
func (s *Set) Release(handle uintptr, outcome func() Outcome) bool {
	r, seen := s.find(handle)
	return seen.phase() == held && r.update(seen, func(now state) state {
		switch {
		case now.phase() != held, now.references() == leaked:
			return now
		case now.count() > 1:
			return now - 1
		}
		if f := outcome(); f != Gone {
			return now.with(released+state(f)*phaseUnit, s.releases[f].Add(1))
		}
		return now.with(vacant, 0)
	})
}

// IsGone is the outcome function for an object whose record is dropped with its last reference.
func IsGone() Outcome { return Gone }

// List is a view of a record. What was read from it is valid only if IsCurrent returns true afterwards.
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
	storage := *r.storage.Load()
	return List{r, now, storage[:min(int(atomic.LoadUint32(&r.length)), len(storage))]}, true
}

// First returns the first word of a handle's list, if it has one.
func (s *Set) First(handle uintptr) (uint64, bool) {
	if list, found := s.Find(handle); found && list.Len() > 0 {
		if word := list.Word(0); list.IsCurrent() {
			return word, true
		}
	}
	return 0, false
}

// Len returns the number of words.
func (l List) Len() int { return len(l.words) }

// Word returns the word at index.
func (l List) Word(index int) uint64 { return atomic.LoadUint64(&l.words[index]) }

// Bytes views the words. The caller must be sure that the object is alive, or check IsCurrent afterwards.
func (l List) Bytes() []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(l.words))), 8*len(l.words))
}

// WasHeld reports whether the program held a reference to the object when it was found.
func (l List) WasHeld() bool { return l.seen.phase() == held }

// SetWord changes the word at index. The caller must be sure that the object is alive.
func (l List) SetWord(index int, word uint64) { atomic.StoreUint64(&l.words[index], word) }

// IsCurrent reports whether the record still belongs to the same object as when it was found.
func (l List) IsCurrent() bool { return l.record.load().generation() == l.seen.generation() }
