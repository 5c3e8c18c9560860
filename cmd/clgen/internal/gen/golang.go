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
		"slotName":       func(f api.Function) string { return strings.TrimPrefix(f.Name, "cl") },
		"versionName":    func(version string) string { return "Version" + strings.ReplaceAll(version, ".", "") },
		"statusName":     statusName,
		"signatureClass": signatureClass,
		"classMask":      classMask,
		"trackedType":    trackedType,
	})
}

// statusName turns CL_INVALID_GL_OBJECT into InvalidGLObject.
func statusName(name string) string {
	initialisms := []string{"D3D10", "D3D11", "DX9", "EGL", "EXT", "GL", "ID", "KHR"}
	words := strings.Split(strings.TrimPrefix(name, "CL_"), "_")
	for i, word := range words {
		if !slices.Contains(initialisms, word) {
			words[i] = word[:1] + strings.ToLower(word[1:])
		}
	}
	return strings.Join(words, "")
}

// signatureClass is the first slot whose implementation could also serve f:
// one of the same signature, or one whose name differs from f's only by the suffix EXT or KHR.
func signatureClass(table *api.Table, f api.Function) int {
	stem := func(name string) string { return strings.TrimSuffix(strings.TrimSuffix(name, "EXT"), "KHR") }
	return slices.IndexFunc(table.Functions, func(other api.Function) bool {
		return other.Signature() == f.Signature() || stem(other.Name) == stem(f.Name)
	})
}

// trackedType is the cl.ObjectType that f creates, or else that of its first argument.
func trackedType(f api.Function) (string, error) {
	object := f.Returns
	if f.ReturnsStatus() {
		object = f.Params[0].Type
	}
	name, known := map[string]string{"cl_command_queue": "Queue", "cl_mem": "MemObject", "cl_sampler": "Sampler"}[object.Name]
	if !known {
		return "", fmt.Errorf("%s has the flag track, but a %s has no property list", f.Name, object.Name)
	}
	return name, nil
}

// classMask has a bit for each parameter of a class.
func classMask(f api.Function, class api.Class) uint16 {
	var mask uint16
	for i, param := range f.Params {
		if param.Type.Class == class {
			mask |= 1 << i
		}
	}
	return mask
}
