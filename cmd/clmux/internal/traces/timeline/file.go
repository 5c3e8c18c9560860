package timeline

import (
	"cmp"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"clmux/internal/files"
	"clmux/internal/tracefile"
)

// File is where a timeline is written. A regular file is written under a temporary name, and replaced only by Commit.
type File struct {
	file *os.File
	// path is the name that the user gave. target is the file to replace, or "" if file is written in place.
	path, target string
}

// Create opens the destination of the timeline of some traces. It refuses to write over any trace.
func Create(path string, traces []string) (*File, error) {
	f := &File{path: path}
	if err := f.open(traces); err != nil {
		return nil, f.describe(err)
	}
	return f, nil
}

func (f *File) open(traces []string) (err error) {
	if files.KindOf(f.path) == files.Special {
		// If a FIFO were opened for reading too, writes would block forever, and not fail, once its reader has gone.
		f.file, err = os.OpenFile(f.path, os.O_WRONLY, 0)
		return err
	}
	links := slices.Collect(files.Links(f.path))
	target := links[len(links)-1]
	if resolved, err := filepath.EvalSymlinks(target); err == nil { // Links follows none on Windows.
		target = resolved
	}
	// An empty or damaged trace is known only by its name, and a timeline of that name would be read as a trace.
	if strings.HasSuffix(f.path, tracefile.Ending) || strings.HasSuffix(target, tracefile.Ending) {
		return errors.New("names that end in " + tracefile.Ending + " are for traces; give the timeline another")
	}
	if err := checkReplaceable(f.path, traces); err != nil {
		return err
	}
	if slices.ContainsFunc(links, isDescriptor) {
		return f.openDescriptor()
	}
	folder, _ := filepath.Split(target)
	f.target = target
	f.file, err = os.CreateTemp(cmp.Or(folder, "."), "clmux-timeline-*.partial")
	return err
}

// checkReplaceable fails if path is a trace, or may be one, or is read-only. A rename would replace it regardless.
func checkReplaceable(path string, traces []string) error {
	old, err := os.OpenFile(path, os.O_RDWR, 0)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	defer old.Close()
	start, err := io.ReadAll(io.LimitReader(old, int64(len(tracefile.Magic))))
	if string(start) == tracefile.Magic || slices.ContainsFunc(traces, func(trace string) bool { return isSameFile(old, trace) }) {
		return errors.New("it is a trace; give the timeline another name")
	}
	return err
}

func isSameFile(file *os.File, path string) bool {
	opened, openedErr := file.Stat()
	named, namedErr := os.Stat(path)
	return openedErr == nil && namedErr == nil && os.SameFile(opened, named)
}

// isDescriptor reports whether a path is an entry of /proc/PID/fd, to which /dev/stdout and /dev/fd lead.
func isDescriptor(path string) bool {
	folder, _ := filepath.EvalSymlinks(filepath.Dir(path))
	return strings.HasPrefix(folder, "/proc/") && filepath.Base(folder) == "fd"
}

// openDescriptor opens a regular file that the caller has open, and so would not see a replacement of.
func (f *File) openDescriptor() (err error) {
	if isSameFile(os.Stdout, f.path) {
		f.file = os.Stdout // With an offset of its own, the timeline would be overwritten by the summary.
	} else if f.file, err = os.OpenFile(f.path, os.O_WRONLY|os.O_APPEND, 0); err != nil {
		return err
	}
	_ = f.file.Chmod(0o600) // The file may be another user's, as under sudo.
	return nil
}

// IsTemporary reports whether a file would be left behind without Commit or Discard.
func (f *File) IsTemporary() bool { return f.target != "" }

func (f *File) Write(data []byte) (int, error) {
	n, err := f.file.Write(data)
	return n, f.describe(err)
}

// Commit puts the timeline in its place. If that fails, the earlier file is unchanged.
func (f *File) Commit() error {
	if !f.IsTemporary() {
		return f.describe(f.close())
	}
	err := cmp.Or(f.file.Sync(), f.close())
	if err == nil {
		err = os.Rename(f.file.Name(), f.target)
	}
	if err != nil {
		f.Discard()
	}
	return f.describe(err)
}

// Discard closes the file, and removes it if it is temporary. Another goroutine may be using the File.
func (f *File) Discard() {
	_ = f.close() // Windows does not remove an open file.
	if f.IsTemporary() {
		_ = os.Remove(f.file.Name())
	}
}

func (f *File) close() error {
	if f.file == os.Stdout {
		return nil
	}
	return f.file.Close()
}

// describe makes an error name the user's path, and not the temporary file.
func (f *File) describe(err error) error {
	if err == nil {
		return nil
	}
	return &fs.PathError{Op: "write", Path: f.path, Err: cmp.Or(errors.Unwrap(err), err)}
}
