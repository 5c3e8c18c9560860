package exports

// #include "clmux.h"
import "C"

import "clmux/internal/cl"

//export clmuxFollowTable
func clmuxFollowTable(binding *C.clmux_binding, slot C.int, onlyIfOwn C.bool) C.clmux_fn {
	vendor := dispatcher.FollowTable(vendorOf(binding), cl.Slot(slot))
	if bool(onlyIfOwn) && !vendor.Has(cl.Slot(slot)) {
		return 0
	}
	return C.clmux_fn(vendor.Dispatch[slot])
}

//export clmuxIsDriversHandle
func clmuxIsDriversHandle(handle C.uintptr_t, slot C.int) C.bool {
	return C.bool(dispatcher.IsDriversHandle(uintptr(handle), cl.Slot(slot)))
}
