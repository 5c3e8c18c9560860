package cachestore

import (
	"syscall"
	"unsafe"

	"clmux/internal/digest"
	"clmux/internal/files"
	"clmux/internal/native"
)

// spaceFor counts a file in whole blocks, as a disk does. That also bounds the number of entries.
func spaceFor(size int64) int64 {
	const block = 4096
	return (size + block - 1) &^ (block - 1)
}

func spaceOf(content []byte) int64 { return spaceFor(headerSize + int64(len(content))) }

// ledger is the usage file, while its lock is held. It spares most writes a listing of the folder. The file holds the
// totals, and then the least recently used entries of the last listing, with the oldest last.
type ledger struct {
	folder files.PrivateFolder
	file   files.PrivateFile
	totals
}

type totals struct {
	// space is never less than the entries take, wherever a writer is killed.
	space int64
	// queued counts the candidates that follow.
	queued int64
	check  int64
}

func (t totals) wantedCheck() int64 { return ^(t.space + t.queued) }

// candidate is an entry that may be dropped.
type candidate struct {
	name            entryName
	space, lastUsed int64
}

const (
	totalsSize, candidateSize = int64(unsafe.Sizeof(totals{})), int64(unsafe.Sizeof(candidate{}))
	mostQueued                = 1024
)

// add writes an entry, and keeps all of them within limit.
func (l *ledger) add(key *digest.Sum, content []byte, limit int64) (err error) {
	space := spaceOf(content)
	if err := l.shrinkTo(limit - space); err != nil {
		return err
	}
	if err := l.count(space); err != nil {
		return err
	}
	name := nameOf(key)
	replaced, _ := l.folder.Find(name.text())
	// A driver need not initialise every byte of a binary.
	native.Unchecked(func() { err = writeEntry(l.folder, key, content) })
	// If these fail, the next listing corrects the count.
	if err != nil {
		_ = l.count(-space)
	} else if replaced.Size > 0 {
		_ = l.count(-spaceFor(replaced.Size))
	}
	return err
}

func (l *ledger) count(space int64) error {
	l.space += space
	l.check = l.wantedCheck()
	return l.file.WriteAt(bytesOf(&l.totals), 0)
}

// shrinkTo drops the least recently used entries until the rest take at most target bytes.
func (l *ledger) shrinkTo(target int64) (err error) {
	isKnown := l.file.ReadAt(bytesOf(&l.totals), 0) == nil && l.check == l.wantedCheck() && l.space >= 0
	for isKnown && l.space > target {
		isKnown = l.dropQueued()
	}
	// Only the pages that are filled cost anything, so the first listing has room for most folders.
	for room, count := 0, 1<<15; !isKnown && count > room && err == nil; {
		room = count
		count, err = l.relist(room, target)
	}
	return err
}

// dropQueued drops the next candidate, unless it has been used since it was listed. It reports false if there is none,
// or if the folder no longer agrees with the ledger.
func (l *ledger) dropQueued() bool {
	var next candidate
	if l.queued--; l.queued < 0 || l.file.ReadAt(bytesOf(&next), totalsSize+l.queued*candidateSize) != nil || !isEntryName(next.name.text()) {
		return false
	}
	entry, isThere := l.folder.Find(next.name.text())
	if isThere && entry.Modified == next.lastUsed {
		next.space = spaceFor(entry.Size)
		l.drop(&next)
	}
	return isThere
}

func (l *ledger) drop(c *candidate) {
	if err := l.folder.Remove(c.name.text()); err == nil || files.IsAbsent(err) {
		l.space -= c.space
	}
}

// relist counts the entries, shrinks them to target and fills the queue. If there are more than room, it only counts them.
func (l *ledger) relist(room int, target int64) (count int, err error) {
	var scratch native.Scratch
	defer scratch.Release()
	block, ok := scratch.Take(room * int(candidateSize))
	if !ok {
		return 0, syscall.ENOMEM
	}
	all := native.SliceAt[candidate](block.Address, room)
	l.totals = totals{}
	err = l.folder.Each(func(file files.PrivateEntry) {
		if !isEntryName(file.Name) {
			return
		}
		if count < room {
			copy(all[count].name[:], file.Name)
			all[count].space, all[count].lastUsed = spaceFor(file.Size), file.Modified
		}
		l.space += spaceFor(file.Size)
		count++
	})
	if err != nil || count == 0 || count > room {
		return count, err
	}
	heap := all[:count]
	for i := count/2 - 1; i >= 0; i-- {
		siftDown(heap, i)
	}
	// This is a heapsort that stops early, so the queue grows down from the heap's end.
	for len(heap) > 0 && l.queued < mostQueued {
		last := len(heap) - 1
		heap[0], heap[last] = heap[last], heap[0]
		if l.space > target {
			l.drop(&heap[last])
		} else {
			l.queued++
		}
		heap = heap[:last]
		siftDown(heap, 0)
	}
	return count, l.file.WriteAt(native.BytesOf(all[len(heap):][:l.queued]), totalsSize)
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
