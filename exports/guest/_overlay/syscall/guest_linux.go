package syscall

// The stock init function raises the host's limit of open files.
func init() {}

// Go has no copy of the environment: the host's is read through libc. The stock value takes a lock.
var copyenv = func() {}
