package devicefile

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"clmux/cmd/clmux/internal/shared/ui"
	"clmux/internal/cl"
	"clmux/internal/description"
)

// Record is the answers of a platform or a device, each a member of a JSON object.
type Record []string

// Platform is what a file says of a platform and its devices.
type Platform struct {
	Record  Record
	Devices []Record
}

// PlatformOf returns a description as a platform with one device.
func PlatformOf(d description.Description) Platform {
	p := Platform{Devices: []Record{nil}}
	for _, answer := range d.Answers {
		if q, _ := find(answer.Name); q.isPlatforms() {
			p.Record = append(p.Record, q.format(answer))
		} else {
			p.Devices[0] = append(p.Devices[0], q.format(answer))
		}
	}
	return p
}

// Format returns a file in the form of "clinfo --json", but with a line for each answer, so that it is easy to edit.
func Format(platforms []Platform) string {
	var records, groups []string
	for _, platform := range platforms {
		var devices []string
		for _, device := range platform.Devices {
			devices = append(devices, block("{", device, "}"))
		}
		records = append(records, block("{", platform.Record, "}"))
		groups = append(groups, block(`{ "online": [`, devices, "] }"))
	}
	return block("{", []string{block(`"platforms": [`, records, "]"), block(`"devices": [`, groups, "]")}, "}") + "\n"
}

func block(opening string, items []string, closing string) string {
	if len(items) == 0 {
		return opening + closing
	}
	return opening + strings.ReplaceAll("\n"+strings.Join(items, ",\n"), "\n", "\n  ") + "\n" + closing
}

func quoted(text string) string { return string(ui.AppendJSONString(nil, text)) }

func (q *query) format(a description.Answer) string { return quoted(q.name) + ": " + q.formatValue(a) }

func (q *query) formatValue(a description.Answer) string {
	var items []string
	switch {
	case q.form.layout() == description.String:
		return quoted(a.Text)
	case q.form == nameVersions:
		names := strings.Split(a.Text, "\n")
		for i, number := range a.Numbers {
			items = append(items, quoted(names[i])+": "+formatVersion(number))
		}
		return block("{", items, "}")
	case q.form == sizes:
		for _, number := range a.Numbers {
			items = append(items, strconv.FormatUint(number, 10))
		}
		return "[" + strings.Join(items, ", ") + "]"
	}
	switch number := a.Numbers[0]; {
	case q.form == boolean:
		return strconv.FormatBool(number != 0)
	case q.form == numericVersion:
		return formatVersion(number)
	case q.form == bitfield:
		return q.constants.formatBits(number)
	case q.form == enumeration && number < uint64(len(q.constants.names)):
		return quoted(q.constants.names[number])
	default:
		return strconv.FormatUint(number, 10)
	}
}

func formatVersion(number uint64) string {
	return fmt.Sprintf(`{ "raw": %d, "version": "%v.%d" }`, number, cl.Version(number), number%(1<<patchBits))
}

func (c *constants) formatBits(bits uint64) string {
	var names []string
	for i, name := range c.names {
		if bits>>i&1 != 0 {
			names = append(names, quoted(name))
		}
	}
	if c == &deviceTypes {
		slices.Reverse(names) // as clinfo has them, with CL_DEVICE_TYPE_DEFAULT last
	}
	return fmt.Sprintf(`{ "raw": %d, %q: [%s] }`, bits, c.member, strings.Join(names, ", "))
}
