package edit

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"golang.org/x/sys/windows"
)

// copyAccess has nothing to do: a file inherits its access from its folder.
func copyAccess(*os.File, fs.FileInfo) error { return nil }

func useWorldReadableUmask() {}

// lockFolder waits for other edits in the folder to finish.
func lockFolder(path string) (unlock func(), err error) {
	name, err := windows.UTF16PtrFromString(filepath.Join(path, ".clmux-lock"))
	if err != nil {
		return nil, err
	}
	for deadline := time.Now().Add(5 * time.Second); ; time.Sleep(20 * time.Millisecond) {
		handle, err := windows.CreateFile(name, windows.GENERIC_WRITE, 0, nil, windows.OPEN_ALWAYS, windows.FILE_FLAG_DELETE_ON_CLOSE, 0)
		if err == nil {
			return func() { _ = windows.CloseHandle(handle) }, nil
		}
		// A file that is being deleted denies access for a moment.
		if busy := errors.Is(err, windows.ERROR_SHARING_VIOLATION) || errors.Is(err, windows.ERROR_ACCESS_DENIED); !busy || time.Now().After(deadline) {
			return nil, &fs.PathError{Op: "lock", Path: path, Err: err}
		}
	}
}

const privilegeHint = "run it as an administrator"
