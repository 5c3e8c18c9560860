package loader

import (
	"slices"

	"clmux/internal/diag"
	"clmux/internal/skip"
	"clmux/registry"
)

// Choose applies the disable and select settings to the registered drivers.
// It returns them all, in the order to load, with the unwanted ones marked.
func (l *Loader) Choose(registered []registry.Entry) []registry.Entry {
	entries := slices.Clone(registered)
	for _, pattern := range l.Settings.Disable {
		fault := skip.Because(skip.Disabled, string(pattern)+" in "+l.Settings.Sources["disable"].Origin)
		for _, i := range matching(entries, pattern) {
			entries[i].Skip = fault
		}
	}
	if len(l.Settings.Select) == 0 {
		return entries
	}
	origin := l.Settings.Sources["select"].Origin
	ordered := make([]registry.Entry, 0, len(entries))
	taken := make([]bool, len(entries))
	for _, pattern := range l.Settings.Select {
		matches := matching(entries, pattern)
		if len(matches) == 0 {
			l.Log.Print(diag.Drivers, "setting ", origin, ": no registered driver matches ", string(pattern))
		}
		for _, i := range matches {
			if !taken[i] {
				taken[i], entries[i].Pinned = true, true
				ordered = append(ordered, entries[i])
			}
		}
	}
	for i, entry := range entries {
		if !taken[i] {
			// What names no driver, such as an ignored variable, keeps its own reason.
			if entry.Library != "" || entry.File != "" {
				entry.Skip = skip.Because(skip.NotSelected, "by "+origin)
			}
			ordered = append(ordered, entry)
		}
	}
	return ordered
}

// matching returns the entries that fit the pattern, and the others that name
// the same library: a driver is one driver, however it is registered.
func matching(entries []registry.Entry, pattern registry.Pattern) []int {
	libraries := map[string]bool{}
	for _, entry := range entries {
		if entry.Library != "" && pattern.MatchesEntry(entry) {
			libraries[entry.Library] = true
		}
	}
	var matches []int
	for i, entry := range entries {
		if libraries[entry.Library] || pattern.MatchesEntry(entry) {
			matches = append(matches, i)
		}
	}
	return matches
}
