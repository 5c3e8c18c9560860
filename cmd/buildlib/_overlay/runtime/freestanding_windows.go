package runtime

import "unsafe"

// From cgo/gcc_windows.c.
//
//go:cgo_import_static freestanding_swap_last_error
//go:linkname freestandingSwapLastErrorInC freestanding_swap_last_error
var freestandingSwapLastErrorInC byte

// freestandingMap returns zeroed pages, or nil.
func freestandingMap(size uintptr) unsafe.Pointer {
	pages, _, _ := syscall_syscalln(uintptr(unsafe.Pointer(_VirtualAlloc)), 4, 0, size, _MEM_COMMIT|_MEM_RESERVE, _PAGE_READWRITE)
	return unsafe.Pointer(pages)
}

func freestandingUnmap(pages unsafe.Pointer, size uintptr) {
	syscall_syscalln(uintptr(unsafe.Pointer(_VirtualFree)), 3, uintptr(pages), 0, _MEM_RELEASE)
}

func freestandingNow() (sec int64, nsec int32, mono int64) { return time_now() }

// syscall_syscalln makes every call of a Windows function. It restores the host's GetLastError value afterwards.
func syscall_syscalln(fn, n uintptr, args ...uintptr) (r1, r2, err uintptr) {
	if n > freestandingMaxArgs {
		panic("too many arguments for a call of Windows")
	}
	host := freestandingSwapLastError(0)
	r1, r2 = freestandingCall(fn, unsafe.SliceData(args), int(n))
	return r1, r2, freestandingSwapLastError(host)
}

func freestandingSwapLastError(code uintptr) uintptr {
	previous, _ := freestandingCall(uintptr(unsafe.Pointer(&freestandingSwapLastErrorInC)), &code, 1)
	return previous
}

func internal_sync_runtime_doSpin() { syscall_syscalln(uintptr(unsafe.Pointer(_SwitchToThread)), 0) }
