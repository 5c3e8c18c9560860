// Package limits knows the limits on resources that can make a working driver, or the tool itself, fail.
package limits

import (
	"regexp"
	"strings"
)

// Limit is a resource limit that is low enough to make a driver fail.
type Limit struct {
	// Flag is the option of the shell's ulimit that sets it, such as "-v".
	Flag string
	// Text says what is limited and to how much, and names the flag.
	Text string
	// Raise is the shell's command that raises it, or "" if this user may not.
	Raise string
}

// goCrash matches a frame of Go's crash dump, or the line that purego's replacement for cgo prints when it cannot start a thread.
var goCrash = regexp.MustCompile(`(?m)^(runtime\.\w+\(|fakecgo: |runtime/cgo: )`)

// Exhausted reports whether a child's output shows that Go's runtime ended it, under a limit that may be the cause.
// The driver that the child was loading is then not at fault: a driver's crash prints no dump, since the child removes Go's signal handlers.
func Exhausted(output string) bool { return goCrash.MatchString(output) && len(Tight()) > 0 }

// Describe joins the texts of limits.
func Describe(limits []Limit) string {
	var texts []string
	for _, limit := range limits {
		texts = append(texts, limit.Text)
	}
	return strings.Join(texts, ", and ")
}
