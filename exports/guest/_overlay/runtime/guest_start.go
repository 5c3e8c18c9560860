package runtime

import (
	"internal/goarch"
	"unsafe"
)

//go:cgo_export_static guest_g

// guestWordSize is for guest.s.
const guestWordSize = goarch.PtrSize

// guestStart is all of start-up. cgo/gcc_start.c calls it as the library is loaded.
//
//go:cgo_export_static guest_start
//go:linkname guestStart guest_start
func guestStart(unsafe.Pointer) {
	guestStartHeap()
	guestStartHashing()
	for _, task := range firstmoduledata.inittasks {
		// The addresses of a package's init functions follow its task.
		functions := add(unsafe.Pointer(task), unsafe.Sizeof(*task))
		for i := range uintptr(task.nfns) {
			closure := add(functions, i*goarch.PtrSize)
			(*(*func())(unsafe.Pointer(&closure)))()
		}
	}
}

// The stock values would keep channels and the poller linked.
var (
	chansendpc uintptr
	chanrecvpc uintptr
	pdEface    any
	pdType     *_type
)

// guestNeedsScheduler stands wherever the stock runtime asks for the current
// goroutine. The build fails if the linker keeps it.
//
//go:linkname guestNeedsScheduler
//go:noinline
//go:nosplit
func guestNeedsScheduler() *g { return nil }

// The caller's thread is the only one that its Go code runs on.

func LockOSThread()   {}
func UnlockOSThread() {}

//go:nosplit
func entersyscall() {}

//go:nosplit
func exitsyscall() {}
