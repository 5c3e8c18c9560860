package files

import "golang.org/x/sys/unix"

// Shared is a small file that several processes write, each under a numbered lock. A lock ends with its process.
type Shared struct {
	path       string
	fd         int
	file       openedFile
	limitsSize bool
}

// Open opens or creates the file, for its owner alone, and returns its size.
func (s *Shared) Open(path string) (size int64, err error) {
	s.path, s.fd = path, -1
	fd, err := Uninterrupted(func() (int, error) {
		return unix.Open(path, unix.O_RDWR|unix.O_CREAT|unix.O_NOFOLLOW|unix.O_NONBLOCK|unix.O_NOCTTY|unix.O_CLOEXEC, 0o600)
	})
	if err == nil && fd <= unix.Stderr { // What a driver prints must not land in the file.
		low := fd
		fd, err = unix.FcntlInt(uintptr(low), unix.F_DUPFD_CLOEXEC, unix.Stderr+1)
		_ = unix.Close(low)
	}
	if err != nil {
		return 0, err
	}
	var status unix.Stat_t
	if err = unix.Fstat(fd, &status); err != nil || kindOf(&status) != Regular || isAmongLastDescriptors(fd) {
		_ = unix.Close(fd)
		return 0, unix.EINVAL
	}
	s.fd, s.file, s.limitsSize = fd, openedFileOf(&status), limitsFileSize()
	return status.Size, nil
}

// isAmongLastDescriptors reports whether keeping a descriptor might leave a driver without one.
func isAmongLastDescriptors(fd int) bool {
	const spare = 8
	var limit unix.Rlimit
	return unix.Getrlimit(unix.RLIMIT_NOFILE, &limit) == nil && uint64(fd)+spare >= limit.Cur
}

// Read fills as much of a buffer as the file holds at an offset.
func (s *Shared) Read(buffer []byte, offset int64) { _, _ = Descriptor(s.fd).ReadAt(buffer, offset) }

// Write writes at an offset. It opens the file again if need be.
func (s *Shared) Write(data []byte, offset int64) error {
	if isOurs, _ := s.file.check(s.fd); !isOurs {
		if _, err := s.Open(s.path); err != nil {
			return err
		}
	}
	write := func() error {
		_, err := Uninterrupted(func() (int, error) { return unix.Pwrite(s.fd, data, offset) })
		return err
	}
	if s.limitsSize {
		return withoutSignals(write)
	}
	return write()
}

// TryLock takes a lock, unless another process holds it and one of the two wants it exclusively. A forked child does not inherit it.
func (s *Shared) TryLock(number int, exclusive bool) bool {
	if exclusive {
		return s.setLock(number, unix.F_WRLCK)
	}
	return s.setLock(number, unix.F_RDLCK)
}

// Unlock releases a lock.
func (s *Shared) Unlock(number int) { s.setLock(number, unix.F_UNLCK) }

func (s *Shared) setLock(number int, kind int16) bool {
	return unix.FcntlFlock(uintptr(s.fd), unix.F_SETLK, &unix.Flock_t{Type: kind, Start: int64(number), Len: 1}) == nil
}

// Close releases every lock.
func (s *Shared) Close() { s.file.closeIfOurs(s.fd) }
