package files

import (
	"encoding/binary"
	"io"
	"slices"
	"strings"
	"unsafe"

	"golang.org/x/sys/unix"
)

// KindOf says what path names.
func KindOf(path string) Kind {
	var status unix.Stat_t
	if unix.Stat(path, &status) != nil {
		return Absent
	}
	return kindOf(&status)
}

func kindOf(status *unix.Stat_t) Kind {
	switch status.Mode & unix.S_IFMT {
	case unix.S_IFREG:
		return Regular
	case unix.S_IFDIR:
		return Folder
	default:
		return Special
	}
}

// OpenRegular opens a regular file and gives its size. It opens nothing else:
// opening a pipe blocks, and opening a device may act on it.
func OpenRegular(path string) (File, int64, error) {
	var status unix.Stat_t
	if err := unix.Stat(path, &status); err != nil {
		return nil, 0, err
	}
	if kind := kindOf(&status); kind != Regular {
		return nil, 0, notRegular(kind)
	}
	fd, err := open(path, unix.O_RDONLY|unix.O_NONBLOCK)
	if err != nil {
		return nil, 0, err
	}
	return Descriptor(fd), status.Size, nil
}

// ListEntries returns what a folder holds, sorted by name.
func ListEntries(folder string) ([]Listed, error) {
	fd, err := open(folder, unix.O_RDONLY|unix.O_DIRECTORY)
	if err != nil {
		return nil, err
	}
	defer func() { _ = unix.Close(fd) }()
	var all []Listed
	buffer := make([]byte, 2048)
	for {
		n, err := Uninterrupted(func() (int, error) { return unix.Getdents(fd, buffer) })
		if err != nil || n == 0 {
			sortByName(all)
			return all, err
		}
		for records := buffer[:n]; len(records) > 0; {
			var record unix.Dirent
			length := binary.NativeEndian.Uint16(records[unsafe.Offsetof(record.Reclen):])
			if name := unix.ByteSliceToString(records[unsafe.Offsetof(record.Name):length]); name != "." && name != ".." {
				all = append(all, Listed{name, records[unsafe.Offsetof(record.Type)] == unix.DT_REG})
			}
			records = records[length:]
		}
	}
}

// readShort reads a file that is known to be regular with one call, if it is short.
func readShort(path string) (content []byte, ok bool) {
	fd, err := open(path, unix.O_RDONLY|unix.O_NONBLOCK)
	if err != nil {
		return nil, false
	}
	defer func() { _ = unix.Close(fd) }()
	var buffer [512]byte
	n, err := unix.Read(fd, buffer[:])
	if err != nil || n == len(buffer) {
		return nil, false
	}
	return slices.Clone(buffer[:n]), true
}

// ReadLink returns the target of a symbolic link.
func ReadLink(path string) (string, error) {
	return readPath(func(buffer []byte) (int, error) { return unix.Readlink(path, buffer) })
}

// readPath keeps its buffer off the stack, where the library's frames are at most a page.
//
//go:noinline
func readPath(read func(buffer []byte) (int, error)) (string, error) {
	buffer := make([]byte, unix.PathMax)
	n, err := read(buffer)
	if err != nil {
		return "", err
	}
	return strings.TrimSuffix(string(buffer[:n]), "\x00"), nil
}

// Uninterrupted repeats a system call for as long as it fails with EINTR.
func Uninterrupted(call func() (int, error)) (int, error) {
	for {
		if n, err := call(); errnoOf(err) != unix.EINTR {
			return n, err
		}
	}
}

func open(path string, flags int) (int, error) {
	return Uninterrupted(func() (int, error) { return unix.Open(path, flags|unix.O_CLOEXEC|unix.O_NOCTTY, 0) })
}

// OpenOwnMaps opens /proc/self/maps, and allocates nothing.
func OpenOwnMaps() (Descriptor, error) {
	fd, err := openName(unsafe.StringData("/proc/self/maps\x00"), unix.O_RDONLY, 0)
	return Descriptor(fd), err
}

// Descriptor is a File.
type Descriptor int

// Close implements File.
func (d Descriptor) Close() error { return unix.Close(int(d)) }

// ReadAt implements File.
func (d Descriptor) ReadAt(buffer []byte, offset int64) (total int, err error) {
	for total < len(buffer) {
		n, err := Uninterrupted(func() (int, error) { return unix.Pread(int(d), buffer[total:], offset+int64(total)) })
		if err != nil {
			return total, err
		}
		if n == 0 {
			return total, io.EOF
		}
		total += n
	}
	return total, nil
}
