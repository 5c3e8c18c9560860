package gen

import (
	"fmt"
	"maps"
	"strings"
	"text/template"

	"clmux/cmd/clgen/api"
)

func init() {
	maps.Copy(helpers, template.FuncMap{
		"needsCondition": needsCondition,
		"needsInWords":   needsInWords,
		"answerSize":     answerSize,
		"codeList":       codeList,
		"refusal":        refusal,
	})
}

// needsCondition is the Go expression for whether vendor v meets a translation's needs.
func needsCondition(translation api.Translation) string {
	terms := []string{"slot == cl." + strings.TrimPrefix(translation.Name, "cl")}
	for _, group := range translation.Needs {
		var choices []string
		for _, name := range group {
			if name == translation.Name+"KHR" {
				choices = append(choices, "(assumesEquivalent || v.Equivalent(object, slot) != 0)")
			} else {
				choices = append(choices, "v.HasFor(object, cl."+strings.TrimPrefix(name, "cl")+")")
			}
		}
		term := strings.Join(choices, " || ")
		if len(choices) > 1 {
			term = "(" + term + ")"
		}
		terms = append(terms, term)
	}
	return strings.Join(terms, " && ")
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
	switch {
	case f.ReturnsStatus():
		return "Returns `CL_INVALID_OPERATION`"
	case f.HasErrcode():
		return "NULL, with `CL_INVALID_OPERATION` in `errcode_ret`"
	case f.ReturnsNothing():
		return "Does nothing"
	default:
		return "Returns NULL"
	}
}
