package dynlib

import (
	"path/filepath"
	"strings"

	"golang.org/x/sys/windows"

	"clmux/internal/files"
	"clmux/internal/native"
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

func systemFolder() string {
	folder, _ := windows.GetSystemDirectory()
	return folder
}

var getDLLDirectory = windows.NewLazySystemDLL("kernel32.dll").NewProc("GetDllDirectoryW")

// hostsDLLFolder returns what the host gave SetDllDirectory, or "".
func hostsDLLFolder() string {
	folder := native.NewSlice[uint16](int(uint32(native.Call(getDLLDirectory.Addr(), 0, 0))) + 1)
	defer native.Free(&folder[0])
	native.Call(getDLLDirectory.Addr(), uintptr(len(folder)), native.AddressOf(&folder[0]))
	return windows.UTF16ToString(folder)
}

func searchFolders() []string {
	windowsFolder, _ := windows.GetSystemWindowsDirectory()
	path, _ := windows.Getenv("PATH")
	return append([]string{filepath.Dir(Library(0).Path()), hostsDLLFolder(), systemFolder(), windowsFolder}, filepath.SplitList(path)...)
}

// findIn passes over relative folders, and over another architecture's file while there is hope of a better one.
func findIn(name string, folders []string) string {
	first := ""
	for _, folder := range folders {
		path := filepath.Join(folder, name)
		if !filepath.IsAbs(folder) || files.KindOf(path) != files.Regular {
			continue
		}
		if checkImage(path) == nil {
			return path
		}
		if first == "" {
			first = path
		}
	}
	return first
}
