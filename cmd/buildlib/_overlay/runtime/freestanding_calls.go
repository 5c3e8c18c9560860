package runtime

import "unsafe"

//go:cgo_import_static freestanding_call

// freestandingMaxArgs is the most arguments that freestandingCall passes.
const freestandingMaxArgs = 16

// freestandingCall calls a C function with count words, on this stack. second is the
// other result register. It is written in cgo/gcc_GOARCH.S.
//
//go:linkname freestandingCall
//go:noescape
func freestandingCall(function uintptr, args *uintptr, count int) (first, second uintptr)

//go:nosplit
func cgocall(fn, arg unsafe.Pointer) int32 {
	errno, _ := freestandingCall(uintptr(fn), (*uintptr)(unsafe.Pointer(&arg)), 1)
	return int32(errno)
}

// Memory never moves and is never freed, so C may be given any of it.

func cgoCheckPointer(ptr any, arg any) {}
func cgoCheckResult(val any)           {}
