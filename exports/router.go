package exports

// #include "clmux.h"
import "C"

import (
	"sync/atomic"
	"time"
	"unsafe"

	"clmux/internal/cl"
	"clmux/internal/native"
	"clmux/loader/builtin"
	"clmux/loader/dispatch"
)

// router is the dispatch.Router that the entry points follow. It takes no lock.
type router struct{}

func table(functions *[cl.SlotCount]C.clmux_fn) *cl.Table {
	return (*cl.Table)(unsafe.Pointer(functions))
}

// sharedPointer and sharedWord give atomic access to a variable that C may read at any time.
func sharedPointer[T any](variable **T) *atomic.Pointer[T] {
	return (*atomic.Pointer[T])(unsafe.Pointer(variable))
}

func sharedWord(variable *C.uintptr_t) *atomic.Uintptr {
	return (*atomic.Uintptr)(unsafe.Pointer(variable))
}

func thresholds() *C.clmux_thresholds { return &C.clmux_threshold }

func knownOf(slot cl.Slot) *C.clmux_known_functions {
	all := &C.clmux_known
	return &all[slot]
}

func shortcutsOf(slot cl.Slot) *atomic.Pointer[C.clmux_shortcut] {
	all := &C.clmux_shortcuts
	return sharedPointer(&all[slot])
}

func (router) Stubs() dispatch.Stubs {
	return dispatch.Stubs{Routes: table(&C.clmux_routes), Extensions: table(&C.clmux_extensions), LoaderInfo: uintptr(C.clmux_loader_info)}
}

func (router) SetOutermost(outermost *cl.Table) {
	sharedPointer(&C.clmux_outermost).Store((*C.clmux_fn)(unsafe.Pointer(outermost)))
}

func (router) EnableShortcuts(from dispatch.ShortcutMode) {
	if from == dispatch.WithoutHandles {
		thresholds().ignores_handles = true
		return
	}
	for slot := range cl.Slot(cl.SlotCount) {
		entries := entriesOf(knownOf(slot))
		for i := range entries {
			entries[i].CompareAndSwap(0, native.AddressOf(&entries[i]))
		}
	}
	sharedWord(&thresholds().routes).Store(C.CLMUX_HIGHEST_NULL)
	if from == dispatch.FromEntryPoints {
		sharedWord(&thresholds().entries).Store(C.CLMUX_HIGHEST_NULL)
	}
}

func (router) DisableShortcuts() {
	thresholds().ignores_handles = false
	sharedWord(&thresholds().entries).Store(^uintptr(0))
	sharedWord(&thresholds().routes).Store(^uintptr(0))
}

// entriesOf returns a slot's known functions as one array, whose last element is the wrapped function.
func entriesOf(known *C.clmux_known_functions) *[C.CLMUX_KNOWN_FUNCTIONS + 1]atomic.Uintptr {
	return (*[C.CLMUX_KNOWN_FUNCTIONS + 1]atomic.Uintptr)(unsafe.Pointer(known))
}

func (router) AddKnown(slot cl.Slot, given dispatch.KnownFunction) {
	known := knownOf(slot)
	if readable := sharedPointer(&known.readable_table); given.ReadableTable != 0 && readable.Load() == nil {
		readable.Store(native.At[C.clmux_fn](given.ReadableTable))
	}
	entries := entriesOf(known)[:C.CLMUX_KNOWN_FUNCTIONS]
	if given.IsWrapped {
		entries = entriesOf(known)[C.CLMUX_KNOWN_FUNCTIONS:]
	}
	for i := range entries {
		if free := native.AddressOf(&entries[i]); entries[i].Load() == free {
			entries[i].CompareAndSwap(free, given.Function)
		}
		if entries[i].Load() == given.Function {
			return
		}
	}
}

// longestList limits each slot's shortcuts. Walking a longer list would take as long as calling Dispatch.
const longestList = 16

// Shortcuts come from a static pool, so that a forwarded call never fails for lack of memory.
var (
	shortcutPool  [1024]C.clmux_shortcut
	shortcutsUsed atomic.Uint32
)

func (router) AddShortcut(slot cl.Slot, given dispatch.Shortcut) {
	list, table := shortcutsOf(slot), native.At[C.clmux_fn](given.Table)
	first, length := list.Load(), 0
	for other := first; other != nil; other = other.next {
		if length++; length == longestList || other.table == table && other.entry == C.clmux_fn(given.Entry) {
			return
		}
	}
	if used := shortcutsUsed.Load(); int(used) < len(shortcutPool) && shortcutsUsed.CompareAndSwap(used, used+1) {
		shortcutPool[used] = C.clmux_shortcut{
			next: first, table: table, entry: C.clmux_fn(given.Entry), function: C.clmux_fn(given.Function), is_wrapped: C.bool(given.IsWrapped),
		}
		list.CompareAndSwap(first, &shortcutPool[used]) // If another thread was quicker, a later call tries again.
	}
}

func (router) Forget(slot cl.Slot) {
	shortcutsOf(slot).Store(nil)
	entries := entriesOf(knownOf(slot))
	for i := range entries {
		entries[i].Store(native.AddressOf(&entries[i]))
	}
}

func (router) NewLayerStubs(side builtin.Side) *cl.Table {
	stubs := native.New[cl.Table]()
	if side == builtin.Outer {
		C.clmux_get_outer_stubs(C.uintptr_t(native.AddressOf(stubs)))
	} else {
		C.clmux_get_inner_stubs(C.uintptr_t(native.AddressOf(stubs)))
	}
	return stubs
}

func (router) LayerSystem() builtin.System {
	return builtin.System{
		GetRelays:     func(table *builtin.RelayTable) { C.clmux_get_relays(C.uintptr_t(native.AddressOf(table))) },
		CurrentThread: uintptr(C.clmux_os_thread),
		// The method value threads{}.Now would add relocations to every process.
		Now: func() time.Duration { return threads{}.Now() },
	}
}
