package cachestore

import "clmux/internal/files"

// Usage returns the number of entries, and the space that they take. It fails if the usage file would stop a writer.
func (s *Store) Usage() (entries int, space int64, err error) {
	if folder, err := s.path.Open(); err == nil {
		defer folder.Close()
		if err := checkUsage(folder); err != nil {
			return 0, 0, err
		}
	}
	return s.tally(func(files.PrivateFolder, string) error { return nil })
}

// Clear removes the entries, and returns their number and space. A usage file that works stays, since writers may hold its
// lock. Its count is then too high, which the next listing corrects.
func (s *Store) Clear() (entries int, space int64, err error) {
	if folder, err := s.path.Open(); err == nil {
		defer folder.Close()
		_ = folder.Remove(unfinishedName) // It is seldom there.
		if checkUsage(folder) != nil {
			_ = folder.Remove(usageName) // If this fails, Usage still says why.
		}
	}
	return s.tally(files.PrivateFolder.Remove)
}

func checkUsage(folder files.PrivateFolder) error {
	usage, _, err := folder.Open(usageName, files.ReadExisting)
	if files.IsAbsent(err) {
		return nil
	} else if err != nil {
		return err
	}
	return usage.Close()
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
