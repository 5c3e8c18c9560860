package files

import (
	"runtime"

	"clmux/internal/winapi"

	"golang.org/x/sys/windows"
)

// ErrorMode is the error mode that a thread had.
type ErrorMode uint32

// SuppressDialogs makes a failure on this thread a plain error until Restore.
// Windows would show a dialog for a broken library, or for a path on an empty drive.
func SuppressDialogs() (previous ErrorMode) {
	runtime.LockOSThread()
	_ = winapi.SetThreadErrorMode(windows.SEM_FAILCRITICALERRORS|windows.SEM_NOOPENFILEERRORBOX, (*uint32)(&previous))
	return previous
}

// Restore undoes SuppressDialogs.
func (m ErrorMode) Restore() {
	_ = winapi.SetThreadErrorMode(uint32(m), nil)
	runtime.UnlockOSThread()
}
