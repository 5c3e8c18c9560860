//go:build freestanding

package native

import "unsafe"

// call is in cmd/buildlib.
//
//go:linkname call runtime.freestandingCall
//go:noescape
func call(function uintptr, args *uintptr, count int) (first, second uintptr)

//go:linkname mallocgc runtime.mallocgc
func mallocgc(size uintptr, typ unsafe.Pointer, zero bool) unsafe.Pointer

// allocate uses Go's heap, where nothing moves or is collected. Unlike malloc it takes no lock.
func allocate(size int) uintptr { return uintptr(mallocgc(uintptr(size), nil, true)) }

func tryAllocate(size int) uintptr { return mapPages(size) }

// Make is new(T), but does not link the type descriptors of T and of the types that it refers to.
// Descriptors hold pointers, which the dynamic linker would relocate in every process.
func Make[T any]() *T { return At[T](allocate(int(unsafe.Sizeof(*(*T)(nil))))) }

func release(uintptr) {}

// ReclaimAfter calls run, and then frees all that it allocated, unless a variable or an older object points at any of
// that. One thread at a time may use it. currentThread is a C function whose nonzero result differs for each thread.
//
//go:linkname ReclaimAfter runtime.freestandingReclaimAfter
func ReclaimAfter(currentThread uintptr, run func())

var inLibrary byte

// InLibrary returns an address inside the clmux library. In the tool it returns 0.
func InLibrary() uintptr { return AddressOf(&inLibrary) }

// On 32-bit Arm, C aligns a 64-bit number to 8 bytes and Go's stack only to 4.
const smallScratch, alignment = 512, 8

// Scratch is temporary memory that C may be given. Up to 512 bytes lie in the Scratch
// itself, on the caller's stack, and more is mapped from the kernel. So it takes no
// lock and leaves nothing behind. Call Take once, and then Release.
type Scratch struct {
	mapped Block
	small  [smallScratch + alignment]byte
}

// Take returns zeroed memory, or false if there is not enough.
func (s *Scratch) Take(size int) (Block, bool) {
	if uintptr(size) <= smallScratch {
		return Block{(AddressOf(&s.small) + alignment - 1) &^ (alignment - 1), size}, true
	}
	if address := mapPages(size); address != 0 {
		s.mapped = Block{address, size}
	}
	return s.mapped, s.mapped.Address != 0
}

// Release frees what Take returned.
func (s *Scratch) Release() {
	if s.mapped.Address != 0 {
		unmapPages(s.mapped)
	}
}
