package dynlib

// LinkerCall is always 0: on Windows a thread can see for itself that it holds the loader lock.
func LinkerCall() uintptr { return 0 }

// PassThroughLinkerLock has nothing to do, for the same reason.
func PassThroughLinkerLock() bool { return false }
