// Package install finds the library that was built or installed with the tool, and identifies other loaders.
package install

import (
	"debug/buildinfo"
	"os"
	"path/filepath"
	"runtime"
	"runtime/debug"

	"clmux/internal/files"
)

// Tool returns the tool's own path with links resolved, or "".
func Tool() string {
	path, err := os.Executable()
	if err == nil {
		path, _ = filepath.EvalSymlinks(path)
	}
	return path
}

// Library returns the path of the clmux library for a GOARCH, or "". It looks beside the tool and in its prefix, and
// checks each candidate's build information, since another loader may have the same file name.
func Library(arch string) string {
	tool := Tool()
	if tool == "" {
		return ""
	}
	for _, folder := range libraryFolders(filepath.Dir(tool), arch) {
		if path := filepath.Join(folder, LibraryName); builtFor(path) == arch {
			return path
		}
	}
	return ""
}

// ToolFor returns the path of a clmux tool for a GOARCH, or "". It looks where the build and the archives put one, and on PATH.
func ToolFor(arch string) string {
	folder := filepath.Dir(Tool())
	build := runtime.GOOS + "-" + arch
	folders := append(libraryFolders(folder, arch), filepath.Join(folder, build), filepath.Join(filepath.Dir(folder), build))
	for _, folder := range append(folders, filepath.SplitList(os.Getenv("PATH"))...) {
		if path := filepath.Join(folder, toolName); filepath.IsAbs(path) && builtFor(path) == arch {
			return path
		}
	}
	return ""
}

// builtFor returns the GOARCH of a clmux library or tool, and "" for any other file.
func builtFor(path string) string {
	file, _, err := files.OpenRegular(path)
	if err != nil {
		return ""
	}
	defer file.Close()
	info, err := buildinfo.Read(file)
	own, known := debug.ReadBuildInfo()
	if err != nil || !known || info.Main.Path != own.Main.Path {
		return ""
	}
	for _, setting := range info.Settings {
		if setting.Key == "GOARCH" {
			return setting.Value
		}
	}
	return ""
}
