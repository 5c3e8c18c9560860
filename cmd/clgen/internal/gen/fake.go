package gen

import (
	"fmt"
	"maps"
	"strings"
	"text/template"

	"clmux/cmd/clgen/api"
)

// Helpers for the test doubles in tests/fake.
func init() {
	maps.Copy(helpers, template.FuncMap{
		"widenedArgs":  widenedArgs,
		"narrowedArgs": narrowedArgs,
		"sweepKinds":   sweepKinds,
	})
}

// widenedArgs lists the parameters as 64-bit words.
func widenedArgs(f api.Function) string {
	if len(f.Params) == 0 {
		return "0"
	}
	casts := map[api.Class]string{api.Handle: "(uintptr_t)", api.Word: "(uintptr_t)", api.Bits32: "(uint32_t)"}
	words := make([]string, len(f.Params))
	for i, param := range f.Params {
		words[i] = casts[param.Type.Class] + param.Name
	}
	return strings.Join(words, ", ")
}

// narrowedArgs turns the words of an array named args back into arguments.
func narrowedArgs(f api.Function) string {
	words := make([]string, len(f.Params))
	for i, param := range f.Params {
		via := ""
		if param.Type.Class == api.Handle || param.Type.Class == api.Word {
			via = "(uintptr_t)"
		}
		words[i] = fmt.Sprintf("(%s)%sargs[%d]", param.Type.Name, via, i)
	}
	return strings.Join(words, ", ")
}

// sweepKinds has a letter of tests/fake/caller.h for each parameter.
func sweepKinds(f api.Function) string {
	kinds := make([]byte, len(f.Params))
	for i, param := range f.Params {
		kinds[i] = sweepKind(param)
	}
	return string(kinds)
}

func sweepKind(param api.Param) byte {
	switch t := param.Type; {
	case param.Name == "errcode_ret":
		return 'e'
	case t.Name == "cl_platform_id":
		return 'P'
	case t.Class == api.Handle:
		return 'h'
	case t.Name == "const cl_context_properties*":
		return 'c'
	case t.Name == "const char*":
		return 's'
	case t.IsPointer() && t.Invalid != "":
		return 'l'
	case t.IsPointer():
		return 'p'
	case t.Class == api.Word:
		return 'w'
	case t.Class == api.Bits64:
		return 'q'
	case strings.HasPrefix(param.Name, "num_"):
		return 'n'
	default:
		return 'i'
	}
}
