// Package exports is the library's C face: the generated entry points, and the
// one function through which C enters Go.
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
	"clmux/internal/cl"
	"clmux/internal/diag"
)

// clmux_call begins as translate.Call does: neither difference compiles if it is negative.
const (
	_ = unsafe.Offsetof(C.clmux_call{}.nanoseconds) - unsafe.Sizeof(translate.Call{})
	_ = unsafe.Sizeof(translate.Call{}) - unsafe.Offsetof(C.clmux_call{}.nanoseconds)
)

//export clmuxRun
func clmuxRun(request *C.clmux_call) {
	call := (*translate.Call)(unsafe.Pointer(request))
	defer stopPanic(request)
	switch request.task {
	case C.CLMUX_TASK_ADOPT:
		reserveStack(false)
	case C.CLMUX_TASK_LOAD:
		addProcessors()
		load()
	case C.CLMUX_TASK_VET:
		vendors.vet(uintptr(call.Args[0]))
	case C.CLMUX_TASK_TRANSLATE:
		vendors.translator(uint32(request.vendor)).Run(call)
	case C.CLMUX_TASK_ANSWER:
		vendors.translator(uint32(request.vendor)).Answer(call)
	case C.CLMUX_TASK_TRACE:
		trace(call, uint64(request.nanoseconds))
	}
}

// stopPanic keeps a panic from ending the host. It cannot help with a bad
// memory access: Go has no signal handlers here, so the code must make none.
func stopPanic(request *C.clmux_call) {
	cause := recover()
	if cause == nil {
		return
	}
	// A traced call has run, and its outcome stands.
	if request.task != C.CLMUX_TASK_TRACE {
		request.status, request.value = C.int32_t(cl.OutOfHostMemory), 0
	}
	text, _ := cause.(string)
	if err, isError := cause.(error); isError {
		text = err.Error()
	}
	log.Print(diag.Drivers|diag.Errors|diag.Calls, "internal error: ", text)
}
