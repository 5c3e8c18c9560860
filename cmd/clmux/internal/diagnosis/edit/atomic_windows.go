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

func tryLock(path string, waited time.Duration) (unlock func(), err error) {
	name, err := windows.UTF16PtrFromString(filepath.Join(path, ".clmux-lock"))
	if err != nil {
		return nil, err
	}
	switch handle, err := windows.CreateFile(name, windows.GENERIC_WRITE, 0, nil, windows.OPEN_ALWAYS, windows.FILE_FLAG_DELETE_ON_CLOSE, 0); {
	case err == nil:
		return func() { _ = windows.CloseHandle(handle) }, nil
	// A file that is being deleted denies access for a moment.
	case errors.Is(err, windows.ERROR_SHARING_VIOLATION), errors.Is(err, windows.ERROR_ACCESS_DENIED) && waited < 5*time.Second:
		return nil, errBusy
	default:
		return nil, &fs.PathError{Op: "lock", Path: path, Err: err}
	}
}

const privilegeHint = "run it as an administrator"
