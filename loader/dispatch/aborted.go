package dispatch

import (
	"clmux/internal/skip"
	"clmux/loader"
	"clmux/registry"
)

// abortedLoads counts, for each library, the times that an exception or a longjmp
// from it cut the first call short. Each gets a second try, since the cause may
// have been the host's; after that it would only keep the others from loading.
type abortedLoads struct {
	running string // the library that was entered last
	counts  map[string]int
}

func (a *abortedLoads) enter(entry registry.Entry, _ loader.Stage) { a.running = entry.Library }

func (a *abortedLoads) leave() { a.running = "" }

// countLast counts against the library that an earlier attempt never came back from.
func (a *abortedLoads) countLast() {
	if a.running == "" {
		return
	}
	if a.counts == nil {
		a.counts = map[string]int{}
	}
	a.counts[a.running]++
	a.leave()
}

// exclude marks the entries that have had their second try.
func (a *abortedLoads) exclude(entries []registry.Entry) []registry.Entry {
	for i := range entries {
		if entry := &entries[i]; entry.Skip == nil && a.counts[entry.Library] >= 2 {
			entry.Skip = skip.Because(skip.InitFailed, entry.Library+" ended the first call twice, by an exception or a jump")
		}
	}
	return entries
}
