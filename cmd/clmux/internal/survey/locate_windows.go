package survey

import (
	"os"
	"path/filepath"

	"golang.org/x/sys/windows"

	"clmux/internal/files"
)

// Find returns every file that an ordinary program's search for a library would
// meet, past the program's own folder. It loads the first.
func (m *Machine) Find(name string) []Found {
	system, _ := windows.GetSystemDirectory()
	folders := []Found{{system, "the system folder"}}
	for _, folder := range filepath.SplitList(os.Getenv("PATH")) {
		folders = append(folders, Found{folder, "PATH"})
	}
	if filepath.IsAbs(name) {
		folders = []Found{{"", "its path"}}
	}
	var found []Found
	for _, folder := range folders {
		if path := filepath.Join(folder.Path, name); filepath.IsAbs(path) && files.KindOf(path) == files.Regular {
			found = append(found, Found{path, folder.Why})
		}
	}
	return found
}
