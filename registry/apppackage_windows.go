package registry

import (
	"path/filepath"
	"runtime"

	"clmux/internal/files"
	"clmux/registry/internal/appmodel"
)

// mappingLayersFamily is Microsoft's OpenCL, OpenGL and Vulkan Compatibility Pack.
const mappingLayersFamily = "Microsoft.D3DMappingLayers_8wekyb3d8bbwe"

// appPackageDrivers returns OpenCLOn12, from the first package that has it for this architecture.
func appPackageDrivers() []Entry {
	const origin = "app package " + mappingLayersFamily
	folders, err := appmodel.Folders(mappingLayersFamily)
	if err != nil && len(folders) == 0 {
		return []Entry{unreadable(origin, err)}
	}
	architecture := map[string]string{"386": "x86", "amd64": "x64", "arm64": "arm64"}[runtime.GOARCH]
	var entries []Entry
	for _, folder := range folders {
		entry := Entry{Origin: origin, Library: filepath.Join(folder, architecture, "OpenCLOn12.dll")}
		if files.KindOf(entry.Library) == files.Regular {
			return []Entry{entry}
		}
		entries = append(entries, entry)
	}
	return entries
}
