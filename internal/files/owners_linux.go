package files

import (
	"path/filepath"
	"strings"

	"golang.org/x/sys/unix"
)

// OpenToOthers returns a file or folder on the way to an absolute path that someone other than root can change, or "".
// If top is not "", it stands for /. The folders above it are then not checked, and the current user counts as root.
func OpenToOthers(path, top string) string {
	linksLeft := mostLinks
	return openToOthers(path, filepath.Clean(top+"/"), &linksLeft)
}

func openToOthers(path, top string, linksLeft *int) string {
	// Dir would resolve ".." without regard to links.
	for ; path != "" && !strings.HasPrefix(top+"/", path+"/"); path = path[:max(0, strings.LastIndexByte(path, '/'))] {
		var status unix.Stat_t
		if unix.Lstat(path, &status) != nil {
			return path
		}
		if status.Mode&unix.S_IFMT != unix.S_IFLNK {
			isTrusted := func(id uint32, own int) bool { return id == 0 || top != "/" && id == uint32(own) }
			if !isTrusted(status.Uid, unix.Geteuid()) || status.Mode&unix.S_IWOTH != 0 || status.Mode&unix.S_IWGRP != 0 && !isTrusted(status.Gid, unix.Getegid()) {
				return path
			}
			continue
		}
		target, err := followLink(path)
		if *linksLeft--; err != nil || *linksLeft < 0 {
			return path
		}
		if open := openToOthers(target, top, linksLeft); open != "" {
			return open
		}
	}
	return ""
}

// MakePrivateFolder creates a folder if it is absent, and reports whether it is this user's and closed to others. It creates
// nothing in a folder of another user, such as the one that su leaves in XDG_RUNTIME_DIR.
func MakePrivateFolder(path string) bool {
	var status unix.Stat_t
	if unix.Lstat(path, &status) != nil {
		if unix.Stat(filepath.Dir(path), &status) != nil || status.Uid != uint32(unix.Geteuid()) {
			return false
		}
		_ = unix.Mkdir(path, 0o700) // Another process may have been first.
		if unix.Lstat(path, &status) != nil {
			return false
		}
	}
	return isPrivate(&status, Folder)
}

func isPrivate(status *unix.Stat_t, kind Kind) bool {
	return kindOf(status) == kind && status.Uid == uint32(unix.Geteuid()) && status.Mode&(unix.S_IWGRP|unix.S_IWOTH) == 0
}
