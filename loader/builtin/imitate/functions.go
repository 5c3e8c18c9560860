package imitate

import (
	"cmp"
	"math"

	"clmux/internal/cl"
	"clmux/internal/native"
	"clmux/loader/builtin"
)

// whyMissing completes the sentence that begins with a function's name, or returns "" if the device has the function.
func (m *imitator) whyMissing(slot cl.Slot) string {
	function, version := &cl.Functions[slot], m.model.PlatformVersion
	if extensions := extensionsOfFunction(function.Name()); lacksAll(extensions, m.model.Lacks) {
		return " needs " + firstOf(extensions) + ", which the device lacks"
	}
	if version != 0 && version < function.Since && (!function.Extension || slot == cl.CreateFromGLTexture) {
		return " needs OpenCL " + function.Since.String() + ", and the platform has " + version.String()
	}
	if feature := m.missingFeature(slot); feature != "" {
		return " needs " + feature + ", which the device lacks"
	}
	return ""
}

func (m *imitator) refusesFunction(call *builtin.Call) bool {
	function, why := call.Function(), m.missing[call.Slot]
	if why == "" || function.TakesObject && call.Args[0] == 0 { // The loader has its own error for NULL.
		return false
	}
	reason := m.board.Begin()
	refuse(call, cmp.Or(function.Refusal, cl.InvalidOperation), reason.Words(function.Name(), why))
	return true
}

// lookUp hides the functions of absent extensions. Both look-up functions take the name last.
func (m *imitator) lookUp(call *builtin.Call) {
	if m.next.Forward(call); call.Value == 0 {
		return
	}
	name := native.StringAt(uintptr(call.Args[call.Function().ParamCount-1]), math.MaxInt)
	reason := m.board.Begin()
	switch extensions, vendor := extensionsOfFunction(name), vendorOf(name); {
	case lacksAll(extensions, m.model.Lacks):
		reason.Words(name, " is not found, since the device lacks ", firstOf(extensions))
	case extensions == "" && isVendor(vendor) && m.model.LacksVendor(vendor):
		reason.Words(name, " is not found, since the device has no extension of ", vendor)
	default:
		return
	}
	refuse(call, cl.Success, &reason)
}

// isVendor excludes the endings of core functions, and the suffixes of the loaders' own extensions.
func isVendor(suffix string) bool {
	return len(suffix) >= 2 && suffix != "IL" && suffix != "KHR" && suffix != "OCLICD"
}
