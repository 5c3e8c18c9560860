package loader

import (
	"slices"

	"clmux/internal/dynlib"
	"clmux/internal/skip"
	"clmux/registry"
)

// libraries are those that have been opened for drivers, or for layers.
type libraries []openLibrary

type openLibrary struct {
	dynlib.Library
	// entry is the first that named it.
	entry registry.Entry
	// unused is set once the library has failed the handshake. It stays loaded
	// unless it is in another's way, since it may have started threads.
	unused *dynlib.Module
}

func (all *libraries) open(entry registry.Entry, open func(string) (dynlib.Library, error)) (dynlib.Library, error) {
	library, err := open(entry.Library)
	if err != nil {
		return 0, err
	}
	if first := all.find(library); first != nil {
		library.Close()
		return 0, skip.Because(skip.Duplicate, entry.Library+" is the library of "+first.entry.Origin)
	}
	*all = append(*all, openLibrary{Library: library, entry: entry})
	return library, nil
}

func (all *libraries) find(library dynlib.Library) *openLibrary {
	if i := slices.IndexFunc(*all, func(o openLibrary) bool { return o.Library == library }); i >= 0 {
		return &(*all)[i]
	}
	return nil
}

func (all *libraries) markUnused(library dynlib.Library) {
	all.find(library).unused = new(dynlib.AddressMap).ModuleOf(library)
}

// unloadNamesakes makes way for a library, and returns the paths of those that it closed. While one of
// its name is loaded, the system gives that one for the bare name, and that one's dependencies for its own.
func (all *libraries) unloadNamesakes(name string) (paths []string) {
	*all = slices.DeleteFunc(*all, func(o openLibrary) bool {
		if o.unused == nil || o.entry.Library == name || !o.unused.IsNamesake(name) {
			return false
		}
		paths = append(paths, o.unused.Path)
		o.Close()
		return true
	})
	return paths
}

// tryFiles calls try for the library that an entry names. If the name leads to no library of
// any use, it changes the entry to name the one beside its file, if there is one, and calls try again.
func tryFiles(entry *registry.Entry, try func() error) error {
	err := try()
	if err == nil {
		return nil
	}
	switch skip.From(err, skip.LoadFailed).Reason {
	case skip.MissingLibrary, skip.WrongArchitecture, skip.IsLoader:
		if path := entry.LibraryBeside(); path != "" {
			entry.Library = path
			return try()
		}
	}
	return err
}
