//go:build !freestanding

package native

import (
	"strconv"
	"unsafe"

	"github.com/ebitengine/purego"
)

func call(function uintptr, args *uintptr, count int) (first, second uintptr) {
	// Hide args from escape analysis, which would move the arguments to the heap although purego does not keep them.
	// The slice that purego gets holds a real pointer again, so Go adjusts it if the stack moves.
	address := uintptr(unsafe.Pointer(args))
	first, second, _ = purego.SyscallN(function, unsafe.Slice(*(**uintptr)(unsafe.Pointer(&address)), count)...)
	return first, second
}

func allocate(size int) uintptr {
	address := tryAllocate(size)
	if address == 0 {
		panic("out of memory for " + strconv.Itoa(size) + " bytes")
	}
	return address
}

// Make is new(T).
func Make[T any]() *T { return new(T) }

// ReclaimAfter calls run. The garbage collector frees what it allocates.
func ReclaimAfter(_ uintptr, run func()) { run() }

// InLibrary returns 0: this code is not part of the clmux library.
func InLibrary() uintptr { return 0 }

// Scratch is temporary memory that C may be given. Call Take once, and then Release.
type Scratch struct{ block Block }

// Take returns zeroed memory, or false if there is not enough.
func (s *Scratch) Take(size int) (Block, bool) {
	if address := tryAllocate(max(size, 1)); address != 0 {
		s.block = Block{address, size}
	}
	return s.block, s.block.Address != 0
}

// Release frees what Take returned.
func (s *Scratch) Release() {
	if s.block.Address != 0 {
		s.block.Free()
	}
}

// Prepare does nothing: only the library has to avoid locks.
func Prepare() {}

// Unchecked calls run. Only the Linux library has to turn off Valgrind's reports meanwhile.
func Unchecked(run func()) { run() }
