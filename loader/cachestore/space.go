package cachestore

import (
	"syscall"
	"unsafe"

	"clmux/internal/files"
	"clmux/internal/native"
)

// spaceFor counts a file in whole blocks, as a disk does. That also bounds the number of entries.
func spaceFor(size int64) int64 {
	const block = 4096
	return (size + block - 1) &^ (block - 1)
}

// reserve makes room for an entry, and counts it before it is written. The count is thus never too low, and the folder
// has to be listed only when the count reaches the limit or is lost.
func (s *Store) reserve(folder files.PrivateFolder, usage files.PrivateFile, space int64) (err error) {
	var record [2]int64 // the count and its complement
	isKnown := usage.ReadAt(native.BytesOf(record[:]), 0) == nil && record[0] == ^record[1] && record[0] >= 0
	used := record[0]
	if !isKnown || used > s.limit-space {
		// Freeing a sixteenth more spares the next writers a listing.
		if used, err = trim(folder, s.limit-s.limit/16-space); err != nil {
			return err
		}
	}
	record = [2]int64{used + space, ^(used + space)}
	return usage.WriteAt(native.BytesOf(record[:]), 0)
}

// candidate is an entry that may be dropped.
type candidate struct {
	name            entryName
	space, lastUsed int64
}

// trim drops the least recently used entries until the rest take at most target bytes, and returns what they take.
func trim(folder files.PrivateFolder, target int64) (used int64, err error) {
	// Only the pages that are filled cost anything, so the first try has room for most folders.
	for room, count := 0, 1<<15; count > room && err == nil; {
		room = count
		used, count, err = trimIfAtMost(room, folder, target)
	}
	return used, err
}

// trimIfAtMost only counts the entries if there are more than room.
func trimIfAtMost(room int, folder files.PrivateFolder, target int64) (used int64, count int, err error) {
	var scratch native.Scratch
	defer scratch.Release()
	block, ok := scratch.Take(room * int(unsafe.Sizeof(candidate{})))
	if !ok {
		return 0, 0, syscall.ENOMEM
	}
	all := native.SliceAt[candidate](block.Address, room)
	err = folder.Each(func(file files.PrivateEntry) {
		if !isEntryName(file.Name) {
			return
		}
		if count < room {
			copy(all[count].name[:], file.Name)
			all[count].space, all[count].lastUsed = spaceFor(file.Size), file.Modified
		}
		used += spaceFor(file.Size)
		count++
	})
	if err != nil || count > room {
		return used, count, err
	}
	heap := all[:count]
	for i := count/2 - 1; i >= 0; i-- {
		siftDown(heap, i)
	}
	for used > target && len(heap) > 0 {
		if err := folder.Remove(heap[0].name.text()); err == nil || files.IsAbsent(err) {
			used -= heap[0].space
		}
		heap[0], heap = heap[len(heap)-1], heap[:len(heap)-1]
		siftDown(heap, 0)
	}
	return used, count, nil
}

// siftDown restores a heap that has the least recently used entry first. Package slices would sort them all, and add
// relocations to every process.
func siftDown(heap []candidate, parent int) {
	for child := 2*parent + 1; child < len(heap); parent, child = child, 2*child+1 {
		if child+1 < len(heap) && heap[child+1].lastUsed < heap[child].lastUsed {
			child++
		}
		if heap[parent].lastUsed <= heap[child].lastUsed {
			return
		}
		heap[parent], heap[child] = heap[child], heap[parent]
	}
}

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
