package profile

import (
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"clmux/cmd/clmux/internal/shared/ui"
	"clmux/internal/cl"
)

// Rule picks findings to ignore.
type Rule struct {
	// kind is a list's name in JSON, the name of an error code, or allKinds.
	kind string
	// library is a pattern for the file name of the caller's module, in lower case, or "" for any.
	library string
}

const allKinds = "all"

func (r *Report) problemLists() map[string]*ui.List[*Problem] {
	return map[string]*ui.List[*Problem]{
		"failures": &r.Failures, "leaks": &r.Leaks, "unreturned": &r.Unreturned, "uses_after_release": &r.UsesAfterRelease,
		"races": &r.Races, "mappings": &r.Mappings, "possible_races": &r.PossibleRaces,
	}
}

func isErrorName(name string) bool {
	const lowest = -2000
	for status := cl.Status(-1); status > lowest; status-- {
		if status.Name() == name {
			return name != ""
		}
	}
	return false
}

// ParseRule reads KIND or KIND:LIBRARY.
func ParseRule(text string) (Rule, error) {
	kind, library, hasLibrary := strings.Cut(text, ":")
	_, patternErr := path.Match(library, "")
	switch {
	case kind != allKinds && new(Report).problemLists()[kind] == nil && !isErrorName(kind):
		return Rule{}, fmt.Errorf("%q is not a kind of finding; use leaks, failures, unreturned, uses_after_release, "+
			"races, mappings, possible_races, an error code such as CL_INVALID_VALUE, or all:LIBRARY", kind)
	case library == "" && (hasLibrary || kind == allKinds):
		return Rule{}, fmt.Errorf("%q needs the name of a library, as in %s:libopencv_core", text, kind)
	case strings.ContainsAny(library, `/\`):
		return Rule{}, errors.New("give the library's file name without its folder, not " + library)
	case patternErr != nil:
		return Rule{}, fmt.Errorf("%q is not a valid pattern", library)
	}
	return Rule{kind, strings.ToLower(library)}, nil
}

func (r Rule) matches(list string, problem *Problem) bool {
	if r.kind != allKinds && r.kind != list && r.kind != problem.Error {
		return false
	}
	return r.matchesLibrary(problem.Caller.Module) || problem.Other != nil && r.matchesLibrary(problem.Other.Caller.Module)
}

func (r Rule) matchesLibrary(module string) bool {
	name := strings.ToLower(module[strings.LastIndexAny(module, `/\`)+1:])
	whole, _ := path.Match(r.library, name)
	withoutEnding, _ := path.Match(r.library+".*", name)
	return r.library == "" || name != "" && (whole || withoutEnding)
}

// Ignore removes the findings that the rules pick, and counts them.
func (r *Report) Ignore(rules []Rule) {
	for name, list := range r.problemLists() {
		before := len(*list)
		*list = slices.DeleteFunc(*list, func(problem *Problem) bool {
			return slices.ContainsFunc(rules, func(rule Rule) bool { return rule.matches(name, problem) })
		})
		r.Ignored += before - len(*list)
	}
	r.hasRules, r.OK = r.hasRules || len(rules) > 0, r.Healthy()
}
