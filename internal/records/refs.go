package records

import (
	"sync/atomic"
	"unsafe"
)

// A held record's count has the references in its low bits, and the pins in the rest.
const (
	pinUnit state = 1 << 22
	maxPins       = phaseUnit/pinUnit - 1
	// An object with this many references is being leaked. Its count then stays as it is, so that it cannot run into the pins.
	leaked = pinUnit - 1
)

func (s state) references() state { return s % pinUnit }
func (s state) pins() state       { return s % phaseUnit / pinUnit }

// Ref is a weak reference to an object. Unlike a handle, it never comes to mean another object.
// A Set whose objects are pinned must use Ref.Release, and not Set.Release.
type Ref struct {
	record *record
	seen   state
}

// Ref returns a reference to the object that has a handle now, or the zero Ref if it has no record.
func (s *Set) Ref(handle uintptr) Ref {
	r, now := s.find(handle)
	return Ref{r, now}
}

// IsZero reports whether the handle had no record.
func (r Ref) IsZero() bool { return r.record == nil }

// Attachment returns a word that stays with the record when it is reused, and so can own memory that is reused with
// it. It starts as 0. Every list in the Set must be empty.
func (r Ref) Attachment() *atomic.Uintptr {
	// An empty list has storage of one word, which Add leaves alone.
	return (*atomic.Uintptr)(unsafe.Pointer(&(*r.record.storage.Load())[0]))
}

// Pin keeps the object alive until Unpin. It fails if the last reference has been released.
func (r Ref) Pin() bool {
	for now := r.record.load(); r.isHeldIn(now) && now.references() > 0 && now.pins() < maxPins; now = r.record.load() {
		if r.record.change(now, now+pinUnit) {
			return true
		}
	}
	return false
}

// Unpin reports whether the caller must release the driver's reference that Release took for the pins.
func (r Ref) Unpin() (isLast bool) {
	return r.record.update(r.seen, func(now state) state {
		isLast = now.references() == 0 && now.pins() == 1
		return now.less(pinUnit)
	}) && isLast
}

// Release removes a reference, and reports whether it was the last. Call it before the driver's release. If the object
// is pinned then, it calls retain to take a reference of the driver's for the pins, and release to undo that.
func (r Ref) Release(retain, release func()) (wasLast bool) {
	for now := r.record.load(); r.isHeldIn(now) && now.references() != leaked; now = r.record.load() {
		handsOver := now.references() == 1 && now.pins() > 0
		if handsOver {
			retain()
		}
		if r.record.change(now, now.less(1)) {
			return now.references() == 1
		}
		if handsOver {
			release()
		}
	}
	return false
}

func (r Ref) isHeldIn(now state) bool {
	return now.generation() == r.seen.generation() && now.phase() == held
}

// less lowers the count, and vacates a record that has none left.
func (s state) less(amount state) state {
	if state(s.count()) <= amount {
		return s.with(vacant, 0)
	}
	return s - amount
}
