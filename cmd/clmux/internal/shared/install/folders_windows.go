package install

import "path/filepath"

// LibraryName is the name by which programs link the loader.
const LibraryName = "OpenCL.dll"

const toolName = "clmux.exe"

// libraryFolders includes the other architecture's folder of a build or an archive.
func libraryFolders(toolFolder, arch string) []string {
	parent := filepath.Dir(toolFolder)
	return []string{toolFolder, filepath.Join(parent, "windows-"+arch), filepath.Join(parent, arch)}
}
