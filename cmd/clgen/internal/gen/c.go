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
		"head":          cDefinition,
		"forward":       cForward,
		"finish":        cFinish,
		"subject":       cSubject,
		"findBinding":   cFindBinding,
		"fastIf":        cFastCondition,
		"invalid":       invalidSubjectError,
		"listAt":        listIndex,
		"pack":          cPack,
		"packForAnswer": cPackForAnswer,
		"finishCall":    cFinishCall,
		"maxParams":     maxParams,
		"versionNodes":  versionNodes,
		"add":           func(a, b int) int { return a + b },
	})
}

// cDefinition is the head of a function with f's signature.
func cDefinition(prefix string, f api.Function) string {
	return fmt.Sprintf("%s CL_API_CALL %s%s(%s)", f.Returns.Name, prefix, f.Name, f.ParamList())
}

// cForward tail-calls target with every argument.
func cForward(f api.Function, target string) string {
	call := fmt.Sprintf("((clmux_%s_fn)%s)(%s);", f.Name, target, f.ArgList())
	if f.ReturnsNothing() {
		return "{ " + call + " return; }"
	}
	return "return " + call
}

// cFinish returns a status and a value in the function's own way.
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

// listIndex is the position of the list that a call is routed by; its count stands before it.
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

// cFindBinding declares the binding of a stub's subject. Another loader may call a stub
// through an object's dispatch data, with properties that name no platform of ours.
func cFindBinding(f api.Function) string {
	subject, check := cSubject(f), ""
	if f.Route == api.ByProperties {
		check = fmt.Sprintf("cl_platform_id platform = %s;\n\tif (!platform) %s\n\t", subject, cFinish(f, invalidSubjectError(f), "NULL"))
		subject = "platform"
	}
	return fmt.Sprintf("%sconst clmux_binding *binding = clmux_binding_of(%s);", check, subject)
}

// cFastCondition says when a call may go by its subject's key alone, or is
// empty if it never may. No object lies at or below floor.
func cFastCondition(f api.Function, floor string) string {
	if f.Route != api.ByObject && f.Route != api.ByPlatform && f.Route != api.ByList {
		return ""
	}
	condition := fmt.Sprintf("(uintptr_t)%s > %s", cSubject(f), floor)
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

// cPack stores the arguments in a clmux_call named call.
func cPack(f api.Function) string {
	var out strings.Builder
	fmt.Fprintf(&out, "call.slot = CLMUX_%s;", f.Name)
	for i, param := range f.Params {
		cast := ""
		if param.Type.Class == api.Handle || param.Type.Class == api.Word {
			cast = "(uintptr_t)"
		}
		fmt.Fprintf(&out, "\n\tcall.args[%d] = %s%s;", i, cast, param.Name)
	}
	return out.String()
}

// cPackForAnswer declares and packs a clmux_call. Its result is that of a panic until Go sets another.
func cPackForAnswer(f api.Function) string {
	return "clmux_call call;\n\t" + cPack(f) + "\n\tcall.value = 0;\n\tcall.status = CL_OUT_OF_HOST_MEMORY;"
}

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
