package files

import (
	"unsafe"

	"golang.org/x/sys/unix"
)

// limitsFileSize uses the older system call, which takes half the time.
func limitsFileSize() bool {
	var limit unix.Rlimit
	_, _, _ = unix.RawSyscall(unix.SYS_GETRLIMIT, unix.RLIMIT_FSIZE, uintptr(unsafe.Pointer(&limit)), 0)
	return limit.Cur != unix.RLIM_INFINITY
}
