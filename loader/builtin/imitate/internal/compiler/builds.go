package compiler

import (
	"clmux/internal/buildoptions"
	"clmux/internal/cl"
	"clmux/internal/native"
	"clmux/loader/builtin"
	"clmux/loader/builtin/imitate/internal/shown"
)

// The positions of the arguments that clBuildProgram, clCompileProgram and clLinkProgram share.
const deviceCountAt, devicesAt = 1, 2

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
	options := replaceOptions(call, &memory, func(w writer, given string) writer { return t.writeOptions(w, wanted, isPoCL, given) })
	if options == nil {
		return true
	}
	// The retry of builds would choose the same version, but if the source then failed, it would leave the log of the refused option.
	if traits := &t.first().Real; wanted.version == cl.Version30 && t.isReallyBefore(cl.Version30) && traits.Language >= cl.Version12 {
		setStandard(options, traits.Language)
	}
	// The callback may release the program.
	isHeld := c.next.Call(cl.RetainProgram, program) == cl.Success
	c.forwardWithBareHeaders(call)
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
	if replaceOptions(call, &memory, writeKeepingArguments) != nil {
		c.next.Forward(call)
	}
	return true
}
