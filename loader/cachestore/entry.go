package cachestore

import (
	"encoding/binary"
	"math"
	"math/bits"
	"strings"
	"unsafe"

	"clmux/internal/digest"
	"clmux/internal/files"
	"clmux/internal/native"
)

// header precedes an entry's content. Every target is little-endian.
type header struct {
	format           [8]byte
	key              digest.Sum
	length, checksum uint64
}

const (
	format     = "clmuxbp1"
	headerSize = int64(unsafe.Sizeof(header{}))
)

func headerOf(key *digest.Sum, content []byte) header {
	h := header{key: *key, length: uint64(len(content)), checksum: checksum(content)}
	copy(h.format[:], format)
	return h
}

func bytesOf[T any](record *T) []byte { return native.BytesOf(unsafe.Slice(record, 1)) }

// checksum finds accidental damage, which is all that a private file can suffer. SHA-256 would take 4 ms for each MiB.
// Each step is a bijection, so it notices every change within one word.
func checksum(content []byte) uint64 {
	const odd, otherOdd = 0x9E3779B97F4A7C15, 0xD1342543DE82EF95
	mix := func(sum, word uint64) uint64 { return bits.RotateLeft64(sum+word*otherOdd, 31) * odd }
	sum := uint64(odd)
	for ; len(content) >= 8; content = content[8:] {
		sum = mix(sum, binary.LittleEndian.Uint64(content))
	}
	for _, last := range content {
		sum = mix(sum, uint64(last))
	}
	return sum
}

// entryName is a key in hexadecimal.
type entryName [2 * len(digest.Sum{})]byte

const hexDigits = "0123456789abcdef"

func nameOf(key *digest.Sum) (name entryName) {
	for i, b := range key {
		name[2*i], name[2*i+1] = hexDigits[b>>4], hexDigits[b&15]
	}
	return name
}

func (n *entryName) text() string { return unsafe.String(&n[0], len(n)) }

func isEntryName(name string) bool {
	return len(name) == len(entryName{}) && strings.TrimLeft(name, hexDigits) == ""
}

func readEntry(folder files.PrivateFolder, key *digest.Sum, scratch *native.Scratch) (content []byte, isFound bool) {
	name := nameOf(key)
	file, size, err := folder.Open(name.text(), files.ReadExisting)
	if err != nil {
		return nil, false
	}
	content, isFound, isDamaged := readContent(file, size-headerSize, key, scratch)
	if isFound {
		file.Touch()
	}
	_ = file.Close()
	if isDamaged {
		_ = folder.Remove(name.text()) // The next write replaces it anyway.
	}
	return content, isFound
}

// readContent finds neither content nor damage if memory is short.
func readContent(file files.PrivateFile, length int64, key *digest.Sum, scratch *native.Scratch) (content []byte, isFound, isDamaged bool) {
	var stored header
	if file.ReadAt(bytesOf(&stored), 0) != nil || stored.length != uint64(length) {
		return nil, false, true
	}
	if stored.length > math.MaxInt {
		return nil, false, false
	}
	block, ok := scratch.Take(int(length))
	if !ok {
		return nil, false, false
	}
	isFound = file.ReadAt(block.Bytes(), headerSize) == nil && stored == headerOf(key, block.Bytes())
	return block.Bytes(), isFound, !isFound
}

// writeEntry needs the lock.
func writeEntry(folder files.PrivateFolder, key *digest.Sum, content []byte) error {
	_ = folder.Remove(unfinishedName) // There is seldom one.
	file, _, err := folder.Open(unfinishedName, files.CreateNew)
	if err != nil {
		return err
	}
	h, name := headerOf(key, content), nameOf(key)
	if err = file.WriteAt(bytesOf(&h), 0); err == nil {
		err = file.WriteAt(content, headerSize)
	}
	if closing := file.Close(); err == nil {
		err = closing
	}
	if err == nil {
		err = folder.Rename(unfinishedName, name.text())
	}
	if err != nil {
		_ = folder.Remove(unfinishedName)
	}
	return err
}
