package files

import (
	"errors"
	"strings"
	"sync/atomic"
	"time"

	"golang.org/x/sys/unix"
)

// Appender adds to the end of a file or pipe. It keeps a descriptor, since a pipe's reader
// would see end-of-file at each close. A write allocates nothing, unless it has to open the file again.
type Appender struct {
	// folder is the working folder at the time of NewAppender, with a trailing slash, or "" if path is absolute.
	folder, path string
	isPerProcess bool
	target       atomic.Pointer[target]
}

// openFile describes the file that a descriptor was opened on. fd is -1 if the file could not be opened.
type openFile struct {
	name        *byte
	process, fd int
	file        openedFile
	isPipe      bool
}

type target struct {
	openFile
	// checked is when the descriptor was last confirmed to refer to the file. It counts microseconds, since
	// on 32-bit targets native.ReclaimAfter would soon mistake a count of nanoseconds for a pointer.
	checked atomic.Int64
}

// NewAppender creates the file if need be, for its owner alone. A relative path is fixed now, and %p stands for the ID of the process that writes.
// It waits for a pipe's reader as a shell does, and calls beforeLongWait if that takes time.
func NewAppender(path string, beforeLongWait func()) (*Appender, error) {
	whole, err := Absolute(path)
	if err != nil {
		return nil, err
	}
	a := &Appender{folder: strings.TrimSuffix(whole, path), path: path, isPerProcess: strings.Contains(path, processMark)}
	first, err := a.newTarget()
	if err != nil {
		return nil, err
	}
	err = first.open(-1)
	var status unix.Stat_t
	lacksReader := errors.Is(err, unix.ENXIO) && unix.Stat(unix.BytePtrToString(first.name), &status) == nil && isPipe(&status)
	for tries := 1; lacksReader; tries++ {
		if tries == 100 {
			beforeLongWait()
		}
		interval := unix.NsecToTimespec(int64(10 * time.Millisecond))
		_ = unix.Nanosleep(&interval, nil)
		err = first.open(-1)
		lacksReader = errors.Is(err, unix.ENXIO)
	}
	a.target.Store(first)
	return a, err
}

func (a *Appender) newTarget() (*target, error) {
	process := unix.Getpid()
	name, err := unix.BytePtrFromString(a.folder + withProcess(a.path, process))
	return &target{openFile: openFile{name: name, process: process, fd: -1}}, err
}

// Append writes text in one piece where the system allows.
func (a *Appender) Append(text []byte) error {
	// A host may close every descriptor, and later get our number for a file of its own. It cannot open
	// enough files to reach that number in this time, so the descriptor need not be checked more often.
	const trusted = 100 // microseconds
	t, now := a.target.Load(), time.Now().UnixMicro()
	if uint64(now-t.checked.Load()) > trusted || a.isPerProcess && t.process != unix.Getpid() {
		t = a.check(t)
		t.checked.Store(now)
	}
	err := t.write(text)
	if err != nil && errors.Is(err, unix.EBADF) {
		return a.check(t).write(text)
	}
	return err
}

// write blocks SIGPIPE and SIGXFSZ only if it could raise one, which saves system calls.
func (t *target) write(text []byte) error {
	if t.isPipe || limitsFileSize() {
		return writeAll(t.fd, text)
	}
	return writeWaiting(t.fd, text)
}

// check opens the file again if the host has closed it, if it has been deleted, or if this is a forked child and the path has %p.
func (a *Appender) check(old *target) *target {
	isOurs, isDeleted := old.file.check(old.fd)
	isChild := a.isPerProcess && old.process != unix.Getpid()
	if isOurs && !isDeleted && !isChild {
		return old
	}
	fresh, number := openFile{name: old.name, process: old.process}, -1
	if isChild {
		named, _ := a.newTarget()
		fresh.name, fresh.process = named.name, named.process
	}
	if isOurs {
		number = old.fd // Other threads may be about to write to it, so it is never closed.
	}
	if fresh.open(number) != nil && !isChild && (isOurs || old.fd < 0) {
		return old
	}
	if !a.target.CompareAndSwap(old, &target{openFile: fresh}) && !isOurs {
		_ = unix.Close(fresh.fd)
	}
	return a.target.Load()
}

// open opens the file and duplicates it onto number, or onto a high descriptor if number is -1.
func (t *openFile) open(number int) error {
	t.fd = -1
	fd, err := openName(t.name, unix.O_WRONLY|unix.O_APPEND|unix.O_CREAT, 0o600)
	if err != nil {
		return err
	}
	defer func() { _ = unix.Close(fd) }()
	var status unix.Stat_t
	if err = unix.Fstat(fd, &status); err != nil {
		return err
	}
	if number >= 0 {
		err = unix.Dup3(fd, number, unix.O_CLOEXEC)
	} else {
		number, err = duplicateHigh(fd)
	}
	if err == nil {
		t.fd, t.file, t.isPipe = number, openedFileOf(&status), isPipe(&status)
	}
	return err
}

func isPipe(status *unix.Stat_t) bool { return status.Mode&unix.S_IFMT == unix.S_IFIFO }
