package doctor

import (
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"clmux/cmd/clmux/internal/diagnosis/known"
	"clmux/cmd/clmux/internal/diagnosis/survey"
	"clmux/internal/files"
	"clmux/internal/skip"
)

// otherPlaces returns a change for each place off the search path that has a missing library or dependency.
func (e *examination) otherPlaces(c cure) (changes []cure) {
	fault := c.outcome.Fault()
	switch {
	case progressOf(c.outcome) == notFound:
		for _, path := range e.seekDriver(c) {
			change := c.then("It is installed at "+path+".", "register it by that path")
			change.request.Drivers[0].Library = path
			changes = append(changes, change)
		}
	case fault != nil && fault.Reason == skip.MissingDependency && fault.Missing != "" && !filepath.IsAbs(fault.Missing):
		variable := map[string]string{"linux": "LD_LIBRARY_PATH", "windows": "PATH"}[runtime.GOOS]
		for _, path := range filesNamed(fault.Missing, e.foldersNear(c)) {
			folders := filepath.SplitList(c.request.Getenv(variable))
			folders = slices.Concat(folders, e.keepingLoader(folders, filepath.Dir(path)), []string{filepath.Dir(path)})
			changes = append(changes, c.then(fault.Missing+" is in "+filepath.Dir(path)+", off the search path.", "add to "+variable,
				variable+"="+strings.Join(folders, string(filepath.ListSeparator))))
		}
	}
	return changes
}

// keepingLoader returns the folder of the loader in use, if one in a folder that is added to LD_LIBRARY_PATH would take its place.
func (e *examination) keepingLoader(folders []string, added string) []string {
	for _, name := range survey.LoaderNames {
		if found := e.machine.Find(name); runtime.GOOS == "linux" && len(found) > 0 && len(filesNamed(name, []string{added})) > 0 {
			if folder := filepath.Dir(found[0].Path); !slices.Contains(folders, folder) {
				return []string{folder}
			}
		}
	}
	return nil
}

// seekDriver also finds a library whose name had a version in it, after an update.
func (e *examination) seekDriver(c cure) []string {
	name, folders := filepath.Base(c.entry().Library), e.foldersNear(c)
	paths := e.copiesOf(name, folders)
	if stem, _, isELF := strings.Cut(name, ".so"); isELF {
		for _, folder := range folders {
			entries, _ := os.ReadDir(folder)
			for _, entry := range entries {
				// The shortest name with a version is the one that outlasts updates.
				if version, isIt := strings.CutPrefix(entry.Name(), stem+".so"); isIt && strings.Trim(version, ".0123456789") == "" && version != "" {
					paths = append(paths, filepath.Join(folder, entry.Name()))
				}
			}
		}
	}
	return distinctFiles(paths)
}

// copiesOf returns the files of a name on the search path, and then in some folders.
func (e *examination) copiesOf(name string, folders []string) []string {
	var paths []string
	for _, found := range e.machine.Find(name) {
		paths = append(paths, found.Path)
	}
	return distinctFiles(append(paths, filesNamed(name, folders)...))
}

// foldersNear returns those around a driver's entry and its library, and then its vendor's usual ones.
func (e *examination) foldersNear(c cure) []string {
	entry := c.entry()
	var paths, folders []string
	if entry.File != "" {
		paths = append(paths, entry.Origin)
	}
	if filepath.IsAbs(entry.Library) {
		paths = append(paths, entry.Library)
	} else if found := e.machine.Find(entry.Library); len(found) > 0 {
		paths = append(paths, found[0].Path)
	}
	for _, path := range paths {
		for file := range files.Links(path) {
			folder, _ := filepath.Abs(filepath.Dir(file))
			folders = append(folders, folder)
			folders = slices.Concat(folders, known.Glob(folder, "lib*"), known.Glob(filepath.Dir(folder), "lib*"))
		}
	}
	folders = slices.DeleteFunc(folders, func(folder string) bool { return files.KindOf(folder) != files.Folder })
	return slices.Concat(folders, known.UsualFolders(c.known(), e.machine.Root()))
}

func filesNamed(name string, folders []string) []string {
	var paths []string
	for _, folder := range folders {
		paths = append(paths, filepath.Join(folder, name))
	}
	return distinctFiles(paths)
}

// distinctFiles keeps the first name of each regular file.
func distinctFiles(paths []string) []string {
	var seen []os.FileInfo
	return slices.DeleteFunc(paths, func(path string) bool {
		info, err := os.Stat(path)
		if err != nil || !info.Mode().IsRegular() || slices.ContainsFunc(seen, func(other os.FileInfo) bool { return os.SameFile(info, other) }) {
			return true
		}
		seen = append(seen, info)
		return false
	})
}
