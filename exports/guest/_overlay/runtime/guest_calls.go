package runtime

import "unsafe"

//go:cgo_import_static guest_call

// guestMaxArgs is the most arguments that guestCall passes.
const guestMaxArgs = 16

// guestCall calls a C function with count words, on this stack. second is the
// other result register. It is written in cgo/gcc_GOARCH.S.
//
//go:linkname guestCall
//go:noescape
func guestCall(function uintptr, args *uintptr, count int) (first, second uintptr)

//go:nosplit
func cgocall(fn, arg unsafe.Pointer) int32 {
	errno, _ := guestCall(uintptr(fn), (*uintptr)(unsafe.Pointer(&arg)), 1)
	return int32(errno)
}

// Memory never moves and is never freed, so C may be given any of it.

func cgoCheckPointer(ptr any, arg any) {}
func cgoCheckResult(val any)           {}
