package compiler

import (
	"strings"

	"clmux/internal/buildoptions"
	"clmux/internal/cl"
	"clmux/internal/native"
	"clmux/loader/builtin"
	"clmux/loader/builtin/imitate/internal/shown"
)

const (
	// keepArguments lets the layer see which arguments of a kernel are in constant memory.
	keepArguments = "-cl-kernel-arg-info"
	// floatConstants is how a device without doubles takes 1.0. Otherwise fmax(x, 1.0) would be ambiguous.
	floatConstants = "-cl-single-precision-constant"
	// languageOption is the last of the options that go with a prelude.
	languageOption = "-D" + languageMacro + "="
	// renamedDoubles is what the prelude puts in front of doubleTypes.
	renamedDoubles = lackPrefix + doubles + lackInfix
)

const cxx = "cl_ext_cxx_for_opencl"

// language is what a build's options ask of the compiler.
type language struct {
	// version is 0 for anything but OpenCL C.
	version           cl.Version
	isGiven, isLacked bool
}

func (t target) languageOf(options string) (l language) {
	switch l.version, l.isGiven = buildoptions.Standard(options); {
	case !l.isGiven:
		l.version = t.defaultLanguage()
	case l.version != 0:
		l.isLacked = !t.hasLanguage(l.version)
	case strings.Contains(options, buildoptions.StandardPrefix+"C++"):
		l.isLacked = !t.provides(cxx)
	}
	return l
}

// writeOptions puts the added options first, where they cannot complete a last one that lacks its argument.
func (t target) writeOptions(w writer, wanted language, isPoCL bool, given string) writer {
	if !t.isReallyBefore(cl.Version12) {
		w.add(keepArguments, " ")
	}
	// PoCL's default is 3.0. OpenCL C 1.0 has no such option, so 1.1 stands in for it.
	if !wanted.isGiven && !t.isReallyBefore(cl.Version11) {
		var room [len("1.2")]byte
		w.add(buildoptions.StandardPrefix, textOf(max(wanted.version, cl.Version11).Append(room[:0])), " ")
	}
	if !t.provides(doubles) {
		w.add(floatConstants, " ")
	}
	// Without this, PoCL 7 declares no image function in OpenCL C 1.x.
	if isPoCL && wanted.version != 0 && wanted.version < cl.Version20 && !t.any(func(d *shown.Device) bool { return !d.HasImages }) {
		w.add("-D", images, "=1 ")
	}
	// The prelude then fails, whatever version a retry of the build chooses.
	if wanted.isLacked {
		w.add("-D", refusalMacro, " ")
	}
	w.add(languageOption)
	w.addVersion(wanted.version)
	if given != "" {
		w.add(" ")
	}
	// -Ddouble=float would break the real compiler's own header, so it defines what the prelude renames double to.
	for option, rest := buildoptions.Cut(given); option != "" && !t.provides(doubles); option, rest = buildoptions.Cut(rest) {
		if macro := strings.TrimLeft(strings.TrimPrefix(option, "-D"), " "); macro != option && buildoptions.IsAmong(doubleTypes, macro[:wordLength(macro)]) {
			start := len(given) - len(rest) - len(macro)
			w.add(given[:start], renamedDoubles)
			given = given[start:]
		}
	}
	w.add(given)
	return w
}

// writeKeepingArguments writes the options of a build that has no prelude.
func writeKeepingArguments(w writer, given string) writer {
	if w.add(keepArguments); given != "" {
		w.add(" ", given)
	}
	return w
}

// setStandard overwrites the version in the last -cl-std.
func setStandard(options []byte, version cl.Version) {
	var room [len("1.2")]byte
	text, end := cl.TextIn(options), 0
	for option, rest := buildoptions.Cut(text); option != ""; option, rest = buildoptions.Cut(rest) {
		if buildoptions.IsStandard(option) {
			end = len(text) - len(rest)
		}
	}
	if end > 0 {
		copy(options[end-len(room):], version.Append(room[:0]))
	}
}

// replaceOptions returns the call's new options. If there is no memory, it fails the call and returns nil.
func replaceOptions(call *builtin.Call, memory *native.Scratch, write func(w writer, given string) writer) []byte {
	options, ok := compose(memory, func(w writer) writer { return write(w, buildoptions.Text(call.Args[buildoptions.At])) })
	if !ok {
		call.Value, call.Status = 0, cl.OutOfHostMemory
		return nil
	}
	call.Args[buildoptions.At] = uint64(native.AddressOf(&options[0]))
	return options
}

// replyWithOptions serves a query for a build's options, if they begin with added ones.
func (c *Compiler) replyWithOptions(call *builtin.Call) (isServed bool) {
	c.next.WithInfo(cl.GetProgramBuildInfo, func(answer []byte) {
		rest, isAdded := textOf(answer), false
		if _, after, found := strings.Cut(rest, languageOption); found {
			if strings.HasPrefix(after, "300") {
				setStandard(answer, cl.Version30)
			}
			rest, isAdded = after[wordLength(after):], true
		} else if device := c.deviceOf(call.Args[1]); device != nil && device.Real.Version >= cl.Version12 {
			rest, isAdded = strings.CutPrefix(rest, keepArguments)
		}
		if isAdded {
			w := writer{room: answer}
			for part := range strings.SplitSeq(strings.TrimPrefix(rest, " "), renamedDoubles) {
				w.add(part)
			}
			isServed = reply(call, answer[:w.length])
		}
	}, call.Args[0], call.Args[1], cl.ProgramBuildOptions)
	return isServed
}
