package buildretry

import (
	"slices"
	"strings"

	"clmux/internal/buildoptions"
	"clmux/internal/cl"
)

const (
	strictAliasing = "-cl-strict-aliasing"
	uniformGroups  = "-cl-uniform-work-group-size"
	fastMath       = "-cl-fast-relaxed-math"
	// fastMathMacro is what fastMath does besides permitting optimisations.
	fastMathMacro = "-D__FAST_RELAXED_MATH__=1"

	// The options that only permit an optimisation. Some versions of OpenCL lack the first group.
	uncommonPermissions = " " + strictAliasing + " -cl-no-subgroup-ifp -cl-no-signed-zeroes " + uniformGroups + " "
	commonPermissions   = " -cl-mad-enable -cl-no-signed-zeros -cl-unsafe-math-optimizations -cl-finite-math-only -cl-denorms-are-zero " + fastMath + " "
	permissions         = uncommonPermissions + commonPermissions

	// mostAdded is how much longer than the program's options an equivalent can be.
	mostAdded = max(len(fastMathMacro), len(featureMacros)) + 1
)

func hasAny(options, list string) bool {
	for option, rest := buildoptions.Cut(options); option != ""; option, rest = buildoptions.Cut(rest) {
		if buildoptions.IsAmong(list, option) {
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
	var features featureSet
	var needsUniformGroups bool
	b.withDevices(func(devices []uintptr) {
		standard, features = b.substituteStandard(devices)
		// Where groups need not be uniform, the option also makes some launches fail.
		needsUniformGroups = hasAny(b.options, uniformGroups) && slices.ContainsFunc(devices, b.hasNonUniformGroups)
	})
	dropped := uncommonPermissions
	if needsUniformGroups {
		dropped = strings.TrimSuffix(dropped, uniformGroups+" ")
	}
	switch {
	case standard != 0 || hasAny(b.options, dropped):
		// There is a likely cause, so the program keeps its other optimisations.
		return features.appendMacros(b.appendWithout(out, dropped, standard)), namesOptions || b.refusesOptionsAlone()
	case namesOptions && hasAny(b.options, commonPermissions):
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
		case !buildoptions.IsAmong(dropped, option):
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
