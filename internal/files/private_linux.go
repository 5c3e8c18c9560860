package files

import (
	"encoding/binary"
	"path/filepath"
	"strings"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"

	"clmux/internal/native"
)

// PrivatePath names a folder that only the current user may change. Nothing that is done through it allocates, so this
// file makes its own system calls where x/sys would copy a name.
type PrivatePath struct {
	// folders holds the folder's path, and then that of each folder above it. Each is a C string.
	folders []string
}

// NewPrivatePath creates nothing. A path that is not absolute names no folder.
func NewPrivatePath(path string) (p PrivatePath) {
	if !filepath.IsAbs(path) {
		return PrivatePath{[]string{"\x00"}}
	}
	for path = filepath.Clean(path); path != "/"; path = filepath.Dir(path) {
		p.folders = append(p.folders, path+"\x00")
	}
	p.folders = append(p.folders, "/\x00")
	return p
}

// Open opens the folder. The folders above it may be links.
func (p *PrivatePath) Open() (PrivateFolder, error) {
	fd, err := openAt(unix.AT_FDCWD, unsafe.StringData(p.folders[0]), unix.O_RDONLY|unix.O_DIRECTORY|unix.O_NOFOLLOW, 0)
	_, err = keepIfPrivate(fd, Folder, err)
	return PrivateFolder{fd}, err
}

// Make creates the folder, and any that are missing above it.
func (p *PrivatePath) Make() error {
	fd, err := p.openOrMake(0)
	if err != nil {
		return err
	}
	return unix.Close(fd)
}

// openOrMake lets root create nothing in another user's folder, since that user could not remove it.
func (p *PrivatePath) openOrMake(level int) (int, error) {
	const flags = unix.O_PATH | unix.O_DIRECTORY
	path := p.folders[level]
	if fd, err := openAt(unix.AT_FDCWD, unsafe.StringData(path), flags, 0); errnoOf(err) != unix.ENOENT || level+1 == len(p.folders) {
		return fd, err
	}
	parent, err := p.openOrMake(level + 1)
	if err != nil {
		return -1, err
	}
	defer func() { _ = unix.Close(parent) }()
	var status unix.Stat_t
	if unix.Fstat(parent, &status) != nil || status.Uid != 0 && unix.Geteuid() == 0 {
		return -1, ErrNotPrivate
	}
	name := unsafe.StringData(path[strings.LastIndexByte(path, '/')+1:])
	if _, _, errno := unix.Syscall(unix.SYS_MKDIRAT, uintptr(parent), uintptr(unsafe.Pointer(name)), 0o700); errno == 0 {
		// The program's umask may be meant for files, and would then leave ~/.cache closed to its owner.
		_, _, _ = unix.Syscall(unix.SYS_FCHMODAT, uintptr(parent), uintptr(unsafe.Pointer(name)), 0o700)
	} else if errno != unix.EEXIST {
		return -1, errno
	}
	return openAt(parent, name, flags, 0)
}

// keepIfPrivate takes the results of an open, and returns the file's size. It closes a file that it refuses.
func keepIfPrivate(fd int, kind Kind, err error) (size int64, _ error) {
	if errno := errnoOf(err); errno == unix.ELOOP || errno == unix.ENOTDIR {
		return 0, ErrNotPrivate
	} else if err != nil {
		return 0, err
	}
	var status unix.Stat_t
	if unix.Fstat(fd, &status) != nil || !isPrivate(&status, kind) {
		_ = unix.Close(fd)
		return 0, ErrNotPrivate
	}
	return status.Size, nil
}

// PrivateFolder is an open folder that only the current user can change.
type PrivateFolder struct{ fd int }

// Close closes the folder.
func (f PrivateFolder) Close() { _ = unix.Close(f.fd) }

func cName(name string) (terminated [longestPrivateName + 1]byte) {
	copy(terminated[:longestPrivateName], name)
	return terminated
}

// Open opens a regular file that only the current user can change, and gives its size.
func (f PrivateFolder) Open(name string, access Access) (PrivateFile, int64, error) {
	flags := [...]uintptr{ReadExisting: unix.O_RDONLY, CreateNew: unix.O_WRONLY | unix.O_CREAT | unix.O_EXCL, UpdateOrCreate: unix.O_RDWR | unix.O_CREAT}
	path := cName(name)
	fd, err := openAt(f.fd, &path[0], flags[access]|unix.O_NOFOLLOW, 0o600)
	size, err := keepIfPrivate(fd, Regular, err)
	return PrivateFile{fd}, size, err
}

