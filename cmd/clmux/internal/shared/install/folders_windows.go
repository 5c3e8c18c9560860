package install

import "path/filepath"

// LibraryName is the name by which programs link the loader.
const LibraryName = "OpenCL.dll"

const toolName = "clmux.exe"

// libraryFolders returns where to look for the DLL: beside the tool, and in the sibling folder where a build or a
// release archive puts the files for arch.
func libraryFolders(toolFolder, arch string) []string {
	parent := filepath.Dir(toolFolder)
	return []string{toolFolder, filepath.Join(parent, "windows-"+arch), filepath.Join(parent, arch)}
}
