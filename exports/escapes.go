package exports

import (
	"clmux/internal/skip"
	"clmux/loader"
	"clmux/registry"
)

// escapeRecord remembers the libraries from which an exception or a longjmp cut
// the first call short. Each gets a second try, since the cause may have been the
// host's; after that it would only keep the others from loading.
type escapeRecord struct {
	running string // the library that was entered last
	counts  map[string]int
}

var escapes escapeRecord

func (r *escapeRecord) enter(entry registry.Entry, _ loader.Stage) { r.running = entry.Library }

func (r *escapeRecord) leave() { r.running = "" }

// blame counts against the library that an earlier attempt never came back from.
func (r *escapeRecord) blame() {
	if r.running == "" {
		return
	}
	if r.counts == nil {
		r.counts = map[string]int{}
	}
	r.counts[r.running]++
	r.leave()
}

// exclude marks the entries that have had their second try.
func (r *escapeRecord) exclude(entries []registry.Entry) []registry.Entry {
	for i := range entries {
		if entry := &entries[i]; entry.Skip == nil && r.counts[entry.Library] >= 2 {
			entry.Skip = skip.Because(skip.InitFailed, entry.Library+" ended the first call twice, by an exception or a jump")
		}
	}
	return entries
}
