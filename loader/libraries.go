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
	all.find(library).unused = library.Module()
}

// of returns the library that is open for an entry, or 0.
func (all *libraries) of(entry registry.Entry) dynlib.Library {
	for _, o := range *all {
		if o.isOf(entry) {
			return o.Library
		}
	}
	return 0
}

func (o *openLibrary) isOf(entry registry.Entry) bool {
	return o.entry.Origin == entry.Origin && o.entry.Library == entry.Library
}

// closeNamesakes makes way for an entry that has failed, and returns the paths of the libraries that were in it. While one
// of its name is loaded, the system gives that one for the bare name, and that one's dependencies for its own.
func (all *libraries) closeNamesakes(entry registry.Entry) (paths []string) {
	closeIf := func(isWanted func(o *openLibrary) bool) {
		*all = slices.DeleteFunc(*all, func(o openLibrary) bool {
			if o.unused == nil || !isWanted(&o) {
				return false
			}
			o.Close()
			return true
		})
	}
	closeIf(func(o *openLibrary) bool {
		isNamesake := o.entry.Library != entry.Library && o.unused.IsNamesake(entry.Library)
		if isNamesake {
			paths = append(paths, o.unused.Path)
		}
		return isNamesake
	})
	// The entry's own library holds on to the dependencies that it was given.
	closeIf(func(o *openLibrary) bool { return len(paths) > 0 && o.isOf(entry) })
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
	case skip.MissingLibrary, skip.WrongArchitecture, skip.IsLoader, skip.Duplicate:
		if path := entry.LibraryBeside(); path != "" {
			entry.Library = path
			return try()
		}
	}
	return err
}
