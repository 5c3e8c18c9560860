//go:build guest

package native

import "unsafe"

// call is in exports/guest.
//
//go:linkname call runtime.guestCall
//go:noescape
func call(function uintptr, args *uintptr, count int) (first, second uintptr)

//go:linkname mallocgc runtime.mallocgc
func mallocgc(size uintptr, typ unsafe.Pointer, zero bool) unsafe.Pointer

// allocate uses Go's heap, where nothing moves or is collected. Unlike malloc it takes no lock.
func allocate(size int) uintptr { return uintptr(mallocgc(uintptr(size), nil, true)) }

func release(uintptr) {}

// Scratch lends memory that C may be given. A little lies in the Scratch itself,
// on the caller's stack, and more comes straight from the kernel. So it takes no
// lock and leaves nothing behind. Take it once, and then Release it.
type Scratch struct {
	mapped Block
	small  [64]uint64
}

// Take returns zeroed memory, if there is any to be had.
func (s *Scratch) Take(size int) (Block, bool) {
	if uintptr(size) <= unsafe.Sizeof(s.small) {
		return Block{AddressOf(&s.small), size}, true
	}
	if address := mapPages(size); address != 0 {
		s.mapped = Block{address, size}
	}
	return s.mapped, s.mapped.Address != 0
}

// Release ends the loan.
func (s *Scratch) Release() {
	if s.mapped.Address != 0 {
		unmapPages(s.mapped)
	}
}
