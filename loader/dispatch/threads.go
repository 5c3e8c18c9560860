package dispatch

import (
	"sync/atomic"
	"time"
	"unsafe"

	"clmux/internal/native"
)

// Threads gives access to the system's threads and clocks, and to the init lock, which a thread holds while it loads the drivers.
type Threads interface {
	// Current and Process are nonzero, and differ for each running thread or process.
	Current() uintptr
	Process() uintptr
	// CPUTime is a number that changes while a thread of this process runs.
	CPUTime(thread uintptr) uint64
	// Now is a monotonic clock.
	Now() time.Duration
	// SleepBriefly sleeps for a millisecond or less.
	SleepBriefly()

	// Loading returns the thread that holds the init lock, or 0.
	Loading() uintptr
	// TryLoading calls Dispatcher.Load under the init lock, if that is free. It returns false after a panic.
	TryLoading() bool
	// ExitedWhileLoading reports whether the holder of the init lock has exited. Only musl needs it:
	// elsewhere, cancellation releases the lock.
	ExitedWhileLoading(thread uintptr) bool
	// Release frees the init lock, if that thread holds it.
	Release(thread uintptr)
	// HoldsLoaderLock reports whether this thread holds the loader lock of Windows.
	HoldsLoaderLock() bool
	// IsInLibrary reports whether an address lies in the library with the given name or path.
	IsInLibrary(address uintptr, name string) bool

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

// stalls waits for another thread until isDone returns true, and reports whether it gave up first. It gives up once that thread
// has used no CPU time for a second, as when it is blocked or suspended. It also gives up after ten seconds, since the thread may be polling.
func stalls(threads Threads, thread uintptr, isDone func() bool) bool {
	const longestIdle, longestWait = time.Second, 10 * time.Second
	began := threads.Now()
	lastBusy, used := began, uint64(0)
	for now := began; now-lastBusy < longestIdle && now-began < longestWait; now = threads.Now() {
		if isDone() {
			return false
		}
		threads.SleepBriefly()
		if usedNow := threads.CPUTime(thread); usedNow != used {
			used, lastBusy = usedNow, now
		}
	}
	return !isDone()
}
