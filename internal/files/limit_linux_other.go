//go:build linux && !amd64

package files

import (
	"unsafe"

	"golang.org/x/sys/unix"
)

// limitsFileSize reports whether RLIMIT_FSIZE is set. It avoids unix.Getrlimit, which would allocate.
func limitsFileSize() bool {
	var limit unix.Rlimit
	_, _, _ = unix.RawSyscall6(unix.SYS_PRLIMIT64, 0, unix.RLIMIT_FSIZE, 0, uintptr(unsafe.Pointer(&limit)), 0, 0)
	return limit.Cur != unix.RLIM_INFINITY
}
