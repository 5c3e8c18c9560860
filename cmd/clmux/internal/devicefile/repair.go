package devicefile

import (
	"encoding/json"
	"fmt"
	"regexp"
	"strings"
)

// clinfo prints its JSON piece by piece on one line, and not all of it is valid. This file knows its faults.

const clinfoStart = `{ "platforms" : [`

var (
	clinfoKey = regexp.MustCompile(`"CL_\w+" : `)
	// A driver's message is whole lines, after which clinfo goes on with a comma or a bracket.
	driverMessage = regexp.MustCompile(`^((?s:.*?)\n)(?:, ["{]| [}\]]| \{ "CL_| "online")`)
	endOfString   = regexp.MustCompile(`^\s*"(?:, "| \})`)
)

func isOnClinfosLine(text string, at int) bool {
	return strings.HasPrefix(text, clinfoStart) && !strings.Contains(text[:at], "\n")
}

// repair mends the syntax error at an offset, if clinfo or a driver is known to cause such errors.
func repair(text string, at int) (string, bool) {
	if !isOnClinfosLine(text, at) {
		return "", false
	}
	before, after := text[:at], text[at:]
	switch {
	case endsInString(before):
		// clinfo escapes no control character. A line break inside a string is more likely someone else's text.
		isDrivers := after[0] < ' ' && (after[0] != '\n' && after[0] != '\r' || endOfString.MatchString(after))
		return before + fmt.Sprintf(`\u%04x`, after[0]) + after[1:], isDrivers
	case after[0] == ',' && strings.HasSuffix(before, "["): // -d P:D writes the comma of an item that it left out.
		return before + after[1:], true
	}
	if repaired, ok := dropMessage(before, after); ok {
		return repaired, true
	}
	return quoteValue(text, at)
}

func endsInString(valid string) bool {
	return strings.Count(strings.NewReplacer(`\\`, "", `\"`, "").Replace(valid), `"`)%2 == 1
}

// dropMessage removes what a driver printed between two of clinfo's pieces.
func dropMessage(before, after string) (string, bool) {
	isDigit := func(text string) bool { return text[len(text)-1] >= '0' && text[len(text)-1] <= '9' }
	if number := strings.TrimRight(before, "eE"); isDigit(number) { // "Error" was taken for an exponent.
		before, after = number, before[len(number):]+after
	}
	message := driverMessage.FindStringSubmatch(after)
	if message == nil || clinfoKey.MatchString(message[1]) || strings.HasSuffix(before, " ") {
		return "", false
	}
	// A number is in doubt if the message may have begun with digits, or may be a unit that someone typed.
	isSure := !isDigit(before) || after[0] >= 'A' && strings.Contains(message[1], " ")
	return before + after[len(message[1]):], isSure
}

// quoteValue makes a string of a value that clinfo left empty or unquoted. Few of those keys are used.
func quoteValue(text string, at int) (string, bool) {
	start := strings.LastIndex(text[:at], `"CL_`)
	for ; start >= 0; start = strings.LastIndex(text[:start], `"CL_`) {
		if name, _, _ := strings.Cut(text[start+1:], `"`); strings.HasPrefix(text[start+1+len(name):], `" : `) {
			start += len(name) + len(`"" : `)
			break
		}
	}
	if start < 0 || start > at {
		return "", false
	}
	value := text[start:]
	if end := strings.Index(value, ">"); strings.HasPrefix(value, "<") && end >= 0 {
		value = value[:end+1]
	} else if next := clinfoKey.FindStringIndex(value); next != nil && strings.HasSuffix(value[:next[0]], ", ") {
		value = value[:next[0]-len(", ")]
	} else {
		return "", false
	}
	quoted, err := json.Marshal(value)
	isWhole := at <= start+len(value) && !strings.Contains(value, "\n") && !strings.HasPrefix(value, `"`)
	return text[:start] + string(quoted) + text[start+len(value):], err == nil && isWhole
}
