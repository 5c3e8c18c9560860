package gen

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"text/template"

	"clmux/cmd/clgen/api"
)

func init() {
	maps.Copy(helpers, template.FuncMap{
		"needsCondition": needsCondition,
		"requirements":   requirements,
		"span":           span,
		"trimCL":         func(name string) string { return strings.TrimPrefix(name, "cl") },
		"needsInWords":   needsInWords,
		"answerSize":     answerSize,
		"codeList":       codeList,
		"refusal":        refusal,
	})
}

// needsCondition is the Go expression for whether vendor v meets a translation's needs.
func needsCondition(c *api.Compatibility, translation api.Translation) string {
	var terms []string
	for _, group := range translation.Needs {
		var choices []string
		for _, name := range group {
			if row := slices.IndexFunc(c.Equivalents, func(e api.Equivalent) bool { return e.Name == name }); row >= 0 {
				choices = append(choices, fmt.Sprintf("assumesEquivalent || v.HasEquivalent(object, %d /* %s */)", row, name))
			} else {
				choices = append(choices, "v.HasFor(object, cl."+strings.TrimPrefix(name, "cl")+")")
			}
		}
		term := strings.Join(choices, " || ")
		if len(translation.Needs) > 1 && strings.Contains(term, "||") {
			term = "(" + term + ")"
		}
		terms = append(terms, term)
	}
	return strings.Join(terms, " && ")
}

// requirements lists, once each, what the functions need of a driver.
func requirements(table *api.Table, c *api.Compatibility) (all []string) {
	for _, f := range table.Functions {
		if text := c.Requirement(table, f); !slices.Contains(all, text) {
			all = append(all, text)
		}
	}
	return all
}

// span is the Go expression for the start and end of an item in the joined list.
func span(list []string, item string) string {
	start := len(strings.Join(list[:slices.Index(list, item)], ""))
	return fmt.Sprintf("[2]uint16{%d, %d}", start, start+len(item))
}

func needsInWords(translation api.Translation) string {
	if len(translation.Needs) == 0 {
		return "nothing"
	}
	var groups []string
	for _, group := range translation.Needs {
		groups = append(groups, codeList(group))
	}
	return strings.Join(groups, ", ")
}

func codeList(names []string) string { return "`" + strings.Join(names, "` or `") + "`" }

// answerSize is the Go expression for the size of a query's type, or of an item of it if it is a list.
func answerSize(query api.Query) (string, error) {
	size, known := map[string]string{
		"char": "1", "cl_bool": "4", "cl_uint": "4", "cl_version": "4", "cl_ulong": "8", "cl_bitfield": "8",
		"cl_uchar[8]": "8", "cl_bool[6]": "24", "cl_name_version": "nameVersionSize",
		"size_t": "wordSize", "intptr_t": "wordSize", "cl_device_id": "wordSize", "char*": "wordSize",
		"cl_properties": "8", "cl_context": "wordSize", "cl_command_queue": "wordSize", "cl_mem": "wordSize",
	}[strings.TrimSuffix(query.Type, "[]")]
	if !known {
		return "", fmt.Errorf("%s has the unknown type %s", query.Name, query.Type)
	}
	return size, nil
}

// refusal describes, for the manual, how f fails when the driver lacks it and no translation applies.
func refusal(f api.Function) string {
	switch code := "`" + cmp.Or(f.Refusal, "CL_INVALID_OPERATION") + "`"; {
	case f.ReturnsStatus():
		return "Returns " + code
	case f.HasErrcode():
		return "NULL, with " + code + " in `errcode_ret`"
	case f.ReturnsNothing():
		return "Does nothing"
	default:
		return "Returns NULL"
	}
}
