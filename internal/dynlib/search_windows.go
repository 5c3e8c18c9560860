package dynlib

import (
	"cmp"
	"path/filepath"
	"strings"

	"golang.org/x/sys/windows"

	"clmux/internal/dllsearch"
	"clmux/internal/files"
)

// Locate returns the file that Open would load, or "" for a bare name that is
// nowhere. The search is that of LoadLibrary without the current folder.
func Locate(name string) string {
	if filepath.Ext(name) == "" && (isBare(name) || files.KindOf(name) == files.Absent) {
		name += ".dll"
	}
	if !isBare(name) {
		return name
	}
	if path := loadedPath(name); path != "" {
		return path
	}
	return findIn(name, searchFolders())
}

func isBare(name string) bool { return !strings.ContainsAny(name, `\/:`) }

// searchFolders leaves out the current folder, where anyone may have put a
// library, and the 16-bit system folder.
func searchFolders() []dllsearch.Place {
	windowsFolder, _ := windows.GetSystemWindowsDirectory()
	return dllsearch.Folders{
		Program: filepath.Dir(Library(0).Path()), DLLDirectory: dllsearch.DLLDirectory(),
		System: dllsearch.SystemFolder(), Windows: windowsFolder, Path: dllsearch.PathFolders(),
	}.InOrder()
}

// findIn returns the first file that this process could load. If there is none
// it returns the first file of that name, so that its fault can be reported.
func findIn(name string, folders []dllsearch.Place) string {
	first := ""
	for file := range dllsearch.Files(name, folders) {
		if checkImage(file.Path) == nil {
			return file.Path
		}
		first = cmp.Or(first, file.Path)
	}
	return first
}