// Remove deletes a file.
func (f PrivateFolder) Remove(name string) error {
	path := cName(name)
	_, _, errno := unix.Syscall(unix.SYS_UNLINKAT, uintptr(f.fd), uintptr(unsafe.Pointer(&path)), 0)
	return errorOf(errno)
}

// Rename gives a file another name, in place of any file that has it.
func (f PrivateFolder) Rename(from, to string) error {
	source, target := cName(from), cName(to)
	_, _, errno := unix.Syscall6(unix.SYS_RENAMEAT2, uintptr(f.fd), uintptr(unsafe.Pointer(&source)), uintptr(f.fd), uintptr(unsafe.Pointer(&target)), 0, 0)
	return errorOf(errno)
}

// Find describes a regular file.
func (f PrivateFolder) Find(name string) (entry PrivateEntry, isFound bool) {
	path := cName(name)
	return f.find(&path[0])
}

func (f PrivateFolder) find(name *byte) (PrivateEntry, bool) {
	var status unix.Stat_t
	_, _, errno := unix.Syscall6(sysFstatat, uintptr(f.fd), uintptr(unsafe.Pointer(name)), uintptr(unsafe.Pointer(&status)), unix.AT_SYMLINK_NOFOLLOW, 0, 0)
	if errno != 0 || kindOf(&status) != Regular {
		return PrivateEntry{}, false
	}
	return PrivateEntry{Size: status.Size, Modified: status.Mtim.Nano()}, true
}

// Each visits the regular files, in no order. visit may remove the file that it is given.
func (f PrivateFolder) Each(visit func(PrivateEntry)) error {
	var scratch native.Scratch
	defer scratch.Release()
	block, ok := scratch.Take(32 << 10)
	if !ok {
		return unix.ENOMEM
	}
	if _, _, errno := unix.Syscall(unix.SYS_LSEEK, uintptr(f.fd), 0, unix.SEEK_SET); errno != 0 {
		return errno
	}
	for {
		n, err := Uninterrupted(func() (int, error) { return unix.Getdents(f.fd, block.Bytes()) })
		if err != nil || n == 0 {
			return err
		}
		for records := block.Bytes()[:n]; len(records) > 0; {
			var record unix.Dirent
			name := &records[unsafe.Offsetof(record.Name)]
			if entry, isFound := f.find(name); isFound {
				entry.Name = native.StringAt(native.AddressOf(name), unix.NAME_MAX)
				visit(entry)
			}
			records = records[binary.NativeEndian.Uint16(records[unsafe.Offsetof(record.Reclen):]):]
		}
	}
}

// PrivateFile is an open file of a PrivateFolder.
type PrivateFile struct{ fd int }

// Close closes the file.
func (f PrivateFile) Close() error { return unix.Close(f.fd) }

// ReadAt fills a buffer, or fails.
func (f PrivateFile) ReadAt(buffer []byte, offset int64) error {
	_, err := Descriptor(f.fd).ReadAt(buffer, offset)
	return err
}

// WriteAt writes all of data, and raises no signal.
func (f PrivateFile) WriteAt(data []byte, offset int64) error {
	return withoutSignals(func() error {
		for len(data) > 0 {
			n, err := Uninterrupted(func() (int, error) { return unix.Pwrite(f.fd, data, offset) })
			if err != nil {
				return err
			}
			data, offset = data[n:], offset+int64(n)
		}
		return nil
	})
}

// Touch sets the time of the last modification to now.
func (f PrivateFile) Touch() {
	_, _, _ = unix.Syscall6(unix.SYS_UTIMENSAT, uintptr(f.fd), 0, 0, 0, 0, 0)
}

// TryLock locks the file, unless another thread or process has. The lock ends with its process.
func (f PrivateFile) TryLock() (isLocked bool, err error) {
	if err = unix.Flock(f.fd, unix.LOCK_EX|unix.LOCK_NB); errnoOf(err) == unix.EWOULDBLOCK {
		return false, nil
	}
	return err == nil, err
}

// Unlock releases the lock. Closing the file would not, if another thread has forked meanwhile.
func (f PrivateFile) Unlock() { _ = unix.Flock(f.fd, unix.LOCK_UN) }

// PauseForLock sleeps between two tries of a lock.
func PauseForLock() {
	interval := unix.NsecToTimespec(int64(time.Millisecond))
	_ = unix.Nanosleep(&interval, nil)
}

func errorOf(errno unix.Errno) error {
	if errno == 0 {
		return nil
	}
	return errno
}
