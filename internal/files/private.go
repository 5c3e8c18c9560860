package files

import "errors"

// ErrNotPrivate is the error for a folder or file that is not the current user's alone.
var ErrNotPrivate = errors.New("a folder or file is a link or of the wrong kind, or another user owns it or can write it")

// Access is how a file in a PrivateFolder is opened.
type Access int

// The kinds of access. A file is created for its owner alone.
const (
	ReadExisting Access = iota
	CreateNew
	UpdateOrCreate
)

// longestPrivateName is the most ASCII characters in the name of a file in a PrivateFolder.
const longestPrivateName = 64

// PrivateEntry is a regular file in a PrivateFolder.
type PrivateEntry struct {
	// Name is set only by Each, and is valid only during the visit.
	Name string
	Size int64
	// Modified is in nanoseconds since 1970.
	Modified int64
}
