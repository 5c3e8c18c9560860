package registry

import (
	"path/filepath"
	"runtime"

	"clmux/internal/arch"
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
	architecture := arch.Named(runtime.GOARCH).WindowsName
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
