package profile

import (
	"regexp"
	"strings"

	"clmux/internal/cl"
)

// A reason that clmux gives for refusing a call may hold sizes. Calls share a row if their reasons differ only in those.

var numberPattern = regexp.MustCompile(`\b(?:\d+(?:\.\d+)?|` + anyNumber + `)\b`)

const anyNumber = "N"

func withoutNumbers(reason string) string { return numberPattern.ReplaceAllString(reason, anyNumber) }

// commonReason keeps the numbers that two reasons of one row agree on.
func commonReason(common, next string) string {
	ours := numberPattern.FindAllString(common, -1)
	return numberPattern.ReplaceAllStringFunc(next, func(number string) string {
		if len(ours) == 0 {
			return anyNumber
		}
		if ours[0] != number {
			number = anyNumber
		}
		ours = ours[1:]
		return number
	})
}

// isAboutOtherCall reports whether a reason begins with the name of another function, which a layer called meanwhile.
func isAboutOtherCall(reason string, slot cl.Slot) bool {
	return strings.HasPrefix(reason, "cl") && !strings.HasPrefix(reason, slot.String())
}
