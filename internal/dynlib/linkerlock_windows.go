package dynlib

// LinkerCall always returns 0. It is not needed on Windows, where a thread can check whether it holds the loader
// lock.
func LinkerCall() uintptr { return 0 }

// PassThroughLinkerLock does nothing on Windows, where a thread can check whether it holds the loader lock.
func PassThroughLinkerLock() bool { return false }
