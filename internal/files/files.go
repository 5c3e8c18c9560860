// Package files reads, appends to and maps files without disturbing the host
// process. On Linux that rules out package os, whose poller keeps descriptors.
package files

import (
	"errors"
	"io"
	"strconv"
	"strings"

	"clmux/internal/skip"
)

// Kind is what a path names, after following links.
type Kind int

// The kinds of path.
const (
	Absent Kind = iota
	Regular
	Folder
	Special
)

// ReadSmall returns the content of a regular file of at most limit bytes.
func ReadSmall(path string, limit int64) ([]byte, error) {
	file, size, err := OpenRegular(path)
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }()
	if size > limit {
		return nil, skip.Because(skip.TooLarge, strconv.FormatInt(size, 10)+" bytes is over "+strconv.FormatInt(limit>>10, 10)+" KiB")
	}
	content := make([]byte, size)
	n, err := file.ReadAt(content, 0)
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	}
	return content[:n], nil
}

// File is a file open for reading.
type File interface {
	io.ReaderAt
	io.Closer
}

func notRegular(kind Kind) error {
	if kind == Folder {
		return skip.Because(skip.NotRegular, "it is a folder")
	}
	return skip.Because(skip.NotRegular, "it is a pipe, socket or device")
}

const processMark = "%p"

func withProcess(path string, process int) string {
	return strings.ReplaceAll(path, processMark, strconv.Itoa(process))
}
