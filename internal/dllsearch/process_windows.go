package dllsearch

import (
	"iter"
	"path/filepath"
	"slices"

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
	return Split(path)
}

// Allowed returns the folders that LoadLibraryEx would search with these arguments, except the current folder and
// relative ones. The result reflects SetDefaultDllDirectories and AddDllDirectory, whose effect no documented call
// reports.
func Allowed(library string, flags uint32) ([]string, error) {
	name, err := windows.UTF16PtrFromString(library)
	if err != nil {
		return nil, err
	}
	var path, packageFolders *uint16
	status, err := winapi.LdrGetDllPath(name, flags, &path, &packageFolders)
	if err != nil {
		return nil, err
	}
	if status != windows.STATUS_SUCCESS {
		return nil, status.Errno()
	}
	defer func() { _ = winapi.RtlReleasePath(path) }()
	return slices.DeleteFunc(Split(windows.UTF16PtrToString(path)), func(folder string) bool { return !filepath.IsAbs(folder) }), nil
}

// Files yields the regular files with that name in the folders. It skips relative folders, which depend on the
// current folder.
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
