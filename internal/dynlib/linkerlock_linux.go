package dynlib

import (
	"sync/atomic"

	"clmux/internal/native"
)

var linkerCalls, currentLinkerCall atomic.Uintptr

func enterLinker() { currentLinkerCall.Store(linkerCalls.Add(1)) }
func leaveLinker() { currentLinkerCall.Store(0) }

// callLinker calls a function that takes the dynamic linker's lock, and makes the call visible to LinkerCall.
func callLinker(function uintptr, args ...uintptr) uintptr {
	enterLinker()
	result := native.Call(function, args...)
	leaveLinker()
	return result
}

// LinkerCall returns the sequence number of this package's current call into the dynamic linker, or 0 if there is
// none.
func LinkerCall() uintptr { return currentLinkerCall.Load() }

// PassThroughLinkerLock takes and releases the recursive lock that glibc holds while constructors run. It returns
// false on musl, which runs constructors without a lock.
func PassThroughLinkerLock() bool { return lookUp(rtldDefault, "gnu_get_libc_version") != 0 }
