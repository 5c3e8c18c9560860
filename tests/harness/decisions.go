package harness

import (
	"regexp"
	"strings"

	"github.com/stretchr/testify/require"
)

// Decision is what CLMUX_DEBUG=drivers says of one driver or layer.
type Decision struct {
	Kind, Origin   string
	Loaded         string // the library, if it was loaded
	Reason, Detail string // why it was skipped, if it was
}

var decisionLine = regexp.MustCompile(`(?m)^clmux: (driver|layer) (.*?): (?:loaded (.*) in \d+\.\d+ ms|skipped: ([^:\n]+)(?:: (.*))?)$`)

// Decisions parses the decisions of the first search for drivers from stderr.
func (r Result) Decisions() []Decision {
	var decisions []Decision
	firstSearch, _, _ := strings.Cut(r.Stderr, "clmux: looking for drivers again")
	for _, match := range decisionLine.FindAllStringSubmatch(firstSearch, -1) {
		decisions = append(decisions, Decision{Kind: match[1], Origin: match[2], Loaded: match[3], Reason: match[4], Detail: match[5]})
	}
	return decisions
}

// Decision returns the one decision whose origin contains the text.
func (r Result) Decision(origin string) Decision {
	r.t.Helper()
	var found []Decision
	for _, decision := range r.Decisions() {
		if strings.Contains(decision.Origin, origin) {
			found = append(found, decision)
		}
	}
	require.Len(r.t, found, 1, "decisions on %s in:\n%s", origin, r.Stderr)
	return found[0]
}
