package syscall

// Go has no copy of the environment: the host's is read through libc. The standard value takes a lock.
var copyenv = func() {}
