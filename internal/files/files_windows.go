package files

import (
	"errors"
	"io"
	"strings"

	"golang.org/x/sys/windows"
)

const shareAll = windows.FILE_SHARE_READ | windows.FILE_SHARE_WRITE | windows.FILE_SHARE_DELETE

// Extended returns the absolute form of path that Windows accepts at any length,
// whether or not the host has opted in to long paths.
func Extended(path string) (string, error) {
	const longest = windows.MAX_PATH - 12 // the limit for a folder
	full, err := windows.FullPath(path)
	switch {
	case err != nil || len(full) < longest || strings.HasPrefix(full, `\\?\`) || strings.HasPrefix(full, `\\.\`):
		return full, err
	case strings.HasPrefix(full, `\\`):
		return `\\?\UNC` + full[1:], nil
	default:
		return `\\?\` + full, nil
	}
}

func wide(path string) (*uint16, error) {
	full, err := Extended(path)
	if err != nil {
		return nil, err
	}
	return windows.UTF16PtrFromString(full)
}

// inspect opens path without asking for access to its content. It follows links.
func inspect(path string) (kind Kind, info windows.ByHandleFileInformation, err error) {
	full, err := Extended(path)
	if err != nil {
		return Absent, info, err
	}
	// Opening a pipe or a device may act on it.
	if device, isDevice := strings.CutPrefix(full, `\\.\`); isDevice && !strings.Contains(device, `:\`) {
		return Special, info, nil
	}
	file, err := open(full, 0)
	if err != nil {
		return Absent, info, err
	}
	defer func() { _ = file.Close() }()
	switch {
	case windows.GetFileInformationByHandle(windows.Handle(file), &info) != nil:
		return Special, info, nil
	case info.FileAttributes&windows.FILE_ATTRIBUTE_DIRECTORY != 0:
		return Folder, info, nil
	default:
		return Regular, info, nil
	}
}

// KindOf says what path names.
func KindOf(path string) Kind {
	kind, _, _ := inspect(path)
	return kind
}

// Identity is equal for all the names of one file.
type Identity [3]uint32

// Identify returns the Identity of a regular file, if its file system keeps one.
func Identify(path string) (Identity, bool) {
	kind, info, _ := inspect(path)
	index := uint64(info.FileIndexHigh)<<32 | uint64(info.FileIndexLow)
	return Identity{info.VolumeSerialNumber, info.FileIndexHigh, info.FileIndexLow}, kind == Regular && index != 0 && ^index != 0
}

// OpenRegular opens a regular file and gives its size.
func OpenRegular(path string) (File, int64, error) {
	kind, info, err := inspect(path)
	if err != nil {
		return nil, 0, err
	}
	if kind != Regular {
		return nil, 0, notRegular(kind)
	}
	file, err := open(path, windows.GENERIC_READ)
	if err != nil {
		return nil, 0, err
	}
	return file, int64(info.FileSizeHigh)<<32 | int64(info.FileSizeLow), nil
}

// ListEntries returns what a folder holds, sorted by name.
func ListEntries(folder string) ([]Listed, error) {
	pattern, err := wide(strings.TrimRight(folder, `\/`) + `\*`)
	if err != nil {
		return nil, err
	}
	defer SuppressDialogs().Restore()
	var found windows.Win32finddata
	search, err := windows.FindFirstFile(pattern, &found)
	if err != nil {
		return nil, err
	}
	defer func() { _ = windows.FindClose(search) }()
	var all []Listed
	for ; err == nil; err = windows.FindNextFile(search, &found) {
		if name := windows.UTF16ToString(found.FileName[:]); name != "." && name != ".." {
			all = append(all, Listed{Name: name})
		}
	}
	sortByName(all)
	if errors.Is(err, windows.ERROR_NO_MORE_FILES) {
		err = nil
	}
	return all, err
}

// readShort is never reached: a listing on Windows does not give the kind of a file.
func readShort(string) ([]byte, bool) { return nil, false }

func open(path string, access uint32) (handle, error) {
	name, err := wide(path)
	if err != nil {
		return 0, err
	}
	defer SuppressDialogs().Restore()
	file, err := windows.CreateFile(name, access, shareAll, nil, windows.OPEN_EXISTING, windows.FILE_FLAG_BACKUP_SEMANTICS, 0)
	return handle(file), err
}

type handle windows.Handle

func (h handle) Close() error { return windows.CloseHandle(windows.Handle(h)) }

func (h handle) ReadAt(buffer []byte, offset int64) (total int, err error) {
	for total < len(buffer) {
		at := offset + int64(total)
		var n uint32
		err := windows.ReadFile(windows.Handle(h), buffer[total:], &n, &windows.Overlapped{Offset: uint32(at), OffsetHigh: uint32(at >> 32)})
		if errors.Is(err, windows.ERROR_HANDLE_EOF) || err == nil && n == 0 {
			return total, io.EOF
		}
		if err != nil {
			return total, err
		}
		total += int(n)
	}
	return total, nil
}
