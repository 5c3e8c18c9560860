// Package exports is the library's C interface: the generated entry points, their fast
// path, and the functions through which C enters Go. The policy is in package dispatch.
package exports

/*
#cgo CFLAGS: -O2 -std=gnu11 -fno-plt -fno-strict-aliasing
#cgo linux CFLAGS: -fvisibility=hidden -fasynchronous-unwind-tables
#include "clmux.h"
*/
import "C"

import (
	"sync/atomic"
	"unsafe"

	"clmux/icd/translate"
	"clmux/internal/cl"
	"clmux/internal/diag"
	"clmux/internal/native"
	"clmux/loader/builtin"
	"clmux/loader/builtin/list"
	"clmux/loader/dispatch"
	"clmux/registry"
)

var dispatcher = dispatch.Dispatcher{Router: router{}, Threads: threads{}, BuiltIns: &list.Layers}

// These fail to compile if a C declaration and its Go counterpart differ in size or value.
const (
	_ = 0 - (unsafe.Sizeof(C.clmux_call{}) ^ unsafe.Sizeof(translate.Call{}))
	_ = 0 - (unsafe.Sizeof(C.clmux_layer_call{}) ^ unsafe.Sizeof(builtin.Call{}))
	_ = uint(0 - (C.CLMUX_RELAYS ^ len(builtin.RelayTable{})))
	_ = 0 - uint(C.CLMUX_SIDE_outer^builtin.Outer) - uint(C.CLMUX_SIDE_inner^builtin.Inner)
)

func asCall(request *C.clmux_call) *translate.Call { return (*translate.Call)(unsafe.Pointer(request)) }

//export clmuxLoadOrWait
func clmuxLoadOrWait(caller C.uintptr_t, needsPlatforms C.bool) C.bool {
	succeeded := dispatcher.LoadOrWait(uintptr(caller), bool(needsPlatforms))
	// Under ThreadSanitizer the flag stays clear, so that every thread calls IsLoaded, which reports the synchronisation to it.
	if C.clmux_os_tsan_acquire == 0 && dispatcher.IsLoaded() {
		atomic.StoreUint32((*uint32)(&C.clmux_is_loaded), 1)
	}
	return C.bool(succeeded)
}

//export clmuxLoad
func clmuxLoad() C.bool {
	native.Prepare()
	findStaticCode()
	translate.SetHooks(translate.Hooks{
		MemoryDestructor: uintptr(C.clmux_memory_destructor),
		CreateQueue:      uintptr(C.clmux_create_queue),
		HasLists:         (*[cl.Sampler]atomic.Uint32)(unsafe.Pointer(&C.clmux_has_lists)),
	})
	if dispatcher.HasAttempted() {
		// A program that finds no platform may ask in a loop, so reclaim the memory of each attempt.
		native.ReclaimAfter(uintptr(C.clmux_os_thread), load)
	} else {
		load()
	}
	return true
}

func load() { dispatcher.Load(registry.CurrentProcess()) }

//export clmuxExit
func clmuxExit() { dispatcher.EndLayers() }

//export clmuxDispatch
func clmuxDispatch(request *C.clmux_call, object C.uintptr_t, invalid C.cl_int) C.clmux_fn {
	return C.clmux_fn(max(dispatcher.Dispatch(asCall(request), uintptr(object), cl.Status(invalid)), C.CLMUX_SERVED))
}

//export clmuxRunEquivalent
func clmuxRunEquivalent(request *C.clmux_call) C.bool {
	dispatcher.RunEquivalent(asCall(request))
	return true
}

//export clmuxAnswer
func clmuxAnswer(request *C.clmux_call) C.bool {
	dispatcher.Answer(asCall(request))
	return true
}

//export clmuxForgetMemory
func clmuxForgetMemory(memory C.uintptr_t) { translate.ForgetMemory(uintptr(memory)) }

//export clmuxRecordSetting
func clmuxRecordSetting(slot C.int, kernel, index, size, value C.uintptr_t) {
	translate.RecordSetting(cl.Slot(slot), uintptr(kernel), uint32(index), uintptr(size), uintptr(value))
}

//export clmuxServe
func clmuxServe(request *C.clmux_call) (forward C.bool) {
	return C.bool(dispatcher.Serve(asCall(request)))
}

//export clmuxEnterLayers
func clmuxEnterLayers(request *C.clmux_layer_call) {
	dispatcher.BuiltInStack().Handle((*builtin.Call)(unsafe.Pointer(request)))
}

//export clmuxRelay
func clmuxRelay(request *C.clmux_layer_call, number C.int) {
	dispatcher.Relays.Serve((*builtin.Call)(unsafe.Pointer(request)), int(number))
}

//export clmuxDefaultPlatform
func clmuxDefaultPlatform() C.uintptr_t { return C.uintptr_t(dispatcher.DefaultPlatform()) }

//export clmuxContextPlatform
func clmuxContextPlatform(properties C.uintptr_t) C.uintptr_t {
	return C.uintptr_t(dispatcher.ContextPlatform(uintptr(properties)))
}

//export clmuxNamesUnknownPlatform
func clmuxNamesUnknownPlatform(properties C.uintptr_t) C.bool {
	return C.bool(dispatcher.NamesUnknownPlatform(uintptr(properties)))
}

//export clmuxLoaderInfo
func clmuxLoaderInfo(param C.cl_uint, size, value, sizeOut C.uintptr_t) C.cl_int {
	return C.cl_int(dispatch.LoaderInfo(uint32(param), uintptr(size), uintptr(value), uintptr(sizeOut)))
}

// reportPanic is called by the freestanding runtime, which then returns zero to C. A bad
// memory access does not panic but crashes the host, because Go installs no signal handlers here.
//
//go:linkname reportPanic runtime.freestandingReportPanic
func reportPanic(cause any) {
	if log := dispatcher.Log(); log != nil {
		// The panic for running out of memory is a string. Test for that first, since a type assertion to error may allocate.
		text, isText := cause.(string)
		if !isText {
			text = errorText(cause)
		}
		log.Print(diag.AnyTopic, "internal error: ", text)
	}
}

func errorText(cause any) string {
	if err, isError := cause.(error); isError {
		return err.Error()
	}
	return ""
}
