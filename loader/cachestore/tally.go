package cachestore

import "clmux/internal/files"

// Usage returns the number of entries, and the space that they take.
func (s *Store) Usage() (entries int, space int64, err error) {
	return s.tally(func(files.PrivateFolder, string) error { return nil })
}

// Clear removes the store's own files, and returns the number of entries that it removed and their space.
func (s *Store) Clear() (entries int, space int64, err error) {
	entries, space, err = s.tally(files.PrivateFolder.Remove)
	if folder, err := s.path.Open(); err == nil {
		_, _ = folder.Remove(unfinishedName), folder.Remove(usageName) // Either may be absent.
		folder.Close()
	}
	return entries, space, err
}

// tally counts the entries on which an action succeeds. A folder that is absent has none.
func (s *Store) tally(act func(folder files.PrivateFolder, name string) error) (entries int, space int64, failure error) {
	folder, err := s.path.Open()
	if files.IsAbsent(err) {
		return 0, 0, nil
	} else if err != nil {
		return 0, 0, err
	}
	defer folder.Close()
	err = folder.Each(func(file files.PrivateEntry) {
		if !isEntryName(file.Name) {
			return
		}
		if err := act(folder, file.Name); err == nil {
			entries, space = entries+1, space+spaceFor(file.Size)
		} else if !files.IsAbsent(err) {
			failure = err
		}
	})
	if err != nil {
		failure = err
	}
	return entries, space, failure
}
