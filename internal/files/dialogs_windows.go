package files

import (
	"runtime"

	"clmux/internal/winapi"

	"golang.org/x/sys/windows"
)

// ErrorMode is the error mode that a thread had.
type ErrorMode uint32

// SuppressDialogs stops Windows from showing an error dialog on this thread, until Restore is called on the result.
// It would show one for a broken library, or for a path on an empty drive.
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
