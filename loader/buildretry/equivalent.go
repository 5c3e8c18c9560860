package buildretry

import (
	"slices"
	"strings"

	"clmux/internal/buildoptions"
	"clmux/internal/cl"
	"clmux/internal/native"
)

const (
	uniformGroups = "-cl-uniform-work-group-size"
	fastMath      = "-cl-fast-relaxed-math"
	// fastMathMacro is what fastMath does besides permitting optimisations.
	fastMathMacro = "-D__FAST_RELAXED_MATH__=1"

	// The options that only permit an optimisation. Some versions of OpenCL lack the first group.
	uncommonPermissions = " -cl-strict-aliasing -cl-no-subgroup-ifp -cl-no-signed-zeroes " + uniformGroups + " "
	commonPermissions   = " -cl-mad-enable -cl-no-signed-zeros -cl-unsafe-math-optimizations -cl-finite-math-only -cl-denorms-are-zero " + fastMath + " "
	permissions         = uncommonPermissions + commonPermissions

	// mostAdded is how much longer than the program's options an equivalent can be.
	mostAdded = len(fastMathMacro) + 1
)

func isAmong(list, option string) bool {
	for word := range strings.FieldsSeq(list) {
		if word == option {
			return true
		}
	}
	return false
}

func hasAny(options, list string) bool {
	for option, rest := buildoptions.Cut(options); option != ""; option, rest = buildoptions.Cut(rest) {
		if isAmong(list, option) {
			return true
		}
	}
	return false
}

// mayHaveEquivalent needs no driver.
func mayHaveEquivalent(options string) bool {
	standard, _ := buildoptions.Standard(options)
	return standard == cl.Version20 || standard == cl.Version30 || hasAny(options, permissions)
}

// appendEquivalent appends the options for a second try, if the first has failed for its options alone.
func (b *build) appendEquivalent(out []byte, failure cl.Status) ([]byte, bool) {
	namesOptions := failure == cl.InvalidBuildOptions || failure == cl.InvalidCompilerOptions || failure == cl.InvalidLinkerOptions
	switch {
	case b.isLink():
		// No source can test a link's options, so they were at fault if the link works without them.
		return b.appendWithout(out, permissions, 0), (namesOptions || failure == cl.LinkProgramFailure) && hasAny(b.options, permissions)
	case !namesOptions && failure != cl.BuildProgramFailure && failure != cl.CompileProgramFailure:
		return nil, false
	}
	var standard cl.Version
	var lacksStandard, needsUniformGroups bool
	b.withDevices(func(devices []uintptr) {
		standard, lacksStandard = b.substituteStandard(devices)
		// Where groups need not be uniform, the option also makes some launches fail.
		needsUniformGroups = hasAny(b.options, uniformGroups) && slices.ContainsFunc(devices, b.hasNonUniformGroups)
	})
	dropped := uncommonPermissions
	if needsUniformGroups {
		dropped = strings.TrimSuffix(dropped, uniformGroups+" ")
	}
	switch {
	case standard != 0 || hasAny(b.options, dropped) && !lacksStandard:
		// There is a likely cause, so the program keeps its other optimisations.
		return b.appendWithout(out, dropped, standard), namesOptions || b.refusesOptionsAlone()
	case namesOptions && hasAny(b.options, commonPermissions) && !lacksStandard:
		if out = b.appendWithout(out, commonPermissions, 0); hasAny(b.options, fastMath) {
			out = appendOption(out, fastMathMacro)
		}
		return out, true
	default:
		return nil, false
	}
}

// appendWithout appends the program's options, without those in a list, and with another version of OpenCL C unless that is 0.
func (b *build) appendWithout(out []byte, dropped string, standard cl.Version) []byte {
	for option, rest := buildoptions.Cut(b.options); option != ""; option, rest = buildoptions.Cut(rest) {
		switch {
		case standard != 0 && buildoptions.IsStandard(option):
			if later, _ := buildoptions.Standard(rest); later == 0 {
				out = standard.Append(appendOption(out, buildoptions.StandardPrefix))
			}
		case !isAmong(dropped, option):
			out = appendOption(out, option)
		}
	}
	return out
}

func appendOption(out []byte, option string) []byte {
	if len(out) > 0 {
		out = append(out, ' ')
	}
	return append(out, option...)
}

// refusesOptionsAlone tries the options on a source that cannot be at fault, since most drivers give one code for a fault in either.
func (b *build) refusesOptionsAlone() bool {
	const harmless = "__kernel void clmux_options(void) {}\n"
	var memory native.Scratch
	defer memory.Release()
	block, ok := memory.Take(128)
	if !ok {
		return false
	}
	list, source := native.At[uintptr](block.Address), block.Bytes()[native.WordSize:]
	*list = native.AddressOf(&source[0])
	copy(source, harmless)
	context := b.number(cl.GetProgramInfo, b.call.Args[0], cl.ProgramContext, native.WordSize)
	if context == 0 {
		return false
	}
	program, _ := b.vendor.Invoke(cl.CreateProgramWithSource, context, 1, uint64(block.Address), 0, 0)
	if program == 0 {
		return false
	}
	status := b.try(uint64(program), b.call.Args[optionsAt], 0).status
	b.release(uint64(program))
	return status != cl.Success
}

// number asks a clGetXxxInfo function for an integer or a handle. It returns 0 if the query fails.
func (b *build) number(slot cl.Slot, object, query uint64, size uintptr) uint64 {
	answer := &b.call.Scratch[0]
	if *answer = 0; b.vendor.Call(slot, object, query, uint64(size), uint64(native.AddressOf(answer)), 0) != cl.Success {
		return 0
	}
	return *answer
}
