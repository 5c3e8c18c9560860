package devicefile

import (
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"clmux/internal/cl"
	"clmux/internal/description"
)

const (
	versionPrefix  = "OpenCL "
	languageName   = "OpenCL C"
	languagePrefix = languageName + " "
	// maxName is the longest name that a cl_name_version holds.
	maxName = 63
	// patchBits is the width of a cl_version's last part.
	patchBits = 12
	// maxText and maxItems are several times what any driver answers.
	maxText  = 32 << 10
	maxItems = 256
)

// show names a value in a message.
func show(value any) string {
	switch value := value.(type) {
	case object:
		return "an object"
	case []any:
		return "a list"
	case string:
		return excerpt(value)
	case nil:
		return "null"
	default:
		return fmt.Sprintf("%.40s", fmt.Sprint(value))
	}
}

func expected(what string, found any) error {
	return fmt.Errorf("expected %s, and found %s", what, show(found))
}

// read turns a file's value into the query's answer.
func (q *query) read(value any) (a description.Answer, err error) {
	a = description.Answer{Query: q.number, Name: q.name, Type: q.form.layout(), Bound: q.bound}
	switch {
	case a.Type == description.String:
		a.Text, err = q.readText(value)
	case q.form == nameVersions:
		var names []string
		names, a.Numbers, err = q.readNameVersions(value)
		a.Text = strings.Join(names, "\n")
	case q.form == sizes:
		a.Numbers, err = readSizes(value)
	default:
		a.Numbers = []uint64{0}
		a.Numbers[0], err = q.readNumber(value)
	}
	return a, err
}

// readStructured reads the value of one of structuredQueries, as the answer to its plain query.
func (q *query) readStructured(value any) (description.Answer, error) {
	if q.form == version || q.form == language {
		number, err := readVersion(value)
		if err != nil {
			return description.Answer{}, err
		}
		return q.read(q.prefix() + number.String())
	}
	names, versions, err := q.readNameVersions(value)
	if err != nil {
		return description.Answer{}, err
	}
	list := make([]any, len(names))
	for i, name := range names {
		if list[i] = name; q.name == "CL_DEVICE_IL_VERSION" {
			list[i] = name + "_" + cl.Version(versions[i]).String()
		}
	}
	return q.read(list)
}

func (q *query) readNumber(value any) (uint64, error) {
	switch q.form {
	case boolean:
		if i := slices.Index([]any{false, true, "CL_FALSE", "CL_TRUE", json.Number("0"), json.Number("1")}, value); i >= 0 {
			return uint64(i % 2), nil
		}
		return 0, expected("true or false", value)
	case enumeration:
		if i := q.constants.index(value); i >= 0 {
			return uint64(i), nil
		}
		return 0, expected("one of "+strings.Join(q.constants.names, ", "), value)
	case bitfield:
		bits, err := q.constants.readBits(value)
		if err == nil && q.constants == &deviceTypes && bits == 0 {
			err = errors.New("a device must have a type")
		}
		return bits, err
	case number32:
		return readWhole(value, math.MaxUint32)
	default:
		return readWhole(value, math.MaxUint64)
	}
}

// readWhole reads a number, or a string such as "0x10DE".
func readWhole(value any, most uint64) (uint64, error) {
	digits, base := "", 10
	switch value := value.(type) {
	case json.Number:
		digits = strings.TrimSuffix(string(value), ".0") // as a script's division leaves it
	case string:
		if hex, isHex := strings.CutPrefix(value, "0x"); isHex {
			digits, base = hex, 16
		}
	}
	number, err := strconv.ParseUint(digits, base, 64)
	if err != nil || number > most {
		return 0, expected(fmt.Sprint("a whole number from 0 to ", most), value)
	}
	return number, nil
}

func readSizes(value any) ([]uint64, error) {
	list, _ := value.([]any)
	if len(list) == 0 || len(list) > maxItems {
		return nil, expected("a size for each dimension, as in [256, 256, 64]", value)
	}
	numbers := make([]uint64, len(list))
	for i, item := range list {
		var err error
		if numbers[i], err = readWhole(item, math.MaxUint64); err != nil {
			return nil, err
		}
	}
	return numbers, nil
}

// index returns the position of a constant's name, or -1. Its last words will do, in any case.
func (c *constants) index(value any) int {
	name, _ := value.(string)
	name = "_" + strings.ToUpper(strings.TrimSuffix(name, "_KHR"))
	return slices.IndexFunc(c.names, func(whole string) bool { return strings.HasSuffix("_"+strings.ToUpper(whole), name) })
}

// readBits reads a number, names, or clinfo's object with both.
func (c *constants) readBits(value any) (uint64, error) {
	both, isObject := value.(object)
	if !isObject {
		return c.readNames(value)
	}
	for _, m := range both {
		if m.key != "raw" && m.key != c.member {
			return 0, expected(`the keys "raw" and "`+c.member+`"`, m.key)
		}
	}
	if both.get("raw") == nil {
		return c.readNames(both.get(c.member))
	}
	raw, err := readWhole(both.get("raw"), math.MaxUint64)
	if err != nil || both.get(c.member) == nil {
		return raw, err
	}
	// A later clinfo may name more bits, which only the number can tell.
	known, named := uint64(1)<<len(c.names)-1, uint64(0)
	for _, item := range listOf(both.get(c.member)) {
		bits, err := c.readNames(item)
		if named |= bits; err != nil && raw&^known == 0 {
			return 0, err
		}
	}
	if named&known != raw&known {
		return 0, fmt.Errorf(`"raw" is %d, but the names stand for %d; remove one of the two`, raw, named)
	}
	return raw, nil
}

