package survey

import (
	"path/filepath"

	"clmux/internal/dllsearch"
	"clmux/internal/files"
)

// Find returns every file that an ordinary program's search for a library would
// meet in the system folder and on PATH. It loads the first. The folders that
// differ from one program to the next are left out.
func (m *Machine) Find(name string) []Found {
	if filepath.IsAbs(name) {
		if files.KindOf(name) != files.Regular {
			return nil
		}
		return []Found{{filepath.Clean(name), "its path"}}
	}
	folders := dllsearch.Folders{System: dllsearch.SystemFolder(), Path: dllsearch.PathFolders()}
	var found []Found
	for file := range dllsearch.Files(name, folders.InOrder()) {
		found = append(found, Found{file.Path, file.Why})
	}
	return found
}
