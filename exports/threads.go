package exports

// #include "clmux.h"
import "C"

import (
	"sync/atomic"
	"time"
	"unsafe"
)

// threads is the dispatch.Threads of os.h.
type threads struct{}

func (threads) Current() uintptr { return uintptr(C.clmux_os_thread()) }

func (threads) Process() uintptr { return uintptr(C.clmux_os_process()) }

func (threads) CPUTime(thread uintptr) uint64 {
	return uint64(C.clmux_os_cpu_time(C.uintptr_t(thread)))
}

func (threads) Now() time.Duration { return time.Duration(C.clmux_os_now()) }

func (threads) Nap() { C.clmux_os_nap() }

func (threads) Loading() uintptr {
	return atomic.LoadUintptr((*uintptr)(unsafe.Pointer(&C.clmux_loading_thread)))
}

func (threads) TryLoading(from uintptr) bool {
	if C.clmux_os_try_loading(C.uintptr_t(from)) {
		return true
	}
	C.clmux_give_up_loading()
	return false
}

func (threads) AbandonedLoading(thread uintptr) bool {
	return bool(C.clmux_os_abandoned_loading(C.uintptr_t(thread)))
}

func (threads) HoldsLoaderLock() bool { return bool(C.clmux_os_holds_loader_lock()) }

func (threads) IsNewCode(address uintptr) bool {
	return bool(C.clmux_os_is_new_code(C.uintptr_t(address)))
}

func (threads) SanitizerHooks() (acquire, release uintptr) {
	return uintptr(C.clmux_os_tsan_acquire), uintptr(C.clmux_os_tsan_release)
}
