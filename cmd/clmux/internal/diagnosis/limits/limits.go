// Package limits knows the limits on resources that can make a sound driver, or the tool itself, fail.
package limits

import "strings"

// Limit is one that is set low enough to matter.
type Limit struct {
	// Flag is that of the shell's ulimit, such as "-v".
	Flag string
	// Text says what is limited and to how much, and names the flag.
	Text string
	// Raise is the shell's command that raises it, or "" if this user may not.
	Raise string
}

// exhausted begins what the tool prints in place of Go's crash dump.
const exhausted = "clmux: the tool has run out of memory, threads or files."

// Exhausted reports whether a process of the tool printed that it had run out of something.
func Exhausted(output string) bool { return strings.Contains(output, exhausted) }

// Describe joins the texts of limits.
func Describe(limits []Limit) string {
	var texts []string
	for _, limit := range limits {
		texts = append(texts, limit.Text)
	}
	return strings.Join(texts, ", and ")
}
