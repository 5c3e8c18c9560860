// Package exports is the library's C face: the generated entry points, and the
// functions through which C enters Go.
package exports

/*
#cgo CFLAGS: -O2 -std=gnu11 -fno-plt -fno-strict-aliasing
#cgo linux CFLAGS: -fvisibility=hidden
#include "clmux.h"
*/
import "C"

import (
	"unsafe"

	"clmux/icd/translate"
	"clmux/internal/diag"
	"clmux/internal/native"
)

// clmux_call begins as translate.Call does: neither difference compiles if it is negative.
const (
	_ = unsafe.Offsetof(C.clmux_call{}.nanoseconds) - unsafe.Sizeof(translate.Call{})
	_ = unsafe.Sizeof(translate.Call{}) - unsafe.Offsetof(C.clmux_call{}.nanoseconds)
)

func asCall(request *C.clmux_call) *translate.Call { return (*translate.Call)(unsafe.Pointer(request)) }

//export clmuxLoad
func clmuxLoad() C.bool {
	// A panic is no driver's doing, and runs this. An exception or a longjmp does not.
	defer escapes.leave()
	load()
	return true
}

//export clmuxVet
func clmuxVet(key C.uintptr_t) C.bool {
	bindTable(uintptr(key))
	return true
}

//export clmuxTranslate
func clmuxTranslate(request *C.clmux_call, translator unsafe.Pointer) C.bool {
	(*translate.Translator)(translator).Run(asCall(request))
	return true
}

//export clmuxAnswer
func clmuxAnswer(request *C.clmux_call, translator unsafe.Pointer) C.bool {
	(*translate.Translator)(translator).Answer(asCall(request))
	return true
}

//export clmuxTrace
func clmuxTrace(request *C.clmux_call) { trace(asCall(request), uint64(request.nanoseconds)) }

//export clmuxExplainNoWait
func clmuxExplainNoWait() {
	log.Load().Print(diag.AnyTopic, "a call under the loader lock (from DllMain) cannot wait for another thread to load the drivers")
}

//export clmuxReadable
func clmuxReadable(address C.uintptr_t) C.bool {
	return C.bool(uintptr(address)%native.WordSize == 0 && native.Readable(uintptr(address), native.WordSize))
}

// reportPanic is called by exports/guest, which then returns false to C. A bad
// memory access is no panic: Go has no signal handlers here, so the code must make none.
//
//go:linkname reportPanic runtime.guestReportPanic
func reportPanic(cause any) {
	if log := log.Load(); log != nil {
		text, _ := cause.(string)
		if err, isError := cause.(error); isError {
			text = err.Error()
		}
		log.Print(diag.AnyTopic, "internal error: ", text)
	}
}
