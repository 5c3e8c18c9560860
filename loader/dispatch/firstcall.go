package dispatch

import (
	"clmux/internal/diag"
	"clmux/internal/dynlib"
)

// IsLoaded reports whether an attempt at loading has found a platform. No further attempt is then made.
func (d *Dispatcher) IsLoaded() bool { return d.loaded.isSet(d.Threads) }

// HasAttempted reports whether an attempt at loading has finished.
func (d *Dispatcher) HasAttempted() bool { return d.lastFinished.Load() > 0 }

// LoadOrWait has the drivers loaded, by this thread or another. While none has a platform, each call that
// needsPlatforms has them sought again. A call that cannot wait goes on with what is published so far.
// caller is the call's return address. It returns false if loading panicked.
//
// Waiters poll, since a lock held across a fork would stay held in the child.
func (d *Dispatcher) LoadOrWait(caller uintptr, needsPlatforms bool) bool {
	// An attempt that is under way may have missed what the caller has just registered.
	tooEarly := uintptr(0)
	if needsPlatforms {
		tooEarly = d.lastBegun.Load()
	}
	isDone := func() bool { return d.IsLoaded() || d.lastFinished.Load() > tooEarly }
	for threads := d.Threads; !isDone(); {
		switch owner, process := threads.Loading(), threads.Process(); {
		case owner == 0:
			d.loadingProcess.Store(process)
			if !threads.TryLoading() {
				return false
			}
		case d.loadingProcess.Load() != process:
			// This is a child that was forked during an attempt, and lacks the thread that made it.
			d.entered.leave()
			threads.Release(owner)
		case threads.AbandonedLoading(owner):
			threads.Release(owner)
		case owner == threads.Current():
			// This is a driver, a layer or a signal handler, inside the attempt.
			return true
		default:
			if reason := d.waitFor(owner, caller, isDone); reason != "" {
				d.Log().Print(diag.AnyTopic, "a call ", reason, " cannot wait for another thread to load the drivers")
				return true
			}
		}
	}
	return true
}

// loadingStep tells whether the loading thread has moved on.
type loadingStep struct {
	thread  uintptr
	library *enteredLibrary
	// linkerCall is 0 outside the dynamic linker.
	linkerCall uintptr
}

func (d *Dispatcher) loadingStep() loadingStep {
	return loadingStep{d.Threads.Loading(), d.entered.running.Load(), dynlib.LinkerCall()}
}

// waitFor waits until the loading thread moves on or stalls. If it has stalled where it may be
// waiting for this thread in turn, it says why. Any other caller goes on waiting, however long that takes.
func (d *Dispatcher) waitFor(owner, caller uintptr, isDone func() bool) (reason string) {
	threads, step := d.Threads, d.loadingStep()
	hasMoved := func() bool {
		if threads.AbandonedLoading(owner) {
			threads.Release(owner)
		}
		return step.thread != owner || d.loadingStep() != step || isDone()
	}
	switch {
	case !stalls(threads, owner, hasMoved):
		return ""
	case threads.HoldsLoaderLock():
		return "under the loader lock (from DllMain)"
	case step.library != nil && threads.IsInLibrary(caller, step.library.name) && !hasMoved():
		return "from the driver or layer that is being loaded"
	case step.linkerCall != 0 && holdsLinkerLock(threads, hasMoved):
		return "under the dynamic linker's lock (from a library's constructor)"
	default:
		return ""
	}
}

// holdsLinkerLock is asked while the loading thread stays in a call of the dynamic linker. No function tells who holds
// its lock. But if this thread can take it again and again while the other never gets it, this one had it all along.
func holdsLinkerLock(threads Threads, hasMoved func() bool) bool {
	const turns = 4000 // a second's naps
	for range turns {
		if !dynlib.PassThroughLinkerLock() || hasMoved() {
			return false
		}
		threads.Nap()
	}
	return true
}
