package dispatch

import (
	"slices"
	"strings"
	"sync/atomic"

	"clmux/internal/skip"
	"clmux/loader"
	"clmux/registry"
)

// enteredLibraries follows the drivers and layers whose code the loading thread runs. It lasts from one attempt at loading to the next.
type enteredLibraries struct {
	all []*enteredLibrary
	// running is the one that was entered last, or nil between attempts that ended as they should.
	running atomic.Pointer[enteredLibrary]
}

type enteredLibrary struct {
	name string
	// escapes counts the times that an exception or a longjmp from it cut an attempt short.
	escapes int
}

func (e *enteredLibraries) find(name string) *enteredLibrary {
	if i := slices.IndexFunc(e.all, func(library *enteredLibrary) bool { return library.name == name }); i >= 0 {
		return e.all[i]
	}
	return nil
}

func (e *enteredLibraries) enter(entry registry.Entry, _ loader.Stage) {
	if running := e.running.Load(); running != nil && running.name == entry.Library {
		return
	}
	library := e.find(entry.Library)
	if library == nil {
		library = &enteredLibrary{name: strings.Clone(entry.Library)}
		e.all = append(e.all, library)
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
