package edit

import (
	"errors"
	"io/fs"
	"os"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

func copyAccess(file *os.File, old fs.FileInfo) error {
	// Only root may change a file's owner. Other users may still be able to preserve its group.
	if status, ok := old.Sys().(*syscall.Stat_t); ok && file.Chown(int(status.Uid), int(status.Gid)) != nil {
		_ = file.Chown(-1, int(status.Gid))
	}
	return file.Chmod(old.Mode().Perm())
}

// useWorldReadableUmask lets every user read what is created from now on.
func useWorldReadableUmask() { unix.Umask(0o022) }

func tryLock(path string, _ time.Duration) (unlock func(), err error) {
	folder, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	// Some network file systems have no such lock; an edit is still atomic there.
	if err := unix.Flock(int(folder.Fd()), unix.LOCK_EX|unix.LOCK_NB); errors.Is(err, unix.EWOULDBLOCK) || errors.Is(err, unix.EINTR) {
		folder.Close()
		return nil, errBusy
	}
	return func() { folder.Close() }, nil
}

const privilegeHint = "run it with sudo"
