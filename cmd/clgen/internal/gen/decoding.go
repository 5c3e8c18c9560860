package gen

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"text/template"

	"clmux/cmd/clgen/api"
)

func init() {
	maps.Copy(helpers, template.FuncMap{
		"className":    className,
		"paramNames":   paramNames,
		"paramLiteral": paramLiteral,
		"itemLiteral":  itemLiteral,
		"followedMask": followedMask,
		"position":     position,
		"enumGroups":   enumGroups,
	})
}

// className turns cl_command_queue into CommandQueueClass.
func className(t api.Type) string {
	return statusName(strings.ToUpper(strings.TrimSuffix(t.Name, "_id"))) + "Class"
}

// paramNames returns the distinct parameter names, sorted.
func paramNames(table *api.Table) (names []string) {
	for _, f := range table.Functions {
		for _, param := range f.Params {
			names = append(names, param.Name)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// itemLiteral is the fields of a cl.Item.
func itemLiteral(d api.Decoding) string {
	text := "Format: " + d.Format
	if d.Group != "" {
		text += ", Group: " + d.Group
	}
	if d.Format == "Handle" {
		text += ", Class: " + className(d.Item)
	}
	// cl_image_format is the only opaque type that is shown as a list, and its fields have 32 bits.
	if size := map[api.Class]int{api.Void: 1, api.Bits32: 4, api.Opaque: 4, api.Bits64: 8}[d.Item.Class]; size != 0 && d.Format != "Region" {
		text += fmt.Sprint(", size: ", size)
	}
	return text
}

// paramLiteral is the fields of a cl.Param.
func paramLiteral(table *api.Table, f api.Function, param api.Param) string {
	names := paramNames(table)
	nameAt := len(strings.Join(names[:slices.Index(names, param.Name)], ""))
	text := fmt.Sprintf("nameAt: %d, nameLength: %d, Item: Item{%s}", nameAt, len(param.Name), itemLiteral(param.Decoding))
	switch {
	case param.Terminated:
		text += ", Extent: Terminated"
	case param.Count > 0:
		text += fmt.Sprint(", Extent: Fixed, Count: ", param.Count)
	case param.CountedBy != "":
		text += fmt.Sprint(", Extent: Counted, Count: ", position(f, param.CountedBy)-1)
	}
	return text
}

// followedMask has a bit for each output, or each input, that points at something to record.
func followedMask(f api.Function, outputs bool) (mask uint16) {
	for i, param := range f.Params {
		if param.IsFollowed() && param.IsOutput == outputs {
			mask |= 1 << i
		}
	}
	return mask
}

// position finds the first parameter whose name begins with prefix, counting from 1.
func position(f api.Function, prefix string) int {
	return 1 + slices.IndexFunc(f.Params, func(p api.Param) bool { return strings.HasPrefix(p.Name, prefix) })
}

type enumGroup struct {
	Name  string
	First int
}

func enumGroups(table *api.Table) (groups []enumGroup) {
	for i, enum := range table.Enums {
		if i == 0 || enum.Group != table.Enums[i-1].Group {
			groups = append(groups, enumGroup{enum.Group, i})
		}
	}
	return groups
}
