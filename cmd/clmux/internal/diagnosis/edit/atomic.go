package edit

import (
	"crypto/rand"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"time"
)

// followLinks returns the file that a path leads to, which need not exist yet.
func followLinks(path string) (string, error) {
	const maxLinks = 40
	for range maxLinks {
		target, err := os.Readlink(path)
		if err != nil {
			return path, nil
		}
		if !filepath.IsAbs(target) {
			folder, err := filepath.EvalSymlinks(filepath.Dir(path))
			if err != nil {
				return "", err
			}
			target = filepath.Join(folder, target)
		}
		path = target
	}
	return "", errors.New(path + ": too many links")
}

const temporaryPrefix = ".clmux-"

var temporaryName = regexp.MustCompile(`^` + regexp.QuoteMeta(temporaryPrefix) + `[A-Z2-7]{26,}$`)

// removeLeftovers removes the temporary files of edits that were killed, if they are older than age.
func removeLeftovers(folder string, age time.Duration) {
	entries, _ := os.ReadDir(folder)
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil && temporaryName.MatchString(entry.Name()) && (age == 0 || time.Since(info.ModTime()) > age) {
			_ = os.Remove(filepath.Join(folder, entry.Name())) // The next edit tries again.
		}
	}
}

// replaceFile writes a file so that a reader sees all of the old one or all of
// the new. The new one has the owner and permissions of the old.
func replaceFile(path string, content []byte) (err error) {
	if path, err = followLinks(path); err != nil {
		return err
	}
	old, err := os.Stat(path)
	mode := fs.FileMode(0o644)
	switch {
	case err == nil:
		// Check write permission first, since rename would replace even a read-only file.
		probe, err := os.OpenFile(path, os.O_WRONLY, 0)
		if err != nil {
			return err
		}
		probe.Close()
		mode = old.Mode().Perm()
	case !errors.Is(err, fs.ErrNotExist):
		return err
	}
	// A symbolic link may lead out of the locked folder, to one where another edit is running, so keep recent files.
	removeLeftovers(filepath.Dir(path), time.Minute)
	partial, err := os.OpenFile(filepath.Join(filepath.Dir(path), temporaryPrefix+rand.Text()), os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return &fs.PathError{Op: "write", Path: path, Err: errors.Unwrap(err)}
	}
	defer os.Remove(partial.Name())
	_, err = partial.Write(content)
	if old != nil {
		err = errors.Join(err, copyAccess(partial, old))
	}
	if err = errors.Join(err, partial.Sync(), partial.Close()); err != nil {
		return err
	}
	return os.Rename(partial.Name(), path)
}
