package native

import (
	"unsafe"

	"golang.org/x/sys/unix"
)

// pageReadable asks the kernel to read the page, so that a bad address gives an error and no signal. Of the calls that report EFAULT,
// futex needs no descriptor and no sandbox forbids it.
func pageReadable(page uintptr) bool {
	const waitPrivate, unlikelyValue = 128, 0x636C6D78
	var noTime unix.Timespec
	var errno unix.Errno
	Unchecked(func() {
		_, _, errno = unix.RawSyscall6(unix.SYS_FUTEX, page, waitPrivate, unlikelyValue, uintptr(unsafe.Pointer(&noTime)), 0, 0)
	})
	return errno != unix.EFAULT
}
