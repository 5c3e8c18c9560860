package dynlib

import (
	"sync/atomic"

	"clmux/internal/native"
)

var linkerCalls, currentLinkerCall atomic.Uintptr

func enterLinker() { currentLinkerCall.Store(linkerCalls.Add(1)) }
func leaveLinker() { currentLinkerCall.Store(0) }

// callLinker calls a function of the dynamic linker's that takes its lock.
func callLinker(function uintptr, args ...uintptr) uintptr {
	enterLinker()
	result := native.Call(function, args...)
	leaveLinker()
	return result
}

// LinkerCall numbers the call that this package is making of the dynamic linker. It is 0 between calls.
func LinkerCall() uintptr { return currentLinkerCall.Load() }

// PassThroughLinkerLock takes and releases the lock that glibc holds while constructors run.
// A thread that holds it may take it again. The result is false on musl, which runs them unlocked.
func PassThroughLinkerLock() bool { return lookUp(rtldDefault, "gnu_get_libc_version") != 0 }
