package survey

import (
	"clmux/cmd/clmux/internal/install"
	"clmux/cmd/clmux/internal/ldso"
	"clmux/internal/files"
)

// Find returns every file of this architecture that an ordinary program's search
// for a library would meet. It loads the first.
func (m *Machine) Find(name string) []Found {
	linker, err := ldso.New(install.Tool(), m.Root())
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
