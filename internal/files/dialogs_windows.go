package files

import (
	"runtime"
	"syscall"
	"unsafe"

	"golang.org/x/sys/windows"
)

var (
	kernel32           = windows.NewLazySystemDLL("kernel32.dll")
	setThreadErrorMode = kernel32.NewProc("SetThreadErrorMode")
)

// ErrorMode is the error mode that a thread had.
type ErrorMode uint32

// SuppressDialogs makes a failure on this thread a plain error until Restore.
// Windows would show a dialog for a broken library, or for a path on an empty drive.
func SuppressDialogs() (previous ErrorMode) {
	runtime.LockOSThread()
	_, _, _ = syscall.SyscallN(setThreadErrorMode.Addr(), windows.SEM_FAILCRITICALERRORS|windows.SEM_NOOPENFILEERRORBOX, uintptr(unsafe.Pointer(&previous)))
	return previous
}

// Restore undoes SuppressDialogs.
func (m ErrorMode) Restore() {
	_, _, _ = syscall.SyscallN(setThreadErrorMode.Addr(), uintptr(m), 0)
	runtime.UnlockOSThread()
}
