package exports

// #include "clmux.h"
import "C"

import (
	"time"

	"clmux/internal/dynlib"
)

// threads implements dispatch.Threads with the functions of os.h.
type threads struct{}

func (threads) Current() uintptr { return uintptr(C.clmux_os_thread()) }

func (threads) Process() uintptr { return uintptr(C.clmux_os_process()) }

func (threads) CPUTime(thread uintptr) uint64 {
	return uint64(C.clmux_os_cpu_time(C.uintptr_t(thread)))
}

func (threads) Now() time.Duration { return time.Duration(C.clmux_os_now()) }

func (threads) SleepBriefly() { C.clmux_os_sleep_briefly() }

func (threads) Loading() uintptr { return sharedWord(&C.clmux_loading_thread).Load() }

func (threads) TryLoading() bool {
	succeeded := C.clmux_os_try_loading()
	C.clmux_unlock_init()
	return bool(succeeded)
}

func (threads) Release(thread uintptr) { sharedWord(&C.clmux_loading_thread).CompareAndSwap(thread, 0) }

func (threads) ExitedWhileLoading(thread uintptr) bool {
	return bool(C.clmux_os_exited_while_loading(C.uintptr_t(thread)))
}

func (threads) HoldsLoaderLock() bool { return bool(C.clmux_os_holds_loader_lock()) }

func (threads) IsInLibrary(address uintptr, name string) bool {
	return dynlib.IsInLibrary(address, name)
}

func (threads) SanitizerHooks() (acquire, release uintptr) {
	return uintptr(C.clmux_os_tsan_acquire), uintptr(C.clmux_os_tsan_release)
}
