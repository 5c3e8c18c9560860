package files

import (
	"sync/atomic"
	"unsafe"

	"golang.org/x/sys/unix"

	"clmux/internal/native"
)

// Errors of Mapped's methods that callers handle specially.
const (
	ErrExists   = unix.EEXIST
	ErrDiskFull = unix.ENOSPC
	ErrQuota    = unix.EDQUOT
	ErrTooLarge = unix.EFBIG
)

// Mapped is a file whose first part, Head, is mapped as shared memory, so that what is stored there survives a crash.
// It keeps a descriptor, since the process may later run out of them, change its root or give up its rights.
type Mapped struct {
	Head native.Block
	name *byte
	file openedFile
	// kept is -1 while there is no descriptor to spare.
	kept atomic.Int64
}

// MakeFolder makes a folder, but not its parents.
func MakeFolder(path string) error { return unix.Mkdir(path, 0o777) }

// Create makes a new file, which only its owner can read, and maps its head: the header, and zeros up to size.
func (m *Mapped) Create(path string, header []byte, size int) (err error) {
	if m.name, err = unix.BytePtrFromString(path); err != nil {
		return err
	}
	fd, err := openName(m.name, unix.O_RDWR|unix.O_APPEND|unix.O_CREAT|unix.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	defer func() { _ = unix.Close(fd) }()
	var status unix.Stat_t
	if err := unix.Fstat(fd, &status); err != nil {
		return err
	}
	native.Unchecked(func() { forbidCopyOnWrite(fd) }) // Valgrind assumes that the flags are a long, and they are an int.
	if err := writeHead(header, size, func(data []byte) error { return writeAll(fd, data) }); err != nil {
		return err
	}
	address, err := unix.MmapPtr(fd, 0, nil, uintptr(size), unix.PROT_READ|unix.PROT_WRITE, unix.MAP_SHARED)
	if err != nil {
		return err
	}
	m.Head, m.file = native.Block{Address: uintptr(address), Size: size}, openedFileOf(&status)
	high, _ := duplicateHigh(fd)
	m.kept.Store(int64(high))
	return nil
}

// forbidCopyOnWrite keeps Btrfs from needing new space each time that a page is written again.
func forbidCopyOnWrite(fd int) {
	const noCopyOnWrite = 0x00800000
	if flags, err := unix.IoctlGetUint32(fd, unix.FS_IOC_GETFLAGS); err == nil {
		_ = unix.IoctlSetPointerInt(fd, unix.FS_IOC_SETFLAGS, int(flags|noCopyOnWrite))
	}
}

// Append adds to the end of the file, and fails once the file has been deleted. It allocates nothing.
func (m *Mapped) Append(data []byte) error {
	kept := m.kept.Load()
	if err := m.appendThrough(int(kept), data); errnoOf(err) != unix.EBADF {
		return err
	}
	fd, err := openName(m.name, unix.O_WRONLY|unix.O_APPEND|unix.O_NOFOLLOW, 0)
	if err != nil {
		return err
	}
	if err = m.appendThrough(fd, data); err == nil {
		if high, _ := duplicateHigh(fd); !m.kept.CompareAndSwap(kept, int64(high)) {
			_ = unix.Close(high)
		}
	}
	_ = unix.Close(fd)
	return err
}

// appendThrough fails with EBADF if the descriptor is closed or is another file's.
func (m *Mapped) appendThrough(fd int, data []byte) (err error) {
	switch isOurs, isDeleted := m.file.check(fd); {
	case !isOurs:
		return unix.EBADF
	case isDeleted:
		return unix.ENOENT
	}
	// The data holds copies of the host's memory, which need not be initialised.
	native.Unchecked(func() { err = writeAll(fd, data) })
	return err
}

// Close closes the file, and leaves it mapped.
func (m *Mapped) Close() { m.file.closeIfOurs(int(m.kept.Swap(-1))) }

// Remove closes, unmaps and deletes a file that Create has mapped.
func (m *Mapped) Remove() {
	m.Close()
	_ = unix.MunmapPtr(unsafe.Pointer(native.At[byte](m.Head.Address)), uintptr(m.Head.Size))
	_ = unix.Unlink(unix.BytePtrToString(m.name))
}
