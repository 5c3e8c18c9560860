package runtime

import (
	"internal/goarch"
	"unsafe"
)

//go:cgo_export_static freestanding_g

// freestandingWordSize is for freestanding.s.
const freestandingWordSize = goarch.PtrSize

// freestandingStart initialises the runtime and runs the packages' init functions.
// cgo/gcc_start.c calls it as the library is loaded.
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

// The standard values would keep channels and the poller linked.
var (
	chansendpc uintptr
	chanrecvpc uintptr
	pdEface    any
	pdType     *_type
)

// freestandingNeedsScheduler replaces every call of getg in the standard runtime.
// The build fails if it is linked.
//
//go:linkname freestandingNeedsScheduler
//go:noinline
//go:nosplit
func freestandingNeedsScheduler() *g { return nil }

// Go code always runs on its caller's thread, and there is no scheduler to notify of a system call.

func LockOSThread()   {}
func UnlockOSThread() {}

//go:nosplit
func entersyscall() {}

//go:nosplit
func exitsyscall() {}
