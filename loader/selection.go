package loader

import (
	"slices"

	"clmux/internal/diag"
	"clmux/internal/skip"
	"clmux/registry"
	"clmux/registry/settings"
)

// Choose applies the disable and select settings to the registered drivers.
// It returns them all, in the order to load, with the unwanted ones marked.
func (l *Loader) Choose(registered []registry.Entry) []registry.Entry {
	entries := slices.Clone(registered)
	if len(l.Settings.Disable)+len(l.Settings.Select) == 0 {
		return entries
	}
	search := newDriverSearch(entries)
	for _, pattern := range l.Settings.Disable {
		fault := skip.Because(skip.Disabled, string(pattern)+" in "+l.Settings.Sources["disable"].Origin)
		for _, i := range search.matching(pattern) {
			entries[i].Skip = fault
		}
	}
	if len(l.Settings.Select) == 0 {
		return entries
	}
	return l.selectEntries(entries, search)
}

// others is the pattern that stands for the drivers that no other pattern selects.
const others settings.Pattern = "*"

// selectEntries pins the entries that are named, in that order. Those that only
// others selects take its place in the list, and are sorted as usual.
func (l *Loader) selectEntries(entries []registry.Entry, search *driverSearch) []registry.Entry {
	origin := l.Settings.Sources["select"].Origin
	ordered := make([]registry.Entry, 0, len(entries))
	taken := make([]bool, len(entries))
	othersAt := -1
	for _, pattern := range l.Settings.Select {
		matches := search.matching(pattern)
		if len(matches) == 0 {
			l.Log.Print(diag.Drivers, "setting ", origin, ": no registered driver matches ", string(pattern))
		}
		if pattern == others {
			if othersAt < 0 {
				othersAt = len(ordered)
			}
			continue
		}
		for _, i := range matches {
			if !taken[i] {
				taken[i], entries[i].Pinned = true, true
				ordered = append(ordered, entries[i])
			}
		}
	}
	var rest []registry.Entry
	for i, entry := range entries {
		if taken[i] {
			continue
		}
		// An entry that names no driver, such as an ignored variable, keeps its own reason.
		if othersAt < 0 && (entry.Library != "" || entry.File != "") {
			entry.Skip = skip.Because(skip.NotSelected, "by "+origin)
		}
		rest = append(rest, entry)
	}
	if othersAt < 0 {
		return append(ordered, rest...)
	}
	return append(append(ordered[:othersAt:othersAt], rest...), ordered[othersAt:]...)
}

// driverSearch tries patterns on entries, and reuses its memory from one to the next.
type driverSearch struct {
	matcher settings.Matcher
	// driverOf holds, for each entry, the index of the first entry that names the same library.
	driverOf []int
	isMatch  []bool // by driver
	matches  []int
}

func newDriverSearch(entries []registry.Entry) *driverSearch {
	s := &driverSearch{matcher: settings.NewMatcher(entries), driverOf: make([]int, len(entries)), isMatch: make([]bool, len(entries))}
	first := map[string]int{}
	for i, entry := range entries {
		if _, known := first[entry.Library]; !known || entry.Library == "" {
			first[entry.Library] = i
		}
		s.driverOf[i] = first[entry.Library]
	}
	return s
}

// matching returns the indices of the entries that match the pattern, and of any
// other entries that name the same libraries. The result is valid until the next call.
func (s *driverSearch) matching(pattern settings.Pattern) []int {
	clear(s.isMatch)
	s.matches = s.matcher.AppendMatches(s.matches[:0], pattern)
	for _, i := range s.matches {
		s.isMatch[s.driverOf[i]] = true
	}
	s.matches = s.matches[:0]
	for i, driver := range s.driverOf {
		if s.isMatch[driver] {
			s.matches = append(s.matches, i)
		}
	}
	return s.matches
}
