package files

import "golang.org/x/sys/unix"

// openedFile identifies the file that a long-lived descriptor was opened on. A host may close every
// descriptor and get the same number for a file of its own, so the number alone proves nothing.
type openedFile struct {
	device, inode uint64
	hadName       bool
}

func openedFileOf(status *unix.Stat_t) openedFile {
	return openedFile{status.Dev, status.Ino, status.Nlink > 0}
}

// check reports whether a descriptor refers to the file, and if so whether the file has been deleted since it was opened.
func (f openedFile) check(fd int) (isOurs, isDeleted bool) {
	var status unix.Stat_t
	isOurs = unix.Fstat(fd, &status) == nil && status.Dev == f.device && status.Ino == f.inode
	return isOurs, isOurs && f.hadName && status.Nlink == 0
}

// closeIfOurs closes a descriptor, unless it has become the host's.
func (f openedFile) closeIfOurs(fd int) {
	if isOurs, _ := f.check(fd); isOurs {
		_ = unix.Close(fd)
	}
}

// duplicateHigh returns a high, close-on-exec duplicate of a descriptor, or -1 and an error.
// The host neither expects to get a high descriptor from its own next open, nor soon reuses one that it has closed.
func duplicateHigh(fd int) (high int, err error) {
	for lowest := 768; lowest > unix.Stderr; lowest /= 2 {
		if high, err = unix.FcntlInt(uintptr(fd), unix.F_DUPFD_CLOEXEC, lowest); err == nil {
			return high, nil
		}
	}
	return -1, err
}
