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

// sharedPointer and sharedWord view a variable that C reads at any time.
func sharedPointer[T any](variable **T) *atomic.Pointer[T] {
	return (*atomic.Pointer[T])(unsafe.Pointer(variable))
}

func sharedWord(variable *C.uintptr_t) *atomic.Uintptr {
	return (*atomic.Uintptr)(unsafe.Pointer(variable))
}

func (router) Stubs() dispatch.Stubs {
	return dispatch.Stubs{Routes: table(&C.clmux_routes), Extensions: table(&C.clmux_extensions), LoaderInfo: uintptr(C.clmux_loader_info)}
}

func (router) SetOutermost(outermost *cl.Table) {
	sharedPointer(&C.clmux_outermost).Store((*C.clmux_fn)(unsafe.Pointer(outermost)))
}

func (router) EnableShortcuts(from dispatch.Reach) {
	if from == dispatch.WithoutHandles {
		C.clmux_threshold.ignores_handles = true
		return
	}
	for slot := range cl.SlotCount {
		for i := range C.CLMUX_KNOWN_FUNCTIONS {
			place := &C.clmux_known[slot].functions[i]
			*place = C.clmux_fn(native.AddressOf(place))
		}
	}
	sharedWord(&C.clmux_threshold.routes).Store(C.CLMUX_HIGHEST_NULL)
	if from == dispatch.FromEntryPoints {
		sharedWord(&C.clmux_threshold.entries).Store(C.CLMUX_HIGHEST_NULL)
	}
}

func (router) DisableShortcuts() {
	C.clmux_threshold.ignores_handles = false
	sharedWord(&C.clmux_threshold.entries).Store(^uintptr(0))
	sharedWord(&C.clmux_threshold.routes).Store(^uintptr(0))
}

func (router) Remember(slot cl.Slot, given dispatch.Shortcut) {
	table := native.At[C.clmux_fn](given.Table)
	addShortcut(sharedPointer(&C.clmux_shortcuts[slot]), C.clmux_shortcut{
		table: table, entry: C.clmux_fn(given.Entry), function: C.clmux_fn(given.Function), is_wrapped: C.bool(given.IsWrapped),
	})
	if !given.IsDirect {
		return
	}
	known := &C.clmux_known[slot]
	if readable := sharedPointer(&known.readable_table); table != nil && readable.Load() == nil {
		readable.Store(table)
	}
	for i := range known.functions {
		place := sharedWord(&known.functions[i])
		if free := native.AddressOf(place); place.Load() == free {
			place.CompareAndSwap(free, given.Function)
		}
		if place.Load() == given.Function {
			return
		}
	}
}

// longestList bounds each slot's shortcuts. Walking more would take as long as asking Go.
const longestList = 16

// Shortcuts are handed out from here, so that a forwarded call never fails for want of memory.
var (
	shortcutPool  [1024]C.clmux_shortcut
	shortcutsUsed atomic.Uint32
)

// addShortcut does nothing if the list has the shortcut already, or there is no room.
func addShortcut(list *atomic.Pointer[C.clmux_shortcut], shortcut C.clmux_shortcut) {
	first, length := list.Load(), 0
	for other := first; other != nil; other = other.next {
		if length++; length == longestList || other.table == shortcut.table && other.entry == shortcut.entry {
			return
		}
	}
	if used := shortcutsUsed.Load(); int(used) < len(shortcutPool) && shortcutsUsed.CompareAndSwap(used, used+1) {
		added := &shortcutPool[used]
		*added, added.next = shortcut, first
		list.CompareAndSwap(first, added) // If another thread was quicker, a later call tries again.
	}
}

func (router) Forget(slot cl.Slot) {
	sharedPointer(&C.clmux_shortcuts[slot]).Store(nil)
	for i := range C.CLMUX_KNOWN_FUNCTIONS {
		place := sharedWord(&C.clmux_known[slot].functions[i])
		place.Store(native.AddressOf(place))
	}
}

func (router) ObserverHooks() observe.Hooks {
	C.clmux_fill_observed()
	return observe.Hooks{
		Entries: table(&C.clmux_observed), CommandCallback: uintptr(C.clmux_command_callback),
		Thread: uintptr(C.clmux_os_thread), Now: threads{}.Now,
	}
}
