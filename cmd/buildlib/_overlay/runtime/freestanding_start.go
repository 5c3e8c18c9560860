package runtime

import (
	"internal/goarch"
	"unsafe"
)

//go:cgo_export_static freestanding_g

// freestandingWordSize is for freestanding.s.
const freestandingWordSize = goarch.PtrSize

// freestandingStart is all of start-up. cgo/gcc_start.c calls it as the library is loaded.
//
//go:cgo_export_static freestanding_start
//go:linkname freestandingStart freestanding_start
func freestandingStart(unsafe.Pointer) {
	freestandingStartHeap()
	freestandingStartHashing()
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

// freestandingNeedsScheduler stands wherever the stock runtime asks for the current
// goroutine. The build fails if the linker keeps it.
//
//go:linkname freestandingNeedsScheduler
//go:noinline
//go:nosplit
func freestandingNeedsScheduler() *g { return nil }

// The caller's thread is the only one that its Go code runs on.

func LockOSThread()   {}
func UnlockOSThread() {}

//go:nosplit
func entersyscall() {}

//go:nosplit
func exitsyscall() {}
