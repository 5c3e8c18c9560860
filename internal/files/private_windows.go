package files

import (
	"path/filepath"
	"strings"
	"unsafe"

	"golang.org/x/sys/windows"

	"clmux/internal/native"
)

// PrivatePath names a folder that only the current user may change. Nothing that is done through it allocates.
type PrivatePath struct {
	// folders holds the folder's path, and then that of each folder above it. Each ends with a NUL.
	folders [][]uint16
	user    account
	err     error
}

// NewPrivatePath creates nothing, and looks up every Windows function that will be needed. A path that is not absolute names no folder.
func NewPrivatePath(path string) (p PrivatePath) {
	if !filepath.IsAbs(path) {
		return PrivatePath{err: windows.ERROR_PATH_NOT_FOUND}
	}
	// Its files may need the form for long paths even if it does not.
	longest, err := Extended(path + `\` + strings.Repeat("x", longestPrivateName))
	if p.err = err; err != nil {
		return p
	}
	for folder := filepath.Dir(longest); folder != filepath.Dir(folder); folder = filepath.Dir(folder) {
		name, _ := windows.UTF16FromString(folder) // Extended has refused a NUL.
		p.folders = append(p.folders, name)
	}
	if p.user, p.err = currentAccount(); len(p.folders) == 0 {
		p.err = ErrNotPrivate
	}
	preparePrivateFolders()
	return p
}

// preparePrivateFolders makes calls that fail or do nothing, since x/sys takes a lock to look up a function at its first use.
func preparePrivateFolders() {
	defer SuppressDialogs().Restore()
	var empty uint16
	var unused byte
	none := PrivateFile{windows.InvalidHandle}
	_, _ = windows.CreateFile(&empty, 0, 0, nil, windows.OPEN_EXISTING, 0, 0)
	_ = windows.CreateDirectory(&empty, nil)
	_ = windows.DeleteFile(&empty)
	_ = windows.GetFileAttributesEx(&empty, windows.GetFileExInfoStandard, (*byte)(unsafe.Pointer(new(windows.Win32FileAttributeData))))
	_ = windows.MoveFileEx(&empty, &empty, 0)
	_ = windows.GetFileInformationByHandle(none.file, new(windows.ByHandleFileInformation))
	_ = windows.GetFileInformationByHandleEx(none.file, windows.FileIdBothDirectoryInfo, &unused, 0)
	_ = none.ReadAt([]byte{0}, 0)
	_ = none.WriteAt([]byte{0}, 0)
	_, _ = none.TryLock()
	none.Unlock()
	none.Touch()
	windows.SleepEx(0, false)
}

// Open opens the folder. The folders above it may be links.
func (p *PrivatePath) Open() (PrivateFolder, error) {
	if p.err != nil {
		return PrivateFolder{}, p.err
	}
	folder, _, err := p.open(&p.folders[0][0], windows.GENERIC_READ, windows.OPEN_EXISTING, windows.FILE_ATTRIBUTE_DIRECTORY)
	return PrivateFolder{p, folder}, err
}

// Make creates the folder, and any that are missing above it.
func (p *PrivatePath) Make() error {
	if p.err != nil {
		return p.err
	}
	defer SuppressDialogs().Restore()
	return p.makeFolder(0)
}

func (p *PrivatePath) makeFolder(level int) error {
	err := windows.CreateDirectory(&p.folders[level][0], p.user.alone)
	if errnoOf(err) == windows.ERROR_PATH_NOT_FOUND && level+1 < len(p.folders) {
		if err = p.makeFolder(level + 1); err == nil {
			err = windows.CreateDirectory(&p.folders[level][0], p.user.alone)
		}
	}
	if errnoOf(err) == windows.ERROR_ALREADY_EXISTS {
		return nil
	}
	return err
}

// open refuses a link, and what another user can change. kind is FILE_ATTRIBUTE_DIRECTORY or 0.
func (p *PrivatePath) open(name *uint16, access, disposition, kind uint32) (file windows.Handle, size int64, err error) {
	defer SuppressDialogs().Restore()
	const flags = windows.FILE_FLAG_BACKUP_SEMANTICS | windows.FILE_FLAG_OPEN_REPARSE_POINT
	if file, err = windows.CreateFile(name, access, shareAll, p.user.alone, disposition, flags, 0); err != nil {
		return 0, 0, err
	}
	var info windows.ByHandleFileInformation
	if windows.GetFileInformationByHandle(file, &info) != nil || info.FileAttributes&notRegularAttributes != kind || !p.user.aloneCanChange(file) {
		_ = windows.CloseHandle(file)
		return 0, 0, ErrNotPrivate
	}
	return file, int64(info.FileSizeHigh)<<32 | int64(info.FileSizeLow), nil
}

const notRegularAttributes = windows.FILE_ATTRIBUTE_DIRECTORY | windows.FILE_ATTRIBUTE_REPARSE_POINT

// PrivateFolder is an open folder that only the current user can change.
type PrivateFolder struct {
	path   *PrivatePath
	folder windows.Handle
}

// Close closes the folder.
func (f PrivateFolder) Close() { _ = windows.CloseHandle(f.folder) }

// pathOf returns a file's path. Without memory it returns nil, which Windows refuses as a path.
func (f PrivateFolder) pathOf(name string, scratch *native.Scratch) *uint16 {
	folder := f.path.folders[0]
	length := len(folder) + len(name) + 1
	block, ok := scratch.Take(2 * length)
	if !ok {
		return nil
	}
	path := native.SliceAt[uint16](block.Address, length)
	path[copy(path, folder)-1] = '\\'
	for i := range len(name) {
		path[len(folder)+i] = uint16(name[i])
	}
	return &path[0]
}

// Open opens a regular file that only the current user can change, and gives its size.
func (f PrivateFolder) Open(name string, access Access) (PrivateFile, int64, error) {
	rights, disposition := uint32(windows.GENERIC_READ|windows.GENERIC_WRITE), uint32(windows.OPEN_ALWAYS)
	switch access {
	case ReadExisting:
		rights, disposition = windows.GENERIC_READ|windows.FILE_WRITE_ATTRIBUTES, windows.OPEN_EXISTING
	case CreateNew:
		disposition = windows.CREATE_NEW
	}
	var scratch native.Scratch
	defer scratch.Release()
	file, size, err := f.path.open(f.pathOf(name, &scratch), rights, disposition, 0)
	return PrivateFile{file}, size, err
}

// Remove deletes a file.
func (f PrivateFolder) Remove(name string) error {
	var scratch native.Scratch
	defer scratch.Release()
	return windows.DeleteFile(f.pathOf(name, &scratch))
}

// Rename gives a file another name, in place of any file that has it and is not open.
func (f PrivateFolder) Rename(from, to string) error {
	var source, target native.Scratch
	defer source.Release()
	defer target.Release()
	return windows.MoveFileEx(f.pathOf(from, &source), f.pathOf(to, &target), windows.MOVEFILE_REPLACE_EXISTING)
}

// Find describes a regular file.
func (f PrivateFolder) Find(name string) (entry PrivateEntry, isFound bool) {
	var scratch native.Scratch
	defer scratch.Release()
	var info windows.Win32FileAttributeData
	err := windows.GetFileAttributesEx(f.pathOf(name, &scratch), windows.GetFileExInfoStandard, (*byte)(unsafe.Pointer(&info)))
	if err != nil || info.FileAttributes&notRegularAttributes != 0 {
		return PrivateEntry{}, false
	}
	return PrivateEntry{Size: int64(info.FileSizeHigh)<<32 | int64(info.FileSizeLow), Modified: info.LastWriteTime.Nanoseconds()}, true
}

// directoryRecord is FILE_ID_BOTH_DIR_INFO, up to the name that ends it.
type directoryRecord struct {
	next, _                uint32
	_, _, modified, _      windows.Filetime
	size, _                int64
	attributes, nameLength uint32
	_                      [40]byte
}

// Each visits the regular files that have short ASCII names, in no order. visit may remove the file that it is given.
func (f PrivateFolder) Each(visit func(PrivateEntry)) error {
	const recordsSize = 32 << 10
	var scratch native.Scratch
	defer scratch.Release()
	block, ok := scratch.Take(recordsSize + longestPrivateName)
	if !ok {
		return windows.ERROR_NOT_ENOUGH_MEMORY
	}
	for class := uint32(windows.FileIdBothDirectoryRestartInfo); ; class = windows.FileIdBothDirectoryInfo {
		if err := windows.GetFileInformationByHandleEx(f.folder, class, native.At[byte](block.Address), recordsSize); errnoOf(err) == windows.ERROR_NO_MORE_FILES {
			return nil
		} else if err != nil {
			return err
		}
		for at, more := block.Address, true; more; {
			record := native.At[directoryRecord](at)
			name := shortASCII(native.SliceAt[uint16](at+unsafe.Sizeof(*record), int(record.nameLength/2)), block.Bytes()[recordsSize:])
			if name != "" && record.attributes&notRegularAttributes == 0 {
				visit(PrivateEntry{name, record.size, record.modified.Nanoseconds()})
			}
			at, more = at+uintptr(record.next), record.next != 0
		}
	}
}

// shortASCII copies a name into room, or returns "".
func shortASCII(name []uint16, room []byte) string {
	for i, unit := range name {
		if unit > 0x7F || i == len(room) {
			return ""
		}
		room[i] = byte(unit)
	}
	return unsafe.String(&room[0], len(name))
}

// PrivateFile is an open file of a PrivateFolder.
type PrivateFile struct{ file windows.Handle }

// Close closes the file.
func (f PrivateFile) Close() error { return windows.CloseHandle(f.file) }

// ReadAt fills a buffer, or fails.
func (f PrivateFile) ReadAt(buffer []byte, offset int64) error {
	_, err := handle(f.file).ReadAt(buffer, offset)
	return err
}

// WriteAt writes all of data.
func (f PrivateFile) WriteAt(data []byte, offset int64) error {
	var written uint32
	err := windows.WriteFile(f.file, data, &written, &windows.Overlapped{Offset: uint32(offset), OffsetHigh: uint32(offset >> 32)})
	if err == nil && int(written) != len(data) {
		return windows.ERROR_WRITE_FAULT
	}
	return err
}

// Touch sets the time of the last modification to now.
func (f PrivateFile) Touch() {
	var now windows.Filetime
	windows.GetSystemTimeAsFileTime(&now)
	_ = windows.SetFileTime(f.file, nil, nil, &now)
}

// TryLock locks the file, unless another thread or process has. The lock ends with its process.
func (f PrivateFile) TryLock() (isLocked bool, err error) {
	err = windows.LockFileEx(f.file, windows.LOCKFILE_FAIL_IMMEDIATELY|windows.LOCKFILE_EXCLUSIVE_LOCK, 0, 1, 0, placeOfLock(0))
	if errnoOf(err) == windows.ERROR_LOCK_VIOLATION {
		return false, nil
	}
	return err == nil, err
}

// Unlock releases the lock.
func (f PrivateFile) Unlock() { _ = windows.UnlockFileEx(f.file, 0, 1, 0, placeOfLock(0)) }

// PauseForLock sleeps between two tries of a lock.
func PauseForLock() { windows.SleepEx(1, false) }
