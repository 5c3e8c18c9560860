package registry

import (
	"path/filepath"
	"slices"
	"strconv"

	"golang.org/x/sys/unix"

	"clmux/internal/files"
	"clmux/internal/skip"
)

const (
	prefixVendors = systemFolder + "/vendors"
	// maxPrefixFolders keeps a link to a large tree from stalling every program of a prefix.
	maxPrefixFolders = 64
)

// prefixVendorFolders returns the vendors folder of the prefix in which the program is installed, and its subfolders.
// It omits the folders in searched.
func prefixVendorFolders(p Process, searched []string) (folders []string, refused []Entry) {
	// With a hard link, a user can make a privileged program appear to be installed anywhere.
	if p.Privileged || p.Executable == nil {
		return nil, nil
	}
	program := p.Executable()
	prefix := findPrefix(p, program)
	if prefix == "" {
		return nil, nil
	}
	if hasUntrustedEtc(prefix, program) {
		return nil, []Entry{{Origin: prefix + prefixVendors, Skip: skip.Because(skip.Ignored, "others can write to "+prefix+", and its etc belongs to another user")}}
	}
	// conda's ocl-icd-system is a link to the machine's folder, which CLMUX_SYSROOT may have replaced.
	return folderTree(prefix+prefixVendors, append(searched, prefixVendors))
}

// findPrefix returns the nearest prefix around a program that has a vendors folder, or "".
func findPrefix(p Process, program string) string {
	for folder := filepath.Dir(program); len(folder) > len("/"); folder = filepath.Dir(folder) {
		prefix := filepath.Dir(folder)
		// For programs under / and /usr, the configuration is the machine's /etc.
		if prefix == "/" || prefix == "/usr" || prefix == filepath.Clean(p.underSysroot("/usr")) {
			break
		}
		if holdsPrograms(filepath.Base(folder)) && files.KindOf(prefix+prefixVendors) == files.Folder {
			return prefix
		}
	}
	return ""
}

// holdsPrograms reports whether a prefix keeps its own programs under a folder of this
// name. It is false for envs, whose environments must not get the drivers of conda's base.
func holdsPrograms(name string) bool {
	switch name {
	case "bin", "sbin", "libexec", "lib", "lib32", "lib64", "share", "opt":
		return true
	default:
		return false
	}
}

// hasUntrustedEtc reports whether prefix is a shared folder such as /tmp, and its etc belongs to someone other than
// root, the current user and the program's owner.
func hasUntrustedEtc(prefix, program string) bool {
	var shared, etc, file unix.Stat_t
	if unix.Stat(prefix, &shared) != nil || unix.Lstat(prefix+"/etc", &etc) != nil {
		return true
	}
	if shared.Mode&(unix.S_IWOTH|unix.S_ISVTX) == 0 || etc.Uid == 0 || etc.Uid == uint32(unix.Geteuid()) {
		return false
	}
	return unix.Stat(program, &file) != nil || file.Uid != etc.Uid
}

// folderTree returns a folder and its subfolders, shallowest first so that their files mask deeper ones. It follows
// symbolic links, and skips excluded folders and those that it has already seen.
func folderTree(root string, excluded []string) (folders []string, refused []Entry) {
	var seen []folderIdentity
	isNew := func(path string) bool {
		identity, isFolder := identifyFolder(path)
		if !isFolder || slices.Contains(seen, identity) {
			return false
		}
		seen = append(seen, identity)
		return true
	}
	for _, folder := range excluded {
		isNew(folder)
	}
	if isNew(root) {
		folders = append(folders, root)
	}
	for i := 0; i < len(folders); i++ {
		names, _ := files.List(folders[i]) // The search for files reports a failure.
		for _, name := range names {
			if hasExtension(name, driverExtension) || !isNew(folders[i]+separator+name) {
				continue
			}
			if len(folders) == maxPrefixFolders {
				return folders, []Entry{{Origin: root, Skip: skip.Because(skip.TooLarge, "only the first "+strconv.Itoa(maxPrefixFolders)+" of its folders are searched")}}
			}
			folders = append(folders, folders[i]+separator+name)
		}
	}
	return folders, nil
}

// folderIdentity is equal for all the names of one folder.
type folderIdentity struct{ device, inode uint64 }

func identifyFolder(path string) (_ folderIdentity, isFolder bool) {
	var status unix.Stat_t
	isFolder = unix.Stat(path, &status) == nil && status.Mode&unix.S_IFMT == unix.S_IFDIR
	return folderIdentity{status.Dev, status.Ino}, isFolder
}
