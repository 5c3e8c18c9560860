package observe

import (
	"clmux/internal/calltext"
	"clmux/internal/cl"
	"clmux/internal/native"
	"clmux/internal/records"
)

// holdingProgram serves a build or compile while holding a reference to its program, which a callback may release before we have read the log.
func (o *observer) holdingProgram(call *observedCall, serve func()) {
	program := call.Args[0]
	if call.holdsProgram = program != 0 && o.ask(cl.RetainProgram, program) == cl.Success; !call.holdsProgram {
		serve()
		return
	}
	o.retained.Add(uintptr(program), nil, records.KeepObject)
	serve()
	o.retained.Forget(uintptr(program))
	o.next.Call(cl.ReleaseProgram, program)
}

// hideOwnReference corrects the count that clGetProgramInfo has given for a program that is being built.
func (o *observer) hideOwnReference(call *observedCall) {
	if answer := uintptr(call.Args[3]); call.Args[1] == cl.ProgramReferenceCount && call.Status == cl.Success && answer != 0 && o.retained.IsHeld(uintptr(call.Args[0])) {
		*native.At[uint32](answer)--
	}
}

// failedProgram returns the program of a build that failed, if it is sure to be alive, or else 0.
// A link gives its program to the callback before we could retain it.
func (c *observedCall) failedProgram() uint64 {
	switch {
	case c.holdsProgram && leavesLog(c.Status):
		return c.Args[0]
	case cl.Slot(c.Slot) == cl.LinkProgram && c.Status == cl.LinkProgramFailure && c.Args[c.Function().CallbackAt-1] == 0:
		return c.Value
	default:
		return 0
	}
}

func leavesLog(status cl.Status) bool {
	switch status {
	case cl.BuildProgramFailure, cl.CompileProgramFailure, cl.LinkProgramFailure, cl.InvalidBuildOptions, cl.InvalidCompilerOptions:
		return true
	}
	return false
}

// withBuildLogs passes each device's build log to use, which must not keep it.
func (o *observer) withBuildLogs(program uint64, use func(device uint64, log []byte)) {
	o.withInfo(cl.GetProgramInfo, func(devices []byte) {
		for i := range len(devices) / wordSize {
			device := calltext.Number(devices, wordSize, i)
			o.withInfo(cl.GetProgramBuildInfo, func(log []byte) { use(device, log) }, program, device, cl.ProgramBuildLog)
		}
	}, program, cl.ProgramDevices)
}
