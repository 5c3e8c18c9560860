package dispatch

import (
	"time"

	"clmux/internal/diag"
)

// IsLoaded reports whether Load has finished.
func (d *Dispatcher) IsLoaded() bool { return d.loaded.isSet(d.Threads) }

// LoadOrWait has the drivers loaded, by this thread or another. A call that cannot
// wait goes on with what is published so far. caller is the call's return address.
// It returns false if loading panicked.
//
// Waiters poll, since a lock held across a fork would stay held in the child.
func (d *Dispatcher) LoadOrWait(caller uintptr) bool {
	if d.IsLoaded() {
		return true
	}
	const patience = 100 * time.Millisecond
	threads := d.Threads
	self, process, arrived := threads.Current(), threads.Process(), threads.Now()
	for !d.IsLoaded() {
		switch owner := threads.Loading(); {
		case owner != 0 && d.loadingProcess.Load() != process:
			// A child forked during the first call may have half a driver, or half a lock of the dynamic linker's.
			return true
		case owner == 0 || threads.AbandonedLoading(owner):
			d.loadingProcess.Store(process)
			if !d.IsLoaded() && !threads.TryLoading(owner) {
				return false
			}
		case owner == self:
			// This is a driver, a layer or a signal handler, inside the first call.
			return true
		case threads.HoldsLoaderLock():
			d.Log().Print(diag.AnyTopic, "a call under the loader lock (from DllMain) cannot wait for another thread to load the drivers")
			return true
		case threads.Now()-arrived > patience && threads.IsNewCode(caller) && !d.loaded.waitWhileBusy(threads, owner) && threads.Loading() == owner:
			// A driver that is being loaded may be waiting for this thread, which is its own.
			return true
		default:
			threads.Nap()
		}
	}
	return true
}
