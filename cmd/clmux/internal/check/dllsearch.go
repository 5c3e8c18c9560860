package check

import (
	"cmp"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"clmux/internal/files"
)

// dllPlace is a folder or file on the search path, and the rule that gives it.
type dllPlace struct {
	path, why string
	system    bool
}

// dllSearch is the standard search order for a desktop program.
type dllSearch struct {
	folders []dllPlace
	// seesWindows is false on another system with no Windows folder at hand.
	seesWindows bool
	// chosen stands in for every OpenCL.dll.
	chosen   string
	listings map[string][]string
}

func newDLLSearch(program, arch, root string) dllSearch {
	s := dllSearch{folders: []dllPlace{{path: filepath.Dir(program), why: "the program's folder"}}, listings: map[string][]string{}}
	if windows := s.windowsFolder(root); windows != "" {
		// Sysnative is how a 32-bit tool sees the real System32.
		special := "Sysnative"
		if arch == "386" {
			special = "SysWOW64"
		}
		system := cmp.Or(s.child(windows, special), s.child(windows, "System32"))
		s.seesWindows = true
		s.folders = append(s.folders, dllPlace{system, "the system folder", true},
			dllPlace{s.child(windows, "System"), "the 16-bit system folder", true}, dllPlace{windows, "the Windows folder", true})
	}
	if current, err := os.Getwd(); err == nil {
		s.folders = append(s.folders, dllPlace{path: current, why: "the current folder"})
	}
	if runtime.GOOS == "windows" {
		for _, folder := range filepath.SplitList(os.Getenv("PATH")) {
			s.folders = append(s.folders, dllPlace{path: folder, why: "PATH"})
		}
	}
	return s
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
func (s dllSearch) places(name string) []dllPlace {
	if s.chosen != "" && name == openCLDLL {
		return []dllPlace{{path: s.chosen, why: chosenByFlag}}
	}
	var found []dllPlace
	for _, place := range s.folders {
		place.path = s.child(place.path, name)
		if place.path != "" && !slices.ContainsFunc(found, func(p dllPlace) bool { return p.path == place.path }) {
			found = append(found, place)
		}
	}
	return found
}
