package dynlib

import (
	"errors"
	"io/fs"
	"runtime"
	"strconv"

	"clmux/internal/files"
	"clmux/internal/skip"
)

// openFile opens a library's file for reading. A failure is a *skip.Error.
func openFile(path string) (files.File, int64, error) {
	file, size, err := files.OpenRegular(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, 0, &skip.Error{Reason: skip.MissingLibrary, Detail: path + " does not exist", Missing: path}
	}
	if err != nil {
		fault := skip.From(err, skip.Unreadable)
		return nil, 0, skip.Because(fault.Reason, path+": "+fault.Detail)
	}
	return file, size, nil
}

func truncated(path string, size int64) *skip.Error {
	return skip.Because(skip.Truncated, path+" ends early, after "+strconv.FormatInt(size, 10)+" bytes")
}

func wrongArchitecture(path, architecture string) *skip.Error {
	return skip.Because(skip.WrongArchitecture, path+" is for "+architecture+", and this process is "+runtime.GOARCH)
}