// readNames reads a number, a list of names, or names with | between them.
func (c *constants) readNames(value any) (bits uint64, err error) {
	items := listOf(value)
	if names, isText := value.(string); isText {
		items = nil
		for name := range strings.SplitSeq(names, "|") {
			items = append(items, strings.TrimSpace(name))
		}
	}
	for _, item := range items {
		number, err := readWhole(item, math.MaxUint64)
		if i := c.index(item); i >= 0 {
			number = 1 << i
		} else if err != nil {
			return 0, expected("a number or names among "+strings.Join(c.names, ", "), item)
		}
		bits |= number
	}
	return bits, nil
}

func (q *query) prefix() string {
	if q.form == language {
		return languagePrefix
	}
	return versionPrefix
}

func (q *query) separator() string {
	if q.form == kernelNames {
		return ";"
	}
	return " "
}

var (
	versionText = regexp.MustCompile(`^[1-9]\d?\.\d\d?(\D|$)`)
)

func (q *query) readText(value any) (string, error) {
	answer, isText := value.(string)
	if list, isList := value.([]any); isList && (q.form == words || q.form == kernelNames) {
		names := make([]string, len(list))
		for i, item := range list {
			if names[i], isText = item.(string); !isText {
				return "", expected("a name in quotes", item)
			}
		}
		answer, isText = strings.Join(names, q.separator()), true
	}
	switch {
	case q.form == version || q.form == language:
		number, hasPrefix := strings.CutPrefix(answer, q.prefix())
		if !hasPrefix || !versionText.MatchString(number) {
			return "", expected(`a version such as "`+q.prefix()+`1.2"`, value)
		}
		// The specification's form has a space after the number, which programs search for.
		if !strings.Contains(number, " ") {
			answer += " "
		}
	case q.form == profile && answer != "FULL_PROFILE" && answer != "EMBEDDED_PROFILE":
		return "", expected("FULL_PROFILE or EMBEDDED_PROFILE", value)
	case !isText:
		return "", expected("text in quotes", value)
	case q.form == words:
		names := strings.FieldsFunc(answer, func(r rune) bool { return unicode.IsSpace(r) || r == ',' })
		answer = strings.Join(names, " ")
	}
	if len(answer) > maxText || strings.Contains(answer, "\x00") {
		return "", expected(fmt.Sprintf("text of at most %d KiB, with no NUL", maxText>>10), value)
	}
	return answer, nil
}

// readNameVersions reads clinfo's object, or a list of features or of versions of OpenCL C.
func (q *query) readNameVersions(value any) (names []string, versions []uint64, err error) {
	members, isObject := value.(object)
	list, isList := value.([]any)
	if !isObject && (!isList || q.form != nameVersions) || len(members)+len(list) > maxText/len("cl_khr_") {
		return nil, nil, expected("an object with a version for each name", value)
	}
	areLanguages := q.name == "CL_DEVICE_OPENCL_C_ALL_VERSIONS"
	for _, item := range list {
		name, isText := item.(string)
		switch {
		case !isText:
			return nil, nil, expected("text in quotes", item)
		case areLanguages:
			members = append(members, member{languageName, strings.TrimPrefix(name, languagePrefix)})
		default:
			members = append(members, member{name, "3.0"})
		}
	}
	for _, m := range members {
		if q.form == nameVersions && (len(m.key) > maxName || m.key == "" || strings.ContainsFunc(m.key, unicode.IsControl)) {
			return nil, nil, expected(fmt.Sprintf("a name of 1 to %d characters", maxName), m.key)
		}
		number, err := readVersion(m.value)
		if err != nil {
			return nil, nil, fmt.Errorf("%s: %w", excerpt(m.key), err)
		}
		names, versions = append(names, m.key), append(versions, uint64(number))
	}
	return names, versions, nil
}

var dottedVersion = regexp.MustCompile(`^(\d+\.\d+)(?:\.(\d+))?$`)

// readVersion reads a cl_version, a string such as "1.2" or "1.2.0", or clinfo's object with both.
func readVersion(value any) (cl.Version, error) {
	switch value := value.(type) {
	case object:
		var versions []cl.Version
		for _, m := range value {
			number, err := readVersion(m.value)
			if m.key != "raw" && m.key != "version" {
				return 0, expected(`the keys "raw" and "version"`, m.key)
			} else if err != nil {
				return 0, err
			}
			versions = append(versions, number)
		}
		if versions = slices.Compact(versions); len(versions) == 1 {
			return versions[0], nil
		} else if len(versions) > 1 {
			return 0, errors.New(`"raw" and "version" disagree; remove one of the two`)
		}
	case string:
		if parts := dottedVersion.FindStringSubmatch(value); parts != nil {
			number, ok := cl.VersionAfter(parts[1], "")
			if patch, err := strconv.ParseUint("0"+parts[2], 10, patchBits); ok && err == nil {
				return number | cl.Version(patch), nil
			}
		}
	default:
		if number, err := readWhole(value, math.MaxUint32); err == nil {
			return cl.Version(number), nil
		}
	}
	return 0, expected(`a version such as "1.2.0"`, value)
}
