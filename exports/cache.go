package exports

// #include "clmux.h"
import "C"

import (
	"sync/atomic"
	"unsafe"

	"clmux/internal/cl"
)

func cache() *C.clmux_dispatch_cache { return &C.clmux_cache }

func setFloor(floor *C.uintptr_t, address uintptr) {
	atomic.StoreUintptr((*uintptr)(unsafe.Pointer(floor)), address)
}

func (router) EnableCache() { setFloor(&cache().address_floor, C.CLMUX_HIGHEST_NULL) }

// Cache spares the likeliest driver the calls by the hash: a branch that was
// once taken stays in the predictor, and slows every later call a little.
func (router) Cache(key uintptr) {
	binding := C.clmux_find(pointer(key))
	if binding != nil && atomic.SwapUint32((*uint32)(&binding.calls), C.CLMUX_CALLS_TO_CACHE) < C.CLMUX_CALLS_TO_CACHE {
		promote(binding)
	}
}

var laterEntriesTaken atomic.Uint32

// promote gives a busy driver the first entry, which is the cheapest, and the one
// that had it starts counting again. A driver that keeps losing it is being
// called in turn with others, and takes one of the later entries for good.
func promote(binding *C.clmux_binding) {
	const turnsAtFirst = 3
	fillCached(binding)
	entries := &cache().entries
	if atomic.AddUint32((*uint32)(&binding.promotions), 1) <= turnsAtFirst {
		displaced := shared(&entries[0]).Swap(binding)
		atomic.StoreUint32((*uint32)(&displaced.calls), 0)
	} else if position := laterEntriesTaken.Add(1); position < C.CLMUX_CACHE_ENTRIES {
		shared(&entries[position]).Store(binding)
	}
}

func fillCached(binding *C.clmux_binding) {
	vendor := vendorOf(binding)
	for slot := range cl.Slot(cl.SlotCount) {
		binding.cached[slot] = C.clmux_fn(vendor.CachedFunction(slot))
	}
}
