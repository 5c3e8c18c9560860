package dispatch

import (
	"sync/atomic"

	"clmux/internal/skip"
	"clmux/loader"
	"clmux/registry"
)

// enteredLibraries follows the drivers and layers whose code the loading thread runs. It lasts from one attempt at loading to the next.
type enteredLibraries struct {
	// newest begins a list, which a child that is forked at any moment finds whole.
	newest atomic.Pointer[enteredLibrary]
	// running is the one that was entered last, or nil between attempts that ended as they should.
	running atomic.Pointer[enteredLibrary]
}

type enteredLibrary struct {
	older *enteredLibrary
	name  string
	// escapes counts the times that an exception or a longjmp from it cut an attempt short.
	escapes int
}

func (e *enteredLibraries) find(name string) *enteredLibrary {
	library := e.newest.Load()
	for library != nil && library.name != name {
		library = library.older
	}
	return library
}

func (e *enteredLibraries) enter(entry registry.Entry, _ loader.Stage) {
	library := e.find(entry.Library)
	if library == nil {
		library = &enteredLibrary{older: e.newest.Load(), name: entry.Library}
		e.newest.Store(library)
	}
	e.running.Store(library)
}

func (e *enteredLibraries) leave() { e.running.Store(nil) }

// countEscape counts against the library that an earlier attempt never came back from.
func (e *enteredLibraries) countEscape() {
	if library := e.running.Swap(nil); library != nil {
		library.escapes++
	}
}

// excludeEscapers marks the entries that have escaped twice. Each gets a second try, since the
// cause may have been the host's. After that it would only keep the others from loading.
func (e *enteredLibraries) excludeEscapers(entries []registry.Entry) []registry.Entry {
	for i := range entries {
		entry := &entries[i]
		if library := e.find(entry.Library); entry.Skip == nil && library != nil && library.escapes >= 2 {
			entry.Skip = skip.Because(skip.InitFailed, entry.Library+" ended the first call twice, by an exception or a jump")
		}
	}
	return entries
}
