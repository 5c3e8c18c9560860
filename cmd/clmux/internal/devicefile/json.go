package devicefile

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"
	"unicode/utf8"

	"clmux/internal/diag"
	"clmux/internal/textfile"
)

// object is a JSON object that keeps its order and its repeated keys. A value is an object, a []any, a string, a
// json.Number, a bool or nil.
type object []member

type member struct {
	key   string
	value any
}

// get returns a key's first value, or nil.
func (o object) get(key string) any {
	for _, m := range o {
		if m.key == key {
			return m.value
		}
	}
	return nil
}

const howToMake = `make it with "clinfo --json" or "clmux describe"`

var (
	platformsStart = regexp.MustCompile(`\{\s*"platforms"\s*:`)
	plainClinfo    = regexp.MustCompile(`(?m)^(Number of platforms|#PLATFORMS|Platform #0)`)
)

// parseJSON reads the object in a file's text. Drivers may have printed around what clinfo wrote.
func parseJSON(whole string) (object, error) {
	start := len(whole) - len(strings.TrimLeftFunc(whole, func(r rune) bool { return textfile.Trim(string(r)) == "" }))
	if at := strings.Index(whole, clinfoStart); at >= 0 {
		start = at
	} else if at := platformsStart.FindStringIndex(whole); at != nil && whole[start] != '{' {
		start = at[0]
	}
	switch {
	case start == len(whole):
		return nil, errors.New("it is empty; " + howToMake)
	case whole[start] != '{' && plainClinfo.MatchString(whole):
		return nil, errors.New(`it is clinfo's output without --json; ` + howToMake + ` (clinfo has --json since 3.0.21.02.21)`)
	case whole[start] != '{':
		return nil, fmt.Errorf("it is not a JSON object, since it begins with %s; %s", excerpt(whole[start:]), howToMake)
	}
	valid, rest, err := firstValue(whole[:start], whole[start:])
	if err != nil {
		return nil, err
	}
	decoder := json.NewDecoder(strings.NewReader(valid))
	decoder.UseNumber()
	value, err := readValue(decoder)
	root, _ := value.(object)
	if rest = textfile.Trim(rest); platformsStart.MatchString(rest) {
		return nil, errors.New("it holds more than one output of clinfo; keep one")
	} else if rest != "" && (root.get("platforms") == nil || strings.Contains(rest, `"CL_`)) {
		return nil, fmt.Errorf("%s follows the closing brace", excerpt(rest))
	}
	return root, err
}

// firstValue returns the JSON value that text begins with, repaired where clinfo is at fault, and the text after it.
func firstValue(before, text string) (value, rest string, err error) {
	// Each repair costs a new scan.
	for budget := 16 * maxSize; ; budget -= len(text) {
		var raw json.RawMessage
		err := json.NewDecoder(strings.NewReader(text)).Decode(&raw)
		if err == nil {
			return text[:len(raw)], text[len(raw):], nil
		}
		syntax, isSyntax := errors.AsType[*json.SyntaxError](err)
		// UTF-16 that is cut inside a character ends with U+FFFD.
		if errors.Is(err, io.ErrUnexpectedEOF) || isSyntax && textfile.Trim(strings.TrimSuffix(text[syntax.Offset-1:], "\uFFFD")) == "" {
			return "", "", errors.New("it is cut short, or lacks a closing brace; it ends with " + ending(textfile.Trim(text)))
		} else if !isSyntax {
			return "", "", err
		}
		at := int(syntax.Offset - 1)
		repaired, isRepaired := repair(text, at)
		if !isRepaired || budget < 0 {
			return "", "", syntaxError(before, text, at, err)
		}
		text = repaired
	}
}

func syntaxError(before, text string, at int, cause error) error {
	line := 1 + strings.Count(before+text[:at], "\n")
	// encoding/json names only a character's first byte.
	if character, size := utf8.DecodeRuneInString(text[at:]); size > 1 {
		cause = fmt.Errorf("%#U is not plain ASCII, as spaces and quotes must be", character)
	}
	err := fmt.Errorf("line %d is not valid JSON after %s: %w", line, ending(text[:at]), cause)
	if isOnClinfosLine(text, at) && strings.Contains(textfile.Trim(text), "\n") {
		return fmt.Errorf("%w\nclinfo writes one line, so a driver's messages may be mixed in, as with 2>&1, or mail may have wrapped it", err)
	}
	return err
}

// readValue reads from text that is known to be valid, and so of limited depth.
func readValue(decoder *json.Decoder) (any, error) {
	token, err := decoder.Token()
	if token != json.Delim('{') && token != json.Delim('[') {
		return token, err
	}
	items := []any{}
	for decoder.More() {
		item, err := readValue(decoder)
		if err != nil {
			return nil, err
		}
		items = append(items, item)
	}
	if _, err = decoder.Token(); token == json.Delim('[') {
		return items, err
	}
	members := make(object, len(items)/2)
	for i := range members {
		key, _ := items[2*i].(string)
		members[i] = member{strings.TrimSpace(key), items[2*i+1]} // clinfo writes " raw ".
	}
	return members, err
}

const excerptLength = 40

// excerpt quotes the start of a text.
func excerpt(text string) string {
	if utf8.RuneCountInString(text) > excerptLength {
		return fmt.Sprintf("%.*q...", excerptLength, text)
	}
	return fmt.Sprintf("%q", text)
}

// ending returns the end of a file's text, on one line.
func ending(text string) string {
	return "`" + oneLine(text[max(0, len(text)-excerptLength):]) + "`"
}

func oneLine(text string) string {
	return diag.Escape(strings.Join(strings.Fields(strings.ToValidUTF8(text, "")), " "))
}
