package exports

// #include "clmux.h"
import "C"

import (
	"sync/atomic"
	"unsafe"

	"clmux/internal/cl"
	"clmux/internal/native"
	"clmux/loader/dispatch"
)

// router is the dispatch.Router that the entry points follow. It takes no lock.
type router struct{}

func table(functions *[cl.SlotCount]C.clmux_fn) *cl.Table {
	return (*cl.Table)(unsafe.Pointer(functions))
}

func cTable(functions *cl.Table) *C.clmux_fn { return (*C.clmux_fn)(unsafe.Pointer(functions)) }

func pointer(address uintptr) unsafe.Pointer { return unsafe.Pointer(native.At[byte](address)) }

// shared views a pointer that C reads at any time.
func shared[T any](variable **T) *atomic.Pointer[T] {
	return (*atomic.Pointer[T])(unsafe.Pointer(variable))
}

func (router) Stubs() dispatch.Stubs {
	return dispatch.Stubs{
		Routes: table(&C.clmux_routes), Unsupported: table(&C.clmux_unsupported), Translated: table(&C.clmux_translated),
		Intercepted: table(&C.clmux_intercepted), Logged: table(&C.clmux_logged), Extensions: table(&C.clmux_extensions),
		LoaderInfo: uintptr(C.clmux_loader_info),
	}
}

func (router) Bind(key uintptr, vendor *dispatch.Vendor, isProvisional bool) {
	binding := native.New[C.clmux_binding]()
	binding.key, binding.is_provisional = pointer(key), C.bool(isProvisional)
	binding.vendor, binding.translator = unsafe.Pointer(vendor), unsafe.Pointer(vendor.Translator)
	binding.table, binding.direct, binding.own = cTable(vendor.Dispatch), cTable(vendor.Direct), cTable(&vendor.Functions)
	bucket := shared(C.clmux_bucket(binding.key))
	for binding.next = bucket.Load(); !bucket.CompareAndSwap(binding.next, binding); {
		binding.next = bucket.Load()
	}
}

func (router) IsBound(key uintptr) bool { return C.clmux_find(pointer(key)) != nil }

func (router) SetOutermost(outermost *cl.Table) { shared(&C.clmux_outermost).Store(cTable(outermost)) }

func (router) SetLogTarget(next *cl.Table, logSuccesses bool) {
	C.clmux_log_target, C.clmux_logs_successes = cTable(next), C.bool(logSuccesses)
}
