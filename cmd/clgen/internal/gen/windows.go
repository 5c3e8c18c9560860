package gen

import (
	"cmp"
	"maps"
	"slices"
	"text/template"

	"clmux/cmd/clgen/api"
)

func init() {
	maps.Copy(helpers, template.FuncMap{"byOrdinal": byOrdinal})
}

// byOrdinal lists the functions that the DLL exports.
func byOrdinal(table *api.Table) []api.Function {
	exported := slices.DeleteFunc(slices.Clone(table.Functions), func(f api.Function) bool { return f.Ordinal == 0 })
	slices.SortFunc(exported, func(a, b api.Function) int { return cmp.Compare(a.Ordinal, b.Ordinal) })
	return exported
}
