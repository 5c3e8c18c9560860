package exports

// #include "clmux.h"
import "C"

import "clmux/internal/cl"

//export clmuxFollowTable
func clmuxFollowTable(binding *C.clmux_binding, slot C.int, wasRefused C.bool) C.clmux_fn {
	old := vendorOf(binding)
	vendor := dispatcher.FollowTable(old, cl.Slot(slot))
	if bool(wasRefused) && vendor == old && !vendor.Has(cl.Slot(slot)) {
		return 0
	}
	return C.clmux_fn(vendor.Dispatch[slot])
}

//export clmuxIsDriversHandle
func clmuxIsDriversHandle(handle C.uintptr_t, slot C.int) C.bool {
	return C.bool(dispatcher.IsDriversHandle(uintptr(handle), cl.Slot(slot)))
}
