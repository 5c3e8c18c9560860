package main

import (
	"errors"
	"regexp"
	"slices"
	"strings"
)

// references holds, for each linked symbol, the one that first referred to it.
type references map[string]string

// reference is a line of the linker's -dumpdep. A name may be followed by a flag such as <UsedInIface>.
var reference = regexp.MustCompile(`^(.*?)(?: <\w+>)* -> (.*?)(?: <\w+>)*\n$`)

// noise is a package's heading, or the linker's echo of its command.
var noise = regexp.MustCompile(`^# |/go\.o `)

// readReferences also returns the rest of the go command's output.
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

// checkNoScheduler fails with a path to the first of the symbols that is linked.
func (r references) checkNoScheduler(symbols []string) error {
	for _, symbol := range symbols {
		if _, linked := r[symbol]; linked {
			return errors.New("the library's Go reaches the scheduler, which it runs without (docs/guest.md):\n\t" +
				strings.Join(r.pathTo(symbol), "\n\t-> "))
		}
	}
	return nil
}

func (r references) pathTo(symbol string) (path []string) {
	const root = "_"
	for ; symbol != root && symbol != "" && !slices.Contains(path, symbol); symbol = r[symbol] {
		path = append(path, symbol)
	}
	slices.Reverse(path)
	return path
}
