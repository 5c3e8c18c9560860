package dllsearch

import (
	"iter"
	"path/filepath"

	"golang.org/x/sys/windows"

	"clmux/internal/files"
	"clmux/internal/winapi"
)

// SystemFolder returns the system folder of this process's architecture.
func SystemFolder() string {
	folder, _ := windows.GetSystemDirectory()
	return folder
}

// PathFolders returns the folders of this process's PATH.
func PathFolders() []string {
	path, _ := windows.Getenv("PATH")
	return filepath.SplitList(path)
}

// DLLDirectory returns what this process gave SetDllDirectory, or "".
func DLLDirectory() string {
	length, _ := winapi.GetDllDirectory(0, nil)
	folder := make([]uint16, length+1)
	_, _ = winapi.GetDllDirectory(uint32(len(folder)), &folder[0])
	return windows.UTF16ToString(folder)
}

// Files yields the regular files of that name in the folders. It passes over
// relative folders, which depend on the current folder.
func Files(name string, folders []Place) iter.Seq[Place] {
	return func(yield func(Place) bool) {
		for _, place := range folders {
			if !filepath.IsAbs(place.Path) {
				continue
			}
			if place.Path = filepath.Join(place.Path, name); files.KindOf(place.Path) == files.Regular && !yield(place) {
				return
			}
		}
	}
}
