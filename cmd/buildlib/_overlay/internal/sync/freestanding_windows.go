package sync

import "sync/atomic"

// Packages syscall and x/sys lock a mutex when they first look up a Windows function.
// On Linux a mutex fails the build, which keeps mutexes out of the code that both systems share.

func (m *Mutex) lockSlow() {
	for !atomic.CompareAndSwapInt32(&m.state, 0, mutexLocked) {
		runtime_doSpin()
	}
}

// lockSlow never counts a waiter in the state, so Unlock gets here only if the mutex was not locked.
func (m *Mutex) unlockSlow(new int32) { fatal("sync: unlock of unlocked mutex") }
