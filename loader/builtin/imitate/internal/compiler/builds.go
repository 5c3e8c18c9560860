package compiler

import (
	"strings"
	"unsafe"

	"clmux/internal/buildoptions"
	"clmux/internal/cl"
	"clmux/internal/native"
	"clmux/loader/builtin"
	"clmux/loader/builtin/imitate/internal/shown"
)

// The positions of the arguments that clBuildProgram, clCompileProgram and clLinkProgram share.
const deviceCountAt, devicesAt = 1, 2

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
		l.isLacked = !t.lists(cxx)
	}
	return l
}

// build serves clBuildProgram and clCompileProgram.
func (c *Compiler) build(call *builtin.Call, t target) bool {
	program, hasPrelude := call.Args[0], false
	if t.differs() {
		c.withSource(program, func([]byte, int) { hasPrelude = true })
	}
	switch {
	case !hasPrelude:
		return !t.isReallyBefore(cl.Version12) && c.forwardKeepingArguments(call)
	case !t.any(func(d *shown.Device) bool { return d.HasCompiler }) && hasValidArguments(call):
		reason := c.board.Begin()
		reason.Words("the program is built from source, and the device has no compiler").Give()
		call.Status = cl.CompilerNotAvailable
		return true
	}
	wanted, isPoCL := t.languageOf(buildoptions.Text(call.Args[buildoptions.At])), c.isPoCL(t)
	var memory native.Scratch
	defer memory.Release()
	if !replaceOptions(call, &memory, func(w writer, given string) writer { return t.writeOptions(w, wanted, isPoCL, given) }) {
		return true
	}
	// The callback may release the program.
	isHeld := c.next.Call(cl.RetainProgram, program) == cl.Success
	c.next.Forward(call)
	c.explain(call, t, wanted)
	if isHeld {
		c.next.Call(cl.ReleaseProgram, program)
	}
	return true
}

// hasValidArguments reports whether a build's devices and callback each come with what they need.
func hasValidArguments(call *builtin.Call) bool {
	at := call.Function().CallbackAt
	return (uint32(call.Args[deviceCountAt]) == 0) == (call.Args[devicesAt] == 0) && (call.Args[at-1] != 0 || call.Args[at] == 0)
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

// link serves clLinkProgram on PoCL, which drops the arguments' information unless a link asks for it too. Intel's driver refuses that.
func (c *Compiler) link(call *builtin.Call, t target) bool {
	return c.isPoCL(t) && c.forwardKeepingArguments(call)
}

func (c *Compiler) isPoCL(t target) bool {
	return c.isOfPlatform(uint64(t.devices[0]), "Portable Computing Language")
}

// forwardKeepingArguments returns true.
func (c *Compiler) forwardKeepingArguments(call *builtin.Call) bool {
	var memory native.Scratch
	defer memory.Release()
	if replaceOptions(call, &memory, func(w writer, given string) writer {
		if w.add(keepArguments); given != "" {
			w.add(" ", given)
		}
		return w
	}) {
		c.next.Forward(call)
	}
	return true
}

// replaceOptions fails the call if there is no memory.
func replaceOptions(call *builtin.Call, memory *native.Scratch, write func(w writer, given string) writer) bool {
	options, ok := compose(memory, func(w writer) writer { return write(w, buildoptions.Text(call.Args[buildoptions.At])) })
	if !ok {
		call.Value, call.Status = 0, cl.OutOfHostMemory
		return false
	}
	call.Args[buildoptions.At] = uint64(native.AddressOf(unsafe.SliceData(options)))
	return true
}

// replyWithOptions serves a query for a build's options, if they begin with added ones.
func (c *Compiler) replyWithOptions(call *builtin.Call) (isServed bool) {
	c.next.WithInfo(cl.GetProgramBuildInfo, func(answer []byte) {
		rest, isAdded := textOf(answer), false
		if _, after, found := strings.Cut(rest, languageOption); found {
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
