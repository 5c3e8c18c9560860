package files

import (
	"errors"
	"strings"
	"unsafe"

	"golang.org/x/sys/unix"
)

// PrepareWrites does nothing on Linux. On Windows it looks up functions ahead of their use.
func PrepareWrites() {}

// WriteStderr writes to the process's standard error.
func WriteStderr(text []byte) error { return writeAll(unix.Stderr, text) }

// signalSet is the kernel's sigset_t.
type signalSet uint64

const sigpipe, sigxfsz signalSet = 1 << (unix.SIGPIPE - 1), 1 << (unix.SIGXFSZ - 1)

func writeAll(fd int, text []byte) error {
	return withoutSignals(func() error { return writeWaiting(fd, text) })
}

// withoutSignals blocks SIGPIPE and SIGXFSZ during a write, since either would kill the host.
// It discards a signal that the write raised, unless the host already had that signal pending.
func withoutSignals(write func() error) error {
	var pending signalSet
	hostMask := setSignalMask(unix.SIG_BLOCK, sigpipe|sigxfsz)
	if hostMask&(sigpipe|sigxfsz) != 0 {
		_, _, _ = unix.RawSyscall(unix.SYS_RT_SIGPENDING, uintptr(unsafe.Pointer(&pending)), unsafe.Sizeof(pending), 0)
	}
	err := write()
	switch {
	case err == nil:
	case errors.Is(err, unix.EPIPE):
		discardSignal(sigpipe &^ pending)
	case errors.Is(err, unix.EFBIG):
		discardSignal(sigxfsz &^ pending)
	}
	setSignalMask(unix.SIG_SETMASK, hostMask)
	return err
}

func setSignalMask(how uintptr, set signalSet) (old signalSet) {
	_, _, _ = unix.RawSyscall6(unix.SYS_RT_SIGPROCMASK, how, uintptr(unsafe.Pointer(&set)), uintptr(unsafe.Pointer(&old)), unsafe.Sizeof(set), 0, 0)
	return old
}

func discardSignal(set signalSet) {
	var noTime unix.Timespec
	_, _, _ = unix.RawSyscall6(unix.SYS_RT_SIGTIMEDWAIT, uintptr(unsafe.Pointer(&set)), 0, uintptr(unsafe.Pointer(&noTime)), unsafe.Sizeof(set), 0, 0)
}

// writeWaiting waits for a slow reader, even if the descriptor is non-blocking.
func writeWaiting(fd int, text []byte) error {
	for len(text) > 0 {
		switch n, err := unix.Write(fd, text); {
		case err == nil:
			text = text[n:]
		case errors.Is(err, unix.EAGAIN):
			_, _ = unix.Ppoll([]unix.PollFd{{Fd: int32(fd), Events: unix.POLLOUT}}, nil, nil)
		case !errors.Is(err, unix.EINTR):
			return err
		}
	}
	return nil
}

// openName is unix.Open without its copy of the path. It does not wait for a pipe's reader.
func openName(path *byte, flags, mode uintptr) (int, error) {
	return openAt(unix.AT_FDCWD, path, flags, mode)
}

func openAt(folder int, path *byte, flags, mode uintptr) (int, error) {
	const always = unix.O_CLOEXEC | unix.O_NOCTTY | unix.O_LARGEFILE | unix.O_NONBLOCK
	return Uninterrupted(func() (int, error) {
		fd, _, errno := unix.Syscall6(unix.SYS_OPENAT, uintptr(folder), uintptr(unsafe.Pointer(path)), flags|always, mode, 0, 0)
		if errno != 0 {
			return -1, errno
		}
		return int(fd), nil
	})
}

// Absolute returns a path that does not depend on the current folder.
func Absolute(path string) (string, error) {
	if strings.HasPrefix(path, "/") {
		return path, nil
	}
	folder, err := readPath(unix.Getcwd)
	if err == nil && !strings.HasPrefix(folder, "/") { // It lies outside the process's root.
		err = unix.ENOENT
	}
	return folder + "/" + path, err
}
