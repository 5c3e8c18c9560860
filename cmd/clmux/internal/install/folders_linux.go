package install

import "path/filepath"

// LibraryName is the name by which programs link the loader.
const LibraryName = "libOpenCL.so.1"

func libraryFolders(toolFolder, arch string) []string {
	folders := []string{toolFolder}
	for _, name := range []string{"lib/" + Triplet(arch), "lib64", "lib", "lib32"} {
		folder := filepath.Join(filepath.Dir(toolFolder), name)
		folders = append(folders, folder, filepath.Join(folder, "clmux"))
	}
	return folders
}
