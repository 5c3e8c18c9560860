package dispatch

import (
	"sync/atomic"
	"time"
	"unsafe"

	"clmux/internal/native"
)

// Threads is what the system tells of threads, and the claim that one of them has on loading the drivers.
type Threads interface {
	// Current and Process are nonzero, and differ for each running thread or process.
	Current() uintptr
	Process() uintptr
	// CPUTime is a number that changes while a thread of this process runs.
	CPUTime(thread uintptr) uint64
	// Now is a monotonic clock.
	Now() time.Duration
	// Nap sleeps for a millisecond or less.
	Nap()

	// Loading returns the thread that loads, or loaded, the drivers; or 0.
	Loading() uintptr
	// TryLoading calls Dispatcher.Load if it can take the claim from a thread, or with 0 from
	// nobody. It returns false after a panic. The claim lapses then, and if Load never returns.
	TryLoading(from uintptr) bool
	// AbandonedLoading reports whether a thread has left TryLoading without its claim lapsing.
	AbandonedLoading(thread uintptr) bool
	// HoldsLoaderLock reports whether this thread holds a lock that loading the drivers needs.
	HoldsLoaderLock() bool
	// IsNewCode reports whether the code was loaded after the first call began.
	IsNewCode(address uintptr) bool

	// SanitizerHooks returns __tsan_acquire and __tsan_release, or zeros in a host without ThreadSanitizer.
	SanitizerHooks() (acquire, release uintptr)
}

// flag is set once. It tells a host's ThreadSanitizer, which cannot see into this
// library, that what came before set happens before what follows isSet.
type flag struct{ value atomic.Bool }

func (f *flag) set(threads Threads) {
	if _, release := threads.SanitizerHooks(); release != 0 {
		native.Call(release, uintptr(unsafe.Pointer(f)))
	}
	f.value.Store(true)
}

func (f *flag) isSet(threads Threads) bool {
	if !f.value.Load() {
		return false
	}
	if acquire, _ := threads.SanitizerHooks(); acquire != 0 {
		native.Call(acquire, uintptr(unsafe.Pointer(f)))
	}
	return true
}

// waitWhileBusy waits for a thread to set the flag, and reports whether it did. It gives up once that
// thread has been idle for a second, as a suspended one is, or after ten: its work may be polling.
func (f *flag) waitWhileBusy(threads Threads, thread uintptr) bool {
	const longestIdle, longestWait = time.Second, 10 * time.Second
	began := threads.Now()
	lastBusy, used := began, uint64(0)
	for now := began; now-lastBusy < longestIdle && now-began < longestWait; now = threads.Now() {
		if f.isSet(threads) {
			return true
		}
		threads.Nap()
		if usedNow := threads.CPUTime(thread); usedNow != used {
			used, lastBusy = usedNow, now
		}
	}
	return f.isSet(threads)
}
