package check

import (
	"cmp"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"clmux/internal/dllsearch"
	"clmux/internal/files"
)

// dllSearch simulates the DLL search of the program that is being checked. On other systems than Windows it looks in a
// Wine prefix or a copy of a Windows folder, and must match names case-insensitively itself.
type dllSearch struct {
	folders []dllsearch.Place
	// hasWindowsFolder is false if there is no Windows folder to search, as on Linux without a Wine prefix.
	hasWindowsFolder bool
	// system is the system folder of the program's architecture, or "".
	system string
	// override is the path given with --library. If set, every search for OpenCL.dll finds it.
	override string
	listings map[string][]string
}

func newDLLSearch(program, arch, root string) dllSearch {
	s := dllSearch{listings: map[string][]string{}}
	// A folder that the program passes to SetDllDirectory at run time cannot be known here.
	folders := dllsearch.Folders{Program: filepath.Dir(program)}
	if windows := s.windowsFolder(root); windows != "" {
		// Sysnative is how a 32-bit tool sees the real System32.
		special := cmp.Or(map[string]string{"386": "SysWOW64", "arm": "SysArm32"}[arch], "Sysnative")
		s.system = cmp.Or(s.child(windows, special), s.child(windows, "System32"))
		folders.System = s.system
		folders.System16, folders.Windows, s.hasWindowsFolder = s.child(windows, "System"), windows, true
	}
	folders.Current, _ = os.Getwd()
	if runtime.GOOS == "windows" {
		folders.Path = dllsearch.Split(os.Getenv("PATH"))
	}
	s.folders = folders.InOrder()
	return s
}

// leaveOutWindows takes out the folders that belong to this Windows, and not to the program. PATH names some of them again.
func (s *dllSearch) leaveOutWindows() {
	s.folders = slices.DeleteFunc(s.folders, func(place dllsearch.Place) bool { return place.OfWindows || place.Why == "PATH" })
	s.hasWindowsFolder = false
}

func (s dllSearch) windowsFolder(root string) string {
	switch prefix := os.Getenv("WINEPREFIX"); {
	case root != "":
		return s.child(root, "Windows")
	case runtime.GOOS == "windows":
		return os.Getenv("SystemRoot")
	case prefix != "":
		return s.child(filepath.Join(prefix, "drive_c"), "Windows")
	default:
		return ""
	}
}

// child returns the path of a name in a folder, in any letter case, or "".
func (s dllSearch) child(folder, name string) string {
	if folder == "" || strings.ContainsAny(name, `/\`) {
		return ""
	}
	if path := filepath.Join(folder, name); name != "" && files.KindOf(path) != files.Absent {
		return path
	}
	names, listed := s.listings[folder]
	if !listed && runtime.GOOS != "windows" {
		names, _ = files.List(folder)
		s.listings[folder] = names
	}
	if i := slices.IndexFunc(names, func(other string) bool { return strings.EqualFold(name, other) }); i >= 0 {
		return filepath.Join(folder, names[i])
	}
	return ""
}

// places returns the files of that name, in the order of the search.
func (s dllSearch) places(name string) []dllsearch.Place {
	if s.override != "" && name == openCLDLL {
		return []dllsearch.Place{{Path: s.override, Why: libraryFlag}}
	}
	var found []dllsearch.Place
	for _, place := range s.folders {
		place.Path = s.child(place.Path, name)
		if place.Path != "" && !slices.ContainsFunc(found, func(p dllsearch.Place) bool { return p.Path == place.Path }) {
			found = append(found, place)
		}
	}
	return found
}
