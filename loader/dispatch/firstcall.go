package dispatch

import (
	"clmux/internal/diag"
	"clmux/internal/dynlib"
)

// IsLoaded reports whether an attempt at loading has found a platform. No further attempt is then made.
func (d *Dispatcher) IsLoaded() bool { return d.loaded.isSet(d.Threads) }

// HasAttempted reports whether an attempt at loading has finished.
func (d *Dispatcher) HasAttempted() bool { return d.lastFinished.Load() > 0 }

// LoadOrWait loads the drivers, or waits for the thread that is loading them. While no driver has a platform, each call with
// needsPlatforms searches again. A call that would deadlock if it waited returns early, and sees the platforms published so far.
// caller is the call's return address. It returns false if loading panicked.
//
// Waiters poll, since a lock held across a fork would stay held in the child.
func (d *Dispatcher) LoadOrWait(caller uintptr, needsPlatforms bool) bool {
	// An attempt that has already begun may have missed a driver that the caller has just registered, so wait for a later one.
	staleAttempt := uintptr(0)
	if needsPlatforms {
		staleAttempt = d.lastBegun.Load()
	}
	isDone := func() bool { return d.IsLoaded() || d.lastFinished.Load() > staleAttempt }
	for threads := d.Threads; !isDone(); {
		switch owner, process := threads.Loading(), threads.Process(); {
		case owner == 0:
			d.loadingProcess.Store(process)
			if !threads.TryLoading() {
				return false
			}
		case d.loadingProcess.Load() != process:
			// This process was forked during an attempt, so the thread that holds the init lock does not exist here.
			d.entered.leave()
			threads.Release(owner)
		case owner == threads.Current():
			// A driver, a layer or a signal handler is calling from inside this thread's own attempt.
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

// loadingStep is where the loading thread is. Two values that differ show that it has made progress.
type loadingStep struct {
	thread  uintptr
	library *enteredLibrary
	// linkerCall is 0 outside the dynamic linker.
	linkerCall uintptr
}

func (d *Dispatcher) loadingStep() loadingStep {
	return loadingStep{d.Threads.Loading(), d.entered.running.Load(), dynlib.LinkerCall()}
}

// waitFor waits until the loading thread makes progress or stalls. If that thread has stalled and may itself be waiting
// for this one, waitFor returns the reason for the log. Otherwise it returns "", and the caller waits again.
func (d *Dispatcher) waitFor(owner, caller uintptr, isDone func() bool) (reason string) {
	threads, step := d.Threads, d.loadingStep()
	hasMoved := func() bool {
		if threads.ExitedWhileLoading(owner) {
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

// holdsLinkerLock reports whether this thread holds the dynamic linker's recursive lock, while the loading thread is stalled in a call
// such as dlopen. No function tells who holds that lock. But if this thread can take it repeatedly and the loading thread
// never gets it, this thread held it all along.
func holdsLinkerLock(threads Threads, hasMoved func() bool) bool {
	const turns = 4000 // about a second in all
	for range turns {
		if !dynlib.PassThroughLinkerLock() || hasMoved() {
			return false
		}
		threads.SleepBriefly()
	}
	return true
}
