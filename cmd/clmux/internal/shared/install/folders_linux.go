package install

import (
	"path/filepath"

	"clmux/internal/arch"
)

// LibraryName is the name by which programs link the loader.
const LibraryName = "libOpenCL.so.1"

const toolName = "clmux"

func libraryFolders(toolFolder, goarch string) []string {
	folders := []string{toolFolder}
	for _, name := range []string{"lib/" + arch.Named(goarch).Triplet, "lib64", "lib", "lib32"} {
		folder := filepath.Join(filepath.Dir(toolFolder), name)
		folders = append(folders, folder, filepath.Join(folder, "clmux"))
	}
	return folders
}
