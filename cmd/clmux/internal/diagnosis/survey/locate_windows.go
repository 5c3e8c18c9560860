package survey

import (
	"path/filepath"

	"golang.org/x/sys/windows"

	"clmux/cmd/clmux/internal/shared/install"
	"clmux/internal/dllsearch"
	"clmux/internal/files"
)

// LoaderNames are those by which programs ask for a loader.
var LoaderNames = []string{install.LibraryName}

// findFor is Find for a program, or with "" an ordinary one. The current folder is left out.
func (m *Machine) findFor(program, name string) []Found {
	if filepath.IsAbs(name) {
		if files.KindOf(name) != files.Regular {
			return nil
		}
		return []Found{{filepath.Clean(name), "its path"}}
	}
	folders := dllsearch.Folders{System: dllsearch.SystemFolder(), Path: dllsearch.PathFolders()}
	if folders.Windows, _ = windows.GetSystemWindowsDirectory(); folders.Windows != "" {
		folders.System16 = filepath.Join(folders.Windows, "System")
	}
	if program != "" {
		folders.Program = filepath.Dir(program)
	}
	var found []Found
	for file := range dllsearch.Files(name, folders.InOrder()) {
		if !isForeign(file.Path) {
			found = append(found, Found{file.Path, file.Why})
		}
	}
	return found
}
