package loader

import (
	"errors"
	"slices"

	"clmux/internal/dynlib"
	"clmux/internal/skip"
	"clmux/registry"
)

// libraries is the set of libraries that have been opened for drivers, or for layers.
type libraries struct {
	list []openLibrary
	held *HeldLibraries
}

// HeldLibraries keeps one reference to each library, however many passes open it, so that closing one can unload it.
type HeldLibraries struct{ all []dynlib.Library }

// hold takes ownership of a new reference, and closes it if one is already held. With a nil receiver, every reference stays open.
func (h *HeldLibraries) hold(library dynlib.Library) {
	switch {
	case h == nil:
	case slices.Contains(h.all, library):
		library.Close()
	default:
		h.all = append(h.all, library)
	}
}

func (h *HeldLibraries) release(library dynlib.Library) {
	if library.Close(); h != nil {
		h.all = slices.DeleteFunc(h.all, func(other dynlib.Library) bool { return other == library })
	}
}

type openLibrary struct {
	dynlib.Library
	// entry is the first entry that named the library.
	entry registry.Entry
	// unused is set once the library has failed the handshake. It stays loaded
	// unless it keeps another from loading, since it may have started threads.
	unused *dynlib.Module
}

// openError marks a library that could not be opened. What is tried next depends on that
// alone, and not on the reason inside, which on Linux is read from the system's message.
type openError struct{ error }

func (e openError) Unwrap() error { return e.error }

func failedToOpen(err error) bool {
	_, failed := errors.AsType[openError](err)
	return failed
}

func (all *libraries) open(entry registry.Entry, open func(string) (dynlib.Library, error)) (dynlib.Library, error) {
	library, err := open(entry.Library)
	if err != nil {
		// On Windows, a library whose DllMain refused was opened, and has run.
		if skip.From(err, skip.LoadFailed).Reason == skip.InitFailed {
			return 0, err
		}
		return 0, openError{err}
	}
	if first := all.find(library); first != nil {
		library.Close()
		return 0, skip.Because(skip.Duplicate, entry.Library+" is the library of "+first.entry.Origin)
	}
	all.held.hold(library)
	all.list = append(all.list, openLibrary{Library: library, entry: entry})
	return library, nil
}

func (all *libraries) find(library dynlib.Library) *openLibrary {
	if i := slices.IndexFunc(all.list, func(o openLibrary) bool { return o.Library == library }); i >= 0 {
		return &all.list[i]
	}
	return nil
}

func (all *libraries) markUnused(library dynlib.Library) {
	all.find(library).unused = library.Module()
}

// of returns the library that is open for an entry, or 0.
func (all *libraries) of(entry registry.Entry) dynlib.Library {
	for _, o := range all.list {
		if o.isOf(entry) {
			return o.Library
		}
	}
	return 0
}

func (o *openLibrary) isOf(entry registry.Entry) bool {
	return o.entry.Origin == entry.Origin && o.entry.Library == entry.Library
}

// closeSameName closes the unused libraries that have the same name as an entry that failed to load, and returns their paths. While such
// a library is loaded, the dynamic linker returns it for the bare name, and uses its dependencies in place of the entry's own.
func (all *libraries) closeSameName(entry registry.Entry) (paths []string) {
	closeIf := func(isWanted func(o *openLibrary) bool) {
		all.list = slices.DeleteFunc(all.list, func(o openLibrary) bool {
			if o.unused == nil || !isWanted(&o) {
				return false
			}
			all.held.release(o.Library)
			return true
		})
	}
	closeIf(func(o *openLibrary) bool {
		hasSameName := o.entry.Library != entry.Library && o.unused.MayCollideWith(entry.Library)
		if hasSameName {
			paths = append(paths, o.unused.Path)
		}
		return hasSameName
	})
	// Close the entry's own library too, since it holds references to the wrong dependencies.
	closeIf(func(o *openLibrary) bool { return len(paths) > 0 && o.isOf(entry) })
	return paths
}

// tryFiles calls try for the library that an entry names. If that cannot be opened, is a loader or is
// in use already, it changes the entry to name the library beside its registration file, if there is one, and calls try again.
func tryFiles(entry *registry.Entry, try func() error) error {
	err := try()
	if err == nil {
		return nil
	}
	reason := skip.From(err, skip.LoadFailed).Reason
	isOtherLibrary := reason == skip.IsLoader || reason == skip.Duplicate
	if !failedToOpen(err) && !isOtherLibrary {
		return err
	}
	named, beside := entry.Library, entry.LibraryBeside()
	if beside == "" {
		return err
	}
	entry.Library = beside
	besideErr := try()
	// A library without cl_khr_icd has not failed yet: it is served if no other driver loads.
	if besideErr == nil || skip.From(besideErr, skip.LoadFailed).Reason == skip.NotAlone {
		return besideErr
	}
	// Both have failed. Report the first if it is there and broken, since that is the one to repair.
	if isOtherLibrary || reason == skip.MissingLibrary || reason == skip.WrongArchitecture {
		return besideErr
	}
	entry.Library = named
	return err
}
