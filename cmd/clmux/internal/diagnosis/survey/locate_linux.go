package survey

import (
	"cmp"

	"clmux/cmd/clmux/internal/shared/install"
	"clmux/cmd/clmux/internal/shared/ldso"
	"clmux/internal/files"
)

// LoaderNames are those by which programs ask for a loader.
var LoaderNames = []string{install.LibraryName, "libOpenCL.so"}

// findFor is Find for a program, or with "" an ordinary one.
func (m *Machine) findFor(program, name string) []Found {
	linker, err := ldso.New(cmp.Or(program, install.Tool()), m.Root())
	if err != nil {
		return nil
	}
	defer linker.Close()
	linker.Preload()
	var found []Found
	for _, object := range linker.Objects {
		if object.Soname == name {
			found = append(found, Found{object.Path, object.Why})
		}
	}
	for _, place := range linker.Places(name, linker.Program()) {
		if files.KindOf(place.Path) != files.Regular {
			continue
		}
		if object, err := ldso.Open(place.Path); err == nil {
			object.File.Close()
			if object.Target == linker.Program().Target {
				found = append(found, Found(place))
			}
		}
	}
	return found
}
