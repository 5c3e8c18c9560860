package settings

import (
	"errors"
	"path"
	"slices"
	"strings"

	"clmux/registry/registration"
)

// Pattern is a glob (*, ? and [a-z]) that ignores letter case.
type Pattern string

// ParsePattern checks a glob's syntax.
func ParsePattern(text string) (Pattern, error) {
	if _, err := path.Match(foldForMatch(text), ""); err != nil {
		return "", errors.New(quote(text) + " is not a valid glob")
	}
	return Pattern(text), nil
}

func parsePatterns(items []string) ([]Pattern, error) {
	var patterns []Pattern
	for _, item := range items {
		pattern, err := ParsePattern(item)
		if err != nil {
			return nil, err
		}
		patterns = append(patterns, pattern)
	}
	return patterns, nil
}

// Matches reports whether the whole of text matches the pattern.
func (p Pattern) Matches(text string) bool { return p.folded().matches(foldForMatch(text)) }

// foldedPattern is matched against folded text. Folding allocates, and the
// library frees nothing, so each side is folded once and not for each pair.
type foldedPattern string

func (p Pattern) folded() foldedPattern { return foldedPattern(foldForMatch(string(p))) }

func (p foldedPattern) matches(folded string) bool {
	matched, _ := path.Match(string(p), folded)
	return matched
}

// MatchesEntry reports whether the pattern matches one of the entry's names.
func (p Pattern) MatchesEntry(entry registration.Entry) bool {
	return len(NewMatcher([]registration.Entry{entry}).AppendMatches(nil, p)) > 0
}

// Matcher tries many patterns on the same entries.
type Matcher struct{ entries []foldedEntry }

type foldedEntry struct {
	library string
	names   []string
}

// NewMatcher returns a Matcher for the entries as they are now.
func NewMatcher(entries []registration.Entry) Matcher {
	folded := make([]foldedEntry, len(entries))
	for i, entry := range entries {
		folded[i] = foldedEntry{foldForMatch(entry.Library), foldAll(entry.Names())}
	}
	return Matcher{folded}
}

// AppendMatches appends the index of each entry that has a name matching the pattern.
func (m Matcher) AppendMatches(indices []int, p Pattern) []int {
	// Only a pattern with a slash is matched against the path. Otherwise *cl* would match the names of folders.
	pattern, isPath := p.folded(), strings.ContainsAny(string(p), `/\`)
	for i, entry := range m.entries {
		if isPath && pattern.matches(entry.library) || !isPath && slices.ContainsFunc(entry.names, pattern.matches) {
			indices = append(indices, i)
		}
	}
	return indices
}

func (p Pattern) matchesProgram(name string) bool {
	return p.Matches(name) || p.Matches(strings.TrimSuffix(strings.ToLower(name), ".exe"))
}

// foldForMatch lowers the case, and replaces slashes, which path.Match treats as separators and escapes.
func foldForMatch(text string) string {
	return strings.ReplaceAll(strings.ReplaceAll(strings.ToLower(text), "/", "\x01"), `\`, "\x01")
}

func foldAll(texts []string) []string {
	folded := make([]string, len(texts))
	for i, text := range texts {
		folded[i] = foldForMatch(text)
	}
	return folded
}
