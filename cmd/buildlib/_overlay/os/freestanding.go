// Package os declares only what path/filepath needs in order to compile. The standard
// package's files have finalizers and join the poller, so none of it can run.
package os

import (
	"internal/filepathlite"
	"io/fs"
	_ "unsafe" // for go:linkname
)

const (
	PathSeparator     = filepathlite.Separator
	PathListSeparator = filepathlite.ListSeparator
)

func IsPathSeparator(c uint8) bool { return filepathlite.IsPathSeparator(c) }

type File interface {
	Close() error
	Readdirnames(n int) ([]string, error)
}

// The build fails if any of these is linked.

func Getwd() (_ string, _ error)                { needsScheduler(); return }
func Lstat(string) (_ fs.FileInfo, _ error)     { needsScheduler(); return }
func Open(string) (_ File, _ error)             { needsScheduler(); return }
func ReadDir(string) (_ []fs.DirEntry, _ error) { needsScheduler(); return }
func Readlink(string) (_ string, _ error)       { needsScheduler(); return }
func Stat(string) (_ fs.FileInfo, _ error)      { needsScheduler(); return }

//go:linkname needsScheduler runtime.freestandingNeedsScheduler
func needsScheduler()
