// Package cachestore keeps the cache of built programs, in a folder that only its owner can change:
//
//	KEY          an entry, named for its key in hexadecimal. Its time of modification is that of its last use
//	usage        the space that the entries take, and which to drop next. A writer holds this file's lock
//	unfinished   the entry that is being written. The next writer replaces one that a killed process left
//
// Readers take no lock. Nothing is flushed to the disk, since an entry is checked whenever it is read. After New, no
// method allocates or keeps a descriptor, and any thread may call one.
package cachestore

import (
	"errors"
	"path/filepath"
	"sync/atomic"

	"clmux/internal/digest"
	"clmux/internal/files"
	"clmux/internal/native"
	"clmux/registry"
)

const usageName, unfinishedName = "usage", "unfinished"

// Errors of Write, beside the system's and files.ErrNotPrivate.
var (
	ErrTooLarge = errors.New("the entry is larger than cache_limit")
	ErrBusy     = errors.New("another writer holds the cache's lock")
)

// Store is one folder of entries.
type Store struct {
	path  files.PrivatePath
	limit int64
	// isStuck is set while the last wait for the lock was in vain.
	isStuck atomic.Bool
}

// FolderOf returns the folder of a process's cache, or "" if it has none.
func FolderOf(process registry.Process) string {
	if parent := process.CacheFolder(); parent != "" {
		return filepath.Join(parent, "programs")
	}
	return ""
}

// New returns the store in an absolute folder, whose entries may take limit bytes. It creates nothing.
// With the folder "", every read misses and every write fails.
func New(folder string, limit int64) *Store {
	s := native.Make[Store]()
	s.path, s.limit = files.NewPrivatePath(folder), limit
	return s
}

// Read calls use with an entry's content, and reports whether there was one. It removes an entry that is damaged.
// The content is aligned to 8 bytes, may be given to C, and is valid until use returns. No file is open meanwhile.
func (s *Store) Read(key digest.Sum, use func(content []byte)) bool {
	folder, err := s.path.Open()
	if err != nil {
		return false
	}
	var scratch native.Scratch
	defer scratch.Release()
	content, isFound := readEntry(folder, &key, &scratch)
	folder.Close()
	if isFound {
		use(content)
	}
	return isFound
}

// Write adds or replaces an entry, and drops the least recently used ones if it needs their room.
func (s *Store) Write(key digest.Sum, content []byte) error {
	if spaceOf(content) > s.limit {
		return ErrTooLarge
	}
	folder, err := s.path.Open()
	if files.IsAbsent(err) {
		if err = s.path.Make(); err == nil {
			folder, err = s.path.Open()
		}
	}
	if err != nil {
		return err
	}
	defer folder.Close()
	usage, _, err := folder.Open(usageName, files.UpdateOrCreate)
	if err != nil {
		return err
	}
	defer func() { _ = usage.Close() }()
	if err := s.lock(usage); err != nil {
		return err
	}
	defer usage.Unlock()
	book := ledger{folder: folder, file: usage}
	return book.add(&key, content, s.limit)
}

// Remove drops an entry, if there is one.
func (s *Store) Remove(key digest.Sum) {
	if folder, err := s.path.Open(); err == nil {
		name := nameOf(&key)
		_ = folder.Remove(name.text()) // One that stays is refused again.
		folder.Close()
	}
}
