package main

import (
	"errors"
	"fmt"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"
)

// references holds, for each linked symbol, the one that first referred to it.
type references map[string]string

// reference is a line of the linker's -dumpdep. A name may be followed by a flag such as <UsedInIface>.
var reference = regexp.MustCompile(`^(.*?)(?: <\w+>)* -> (.*?)(?: <\w+>)*\n$`)

// noise matches a package's heading, or the linker's echo of its command.
var noise = regexp.MustCompile(`^# |/go\.o `)

// readReferences parses the output of the linker's -dumpdep, and returns the go command's other output as messages.
func readReferences(output string) (found references, messages string) {
	found = references{}
	for line := range strings.Lines(output) {
		match := reference.FindStringSubmatch(line)
		switch {
		case match == nil:
			if !noise.MatchString(line) {
				messages += line
			}
		case match[1] != match[2]:
			// A function and its wrapper for the other calling convention have one name.
			if _, known := found[match[2]]; !known {
				found[match[2]] = match[1]
			}
		}
	}
	return found, messages
}

// entryPoints returns a pattern for each function through which C enters the program's Go.
func entryPoints(packages []*sourcePackage) []string {
	patterns := []string{"freestanding_start"}
	for _, p := range packages {
		for _, name := range p.CgoFiles {
			for _, words := range directives(p.ours[name], "//export ") {
				patterns = append(patterns, "_cgoexp_*_"+words[0]) // cgo puts a hash in the middle.
			}
		}
	}
	return patterns
}

// checkEntryPoints fails if an entry point is missing from the references. Entry points are always linked,
// so the linker's output was not understood, and checkNoScheduler could have missed the scheduler.
func (r references) checkEntryPoints(patterns []string) error {
	linked := slices.Collect(maps.Keys(r))
	for _, pattern := range patterns {
		if !slices.ContainsFunc(linked, func(symbol string) bool { matches, _ := path.Match(pattern, symbol); return matches }) {
			return fmt.Errorf("the linker's -dumpdep does not show the entry point %s, so the scheduler cannot be ruled out; see CONTRIBUTING.md", pattern)
		}
	}
	return nil
}

// checkNoScheduler fails with a path to the first of the symbols that is linked.
func (r references) checkNoScheduler(symbols []string) error {
	for _, symbol := range symbols {
		if _, linked := r[symbol]; linked {
			return errors.New("the library's Go reaches the scheduler, which it runs without (CONTRIBUTING.md):\n\t" +
				strings.Join(r.pathTo(symbol), "\n\t-> "))
		}
	}
	return nil
}

func (r references) pathTo(symbol string) (chain []string) {
	const root = "_"
	for ; symbol != root && symbol != "" && !slices.Contains(chain, symbol); symbol = r[symbol] {
		chain = append(chain, symbol)
	}
	slices.Reverse(chain)
	return chain
}
