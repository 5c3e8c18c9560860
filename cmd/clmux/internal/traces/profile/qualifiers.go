package profile

import (
	"regexp"
	"slices"
	"strings"

	"clmux/internal/cl"
	"clmux/internal/tracefile"
)

// permission says whether kernels may write to a memory object, or one kernel through an argument.
type permission uint8

const (
	unknownPermission permission = iota
	mayWrite
	onlyReads
)

// maxDeclarations bounds the kernels that are remembered for the live programs.
const maxDeclarations = 50_000

// permissionOfFlags is unknown for an object that kernels may both read and write.
func permissionOfFlags(flags uint64, inherited permission) permission {
	const readWrite, writeOnly, readOnly = 1, 2, 4
	switch {
	case flags&readOnly != 0:
		return onlyReads
	case flags&writeOnly != 0:
		return mayWrite
	case flags&readWrite != 0:
		return unknownPermission
	}
	return inherited
}

// describeQualifier takes the driver's word on an argument. Anything that says that it is only read counts most.
func (r *replay) describeQualifier(handle uint64, got answer) {
	const readOnly, typeConst = 0x11A0, 1
	k, qualifier := r.objects.liveKernel(handle), numberIn(got.data)
	switch arg := r.objects.argumentOf(k, got.part); {
	case got.query == tracefile.KernelArgTypeQualifier && qualifier&typeConst != 0, got.query == tracefile.KernelArgAccessQualifier && qualifier == readOnly:
		arg.permission = onlyReads
	case got.query == tracefile.KernelArgAccessQualifier && k != nil && !r.losesQualifiers(handle, k):
		arg.permission = max(arg.permission, mayWrite)
	}
}

// losesQualifiers reports whether a driver may describe a constant argument as a plain one. IL need not have the
// qualifiers, and Clover never gives them.
func (r *replay) losesQualifiers(handle uint64, k *kernel) bool {
	devices := r.contexts[r.objects.find(cl.KernelClass, handle).context].devices
	return k.program == nil || k.program.isFromIL || len(devices) == 0 || r.platforms[devices[0].platform].name == "Clover"
}

// applyDeclaration takes the source's word on a kernel's arguments, unless a macro has changed their number.
func (r *replay) applyDeclaration(k *kernel) {
	if k.program == nil || uint64(len(k.program.declared[k.name])) != k.argCount {
		return
	}
	for index, declared := range k.program.declared[k.name] {
		arg := r.objects.argumentOf(k, uint64(index))
		arg.permission = max(arg.permission, declared)
	}
}

// addDeclaration keeps only what all the declarations of a name agree on, since the preprocessor picks one of them.
func (r *replay) addDeclaration(of object, text string) {
	name, permissions := parseDeclaration(text)
	if of.detail == nil || of.program == nil || name == "" {
		return
	}
	p := of.program
	earlier, isRepeated := p.declared[name]
	switch {
	case !isRepeated && r.declarations < maxDeclarations:
		if p.declared == nil {
			p.declared = map[string][]permission{}
		}
		p.declared[strings.Clone(name)] = permissions
		r.declarations++
	case len(earlier) == len(permissions):
		for i := range earlier {
			if earlier[i] != permissions[i] {
				earlier[i] = unknownPermission
			}
		}
	case isRepeated:
		p.declared[name] = nil
	}
}

var (
	attributePattern = regexp.MustCompile(`__attribute__ \( \( (?:[^()]|\([^()]*\))*\) \) `)
	plainTypePattern = regexp.MustCompile(`^(?:(?:global|volatile|signed|unsigned|void|(?:struct|union|enum) \w+|atomic_\w+|(?:u?(?:char|short|int|long)|half|float|double)\d*) )+$`)
	kernelPattern    = regexp.MustCompile(`\bvoid (\w+) \( (?:([^()#]*)\) $)?`)
)

// parseDeclaration reads a record's tokens. It gives no permissions for a list that is cut, or that has a directive or
// a macro with arguments.
func parseDeclaration(text string) (name string, permissions []permission) {
	match := kernelPattern.FindStringSubmatch(attributePattern.ReplaceAllString(text, ""))
	if match == nil {
		return "", nil
	}
	if match[2] != "" {
		for parameter := range strings.SplitSeq(match[2], ",") {
			permissions = append(permissions, permissionOfParameter(strings.Fields(strings.ReplaceAll(parameter, "__", ""))))
		}
	}
	return match[1], permissions
}

func permissionOfParameter(words []string) permission {
	// The words before the star describe what it points at. An array, or an image, has its name in that place.
	if star := slices.Index(words, "*"); star >= 0 {
		words = words[:star]
	} else if bracket := slices.Index(words, "["); bracket > 0 {
		words = words[:bracket-1]
	} else if len(words) > 0 {
		words = words[:len(words)-1]
	}
	has := func(word string) bool { return slices.Contains(words, word) }
	switch {
	case has("const") && has("global") || has("constant") || has("read_only") || len(words) == 1 && strings.HasPrefix(words[0], "image"):
		return onlyReads
	case has("write_only") || has("read_write"):
		return mayWrite
	case !has("global"):
		return unknownPermission
	}
	// Any other word may be a macro or a typedef that has const.
	if !plainTypePattern.MatchString(strings.Join(words, " ") + " ") {
		return unknownPermission
	}
	return mayWrite
}
