package files

import (
	"unsafe"

	"golang.org/x/sys/unix"
)

// limitsFileSize reports whether RLIMIT_FSIZE is set. It uses getrlimit, which takes half the time of prlimit.
func limitsFileSize() bool {
	var limit unix.Rlimit
	_, _, _ = unix.RawSyscall(unix.SYS_GETRLIMIT, unix.RLIMIT_FSIZE, uintptr(unsafe.Pointer(&limit)), 0)
	return limit.Cur != unix.RLIM_INFINITY
}
