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
		"head":           cDefinition,
		"forward":        cForward,
		"finish":         cFinish,
		"subject":        cSubject,
		"callDriver":     cCallDriver,
		"driverCall":     cDriverCall,
		"skipsWrapper":   cSkipsWrapper,
		"needsPlatforms": cNeedsPlatforms,
		"shortestTable":  shortestTable,
		"fastIf":         cFastCondition,
		"invalid":        invalidSubjectError,
		"listAt":         listIndex,
		"pack":           cPack,
		"packForAnswer":  cPackForAnswer,
		"finishCall":     cFinishCall,
		"maxParams":      maxParams,
		"versionNodes":   versionNodes,
		"relays":         relays,
		"layerSides":     func() []string { return []string{"outer", "inner"} },
		"add":            func(a, b int) int { return a + b },
	})
}

// cDefinition returns the declarator of a C function with f's signature and a prefixed name.
func cDefinition(prefix string, f api.Function) string {
	return fmt.Sprintf("%s CL_API_CALL %s%s(%s)", f.Returns.Name, prefix, f.Name, f.ParamList())
}

// cForward tail-calls target with every argument.
func cForward(f api.Function, target string) string {
	return cReturn(f, fmt.Sprintf("((clmux_%s_fn)%s)(%s)", f.Name, target, f.ArgList()))
}

// cCallDriver is cForward for a function that may have another calling convention.
func cCallDriver(f api.Function, target string) string { return cReturn(f, cDriverCall(f, target)) }

func cDriverCall(f api.Function, target string) string {
	return fmt.Sprintf("CLMUX_CALL_DRIVER(clmux_%s_fn, %s, %s, %d, %s)", f.Name, f.Returns.Name, target, f.StackBytes(), f.ArgList())
}

func cReturn(f api.Function, call string) string {
	if f.ReturnsNothing() {
		return "{ " + call + "; return; }"
	}
	return "return " + call + ";"
}

// cFinish returns the C statement that gives the caller a status and a value, as f's signature requires.
func cFinish(f api.Function, status, value string) string {
	switch {
	case f.ReturnsStatus():
		return "return " + status + ";"
	case f.ReturnsNothing():
		return "return;"
	case f.HasErrcode():
		return fmt.Sprintf("return clmux_result(%s, %s, errcode_ret);", value, status)
	default:
		return "return " + value + ";"
	}
}

// listIndex is the index of the list parameter that a call is routed by. The parameter before it is its count.
func listIndex(f api.Function) int {
	return slices.IndexFunc(f.Params, func(p api.Param) bool { return p.Type.IsPointer() && p.Type.Invalid != "" })
}

// cSubject is the expression for the object whose driver takes the call.
func cSubject(f api.Function) string {
	switch f.Route {
	case api.ByList, api.ByDevices:
		return f.Params[listIndex(f)].Name + "[0]"
	case api.ByProperties:
		return "(cl_platform_id)clmuxContextPlatform((uintptr_t)" + f.Params[0].Name + ")"
	default:
		return f.Params[0].Name
	}
}

// cNeedsPlatforms returns the C condition under which a call's result depends on the list of platforms.
func cNeedsPlatforms(f api.Function) string {
	switch {
	case f.Route == api.ByPlatform || f.Route == api.ByLookup:
		return "!" + cSubject(f)
	case f.Route == api.ByProperties || f.Slot == 0:
		return "true"
	default:
		return "false"
	}
}

// cSkipsWrapper returns the C condition under which a call of a wrapped function may bypass the translator, or "" if none may.
func cSkipsWrapper(f api.Function) (string, error) {
	switch {
	case f.Renamed != "":
		return "(param_name < " + f.WrapFrom + " && param_name != " + f.Renamed + ")", nil
	case f.WrapFrom != "":
		return "param_name < " + f.WrapFrom, nil
	case f.OnlyKeepsRecords():
		objectType, err := trackedType(f)
		return "!CLMUX_ACQUIRE(clmux_has_lists[CLMUX_" + objectType + "])", err
	default:
		return "", nil
	}
}

// cFastCondition returns the C condition under which a call may take the fast path, or ""
// if it never may. threshold is the C expression that the call's handle must exceed.
func cFastCondition(f api.Function, threshold string) string {
	if f.Route != api.ByObject && f.Route != api.ByPlatform && f.Route != api.ByList {
		return ""
	}
	condition := fmt.Sprintf("(uintptr_t)%s > %s", cSubject(f), threshold)
	if f.Route == api.ByList {
		condition = fmt.Sprintf("%s && %s && %s", f.Params[0].Name, f.Params[1].Name, condition)
	}
	if f.Query != "" {
		condition += " && param_name < " + f.Query
	}
	return condition
}

func invalidSubjectError(f api.Function) string {
	switch f.Route {
	case api.ByList, api.ByDevices:
		return f.Params[listIndex(f)].Type.Invalid
	case api.ByProperties:
		return "CL_INVALID_PLATFORM"
	default:
		return f.Params[0].Type.Invalid
	}
}

// cPack stores the arguments in a clmux_call named call. The lines after the first are indented by one tab, or by depth.
func cPack(f api.Function, depth ...int) string {
	var out strings.Builder
	fmt.Fprintf(&out, "call.slot = CLMUX_%s;", f.Name)
	for i, param := range f.Params {
		cast := ""
		if param.Type.Class == api.Handle || param.Type.Class == api.Word {
			cast = "(uintptr_t)"
		}
		fmt.Fprintf(&out, "%scall.args[%d] = %s%s;", newLine(depth), i, cast, param.Name)
	}
	return out.String()
}

// cPackForAnswer declares and packs a clmux_call. It presets the error in case Go panics.
func cPackForAnswer(f api.Function, depth ...int) string {
	return strings.Join([]string{"clmux_call call;", cPack(f, depth...), "call.value = 0;", "call.status = CL_OUT_OF_HOST_MEMORY;"}, newLine(depth))
}

func newLine(depth []int) string { return "\n" + strings.Repeat("\t", cmp.Or(append(depth, 1)...)) }

// cFinishCall returns the result that Go left in a clmux_call named call.
func cFinishCall(f api.Function) string {
	return cFinish(f, "call.status", "(void *)(uintptr_t)call.value")
}

func maxParams(table *api.Table) int {
	most := 0
	for _, f := range table.Functions {
		most = max(most, len(f.Params))
	}
	return most
}

// shortestTable is the number of slots before the first extension's.
func shortestTable(table *api.Table) int {
	return slices.IndexFunc(table.Functions, func(f api.Function) bool { return f.Extension })
}

// versionNodes lists the ELF version nodes, oldest first.
func versionNodes(table *api.Table) []string {
	nodes := map[string]bool{}
	for _, f := range table.Functions {
		if f.ELF != "" {
			nodes[f.ELF] = true
		}
	}
	return slices.Sorted(maps.Keys(nodes))
}

// relay is a C function of Arity words. Unused is how many fewer that is than the most.
type relay struct{ Number, Arity, Unused int }

// relays lists those of builtin.Relays, in its order.
func relays() (all []relay) {
	const fewest, most, ofEachArity = 2, 4, 32
	for arity := fewest; arity <= most; arity++ {
		for range ofEachArity {
			all = append(all, relay{len(all), arity, most - arity})
		}
	}
	return all
}
