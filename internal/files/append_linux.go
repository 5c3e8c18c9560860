package files

import (
	"strings"
	"unsafe"

	"golang.org/x/sys/unix"
)

// Appender adds to the end of a file. It keeps no descriptor between writes,
// and a write allocates nothing.
type Appender struct{ path *byte }

// NewAppender creates the file if need be. A relative path is fixed now.
func NewAppender(path string) (*Appender, error) {
	if path != "" && path[0] != '/' {
		folder, err := readPath(unix.Getcwd)
		if err != nil {
			return nil, err
		}
		if !strings.HasPrefix(folder, "/") { // It lies outside the process's root.
			return nil, unix.ENOENT
		}
		path = folder + "/" + path
	}
	name, err := unix.BytePtrFromString(path)
	if err != nil {
		return nil, err
	}
	appender := &Appender{path: name}
	return appender, appender.Append(nil)
}

// Append writes text in one piece where the system allows.
func (a *Appender) Append(text []byte) error {
	fd, err := openForAppend(a.path)
	if err != nil {
		return err
	}
	defer func() { _ = unix.Close(fd) }()
	return writeAll(fd, text)
}

// PrepareWrites does now what would take a lock at a later write. Here that is nothing.
func PrepareWrites() {}

// WriteStderr writes to the process's standard error.
func WriteStderr(text []byte) error { return writeAll(unix.Stderr, text) }

func writeAll(fd int, text []byte) error {
	for len(text) > 0 {
		n, err := Uninterrupted(func() (int, error) { return unix.Write(fd, text) })
		if err != nil {
			return err
		}
		text = text[n:]
	}
	return nil
}

// openForAppend is unix.Open without its copy of the path. It does not wait
// for a pipe's reader, but writes then block as usual.
func openForAppend(path *byte) (int, error) {
	const flags = unix.O_WRONLY | unix.O_APPEND | unix.O_CREAT | unix.O_CLOEXEC | unix.O_NOCTTY | unix.O_LARGEFILE | unix.O_NONBLOCK
	here := unix.AT_FDCWD
	fd, _, errno := unix.Syscall6(unix.SYS_OPENAT, uintptr(here), uintptr(unsafe.Pointer(path)), flags, 0o666, 0, 0)
	if errno != 0 {
		return 0, errno
	}
	_, _ = unix.FcntlInt(fd, unix.F_SETFL, unix.O_APPEND)
	return int(fd), nil
}
