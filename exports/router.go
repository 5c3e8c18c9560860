package exports

// #include "clmux.h"
import "C"

import (
	"sync/atomic"
	"unsafe"

	"clmux/internal/cl"
	"clmux/internal/native"
	"clmux/loader/dispatch"
	"clmux/loader/observe"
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

var translatedStubs, interceptedStubs *cl.Table

// prepareStubs runs on the loading thread, before any vendor is bound.
func prepareStubs() {
	if interceptedStubs == nil {
		translatedStubs, interceptedStubs = native.New[cl.Table](), native.New[cl.Table]()
		C.clmux_fill_stubs(cTable(translatedStubs), cTable(interceptedStubs))
	}
}

func (router) Stubs() dispatch.Stubs {
	return dispatch.Stubs{
		Routes: table(&C.clmux_routes), Unsupported: table(&C.clmux_unsupported), Translated: translatedStubs,
		Intercepted: interceptedStubs, Extensions: table(&C.clmux_extensions),
		LoaderInfo: uintptr(C.clmux_loader_info),
	}
}

// Bind changes an existing binding in place, since the dispatch cache and calls under way refer to it.
// A call that sees it half changed is of a table that has gained a function, for which either half serves.
func (router) Bind(key uintptr, vendor *dispatch.Vendor, isProvisional bool) {
	bucket := shared(C.clmux_bucket(pointer(key)))
	for {
		head := bucket.Load()
		if binding := C.clmux_find(pointer(key)); binding != nil {
			if !isProvisional {
				rebind(binding, vendor)
			}
			return
		}
		binding := newBinding(vendor)
		binding.key, binding.next, binding.is_provisional = pointer(key), head, C.bool(isProvisional)
		if bucket.CompareAndSwap(head, binding) {
			return
		}
	}
}

func newBinding(vendor *dispatch.Vendor) *C.clmux_binding {
	binding := native.New[C.clmux_binding]()
	rebind(binding, vendor)
	return binding
}

// rebind sets the vendor last. A call that comes sooner finds the old one out of date, and does all this itself.
func rebind(binding *C.clmux_binding, vendor *dispatch.Vendor) {
	binding.is_further, binding.may_be_freed = C.bool(vendor.IsFurther), C.bool(vendor.MayBeFreed)
	atomic.StorePointer(&binding.translator, unsafe.Pointer(vendor.Translator))
	shared(&binding.direct).Store(cTable(vendor.Direct))
	shared(&binding.own).Store(cTable(&vendor.Functions))
	shared(&binding.table).Store(cTable(vendor.Dispatch))
	atomic.StorePointer(&binding.vendor, unsafe.Pointer(vendor))
	if atomic.LoadUint32((*uint32)(&binding.promotions)) > 0 {
		fillCached(binding)
	}
	binding.is_provisional = false
}

func vendorOf(binding *C.clmux_binding) *dispatch.Vendor {
	return (*dispatch.Vendor)(atomic.LoadPointer(&binding.vendor))
}

func (router) Bound(key uintptr) *dispatch.Vendor {
	if binding := C.clmux_find(pointer(key)); binding != nil {
		return vendorOf(binding)
	}
	return nil
}

func (router) BindAll(vendor *dispatch.Vendor) {
	shared(&cache().only).Store(newBinding(vendor))
	setFloor(&cache().route_floor, ^uintptr(0))
}

func (router) CheckHandles(checks bool) {
	C.clmux_checks_handles = C.bool(checks)
	if checks || cache().only != nil {
		setFloor(&cache().route_floor, ^uintptr(0))
	} else {
		setFloor(&cache().route_floor, C.CLMUX_HIGHEST_NULL)
	}
}

func (router) SetOutermost(outermost *cl.Table) { shared(&C.clmux_outermost).Store(cTable(outermost)) }

func (router) ObserverHooks() observe.Hooks {
	C.clmux_fill_observed()
	return observe.Hooks{
		Entries: table(&C.clmux_observed), CommandCallback: uintptr(C.clmux_command_callback),
		Thread: uintptr(C.clmux_os_thread), Now: threads{}.Now,
	}
}
