package observe

import (
	"clmux/internal/calltext"
	"clmux/internal/cl"
)

// holdingProgram serves a build or compile while holding a reference to its program, which a callback may release before we have read the log.
func (o *observer) holdingProgram(call *observedCall, serve func()) {
	program := call.Args[0]
	call.holdsProgram = program != 0 && o.ask(cl.RetainProgram, program) == cl.Success
	if serve(); call.holdsProgram {
		o.next.Call(cl.ReleaseProgram, program)
	}
}

// failedProgram returns the program of a build that failed, if it is sure to be alive, or else 0.
// A link gives its program to the callback before we could retain it.
func (c *observedCall) failedProgram() uint64 {
	switch {
	case c.holdsProgram && (c.Status == cl.BuildProgramFailure || c.Status == cl.CompileProgramFailure || c.Status == cl.LinkProgramFailure):
		return c.Args[0]
	case cl.Slot(c.Slot) == cl.LinkProgram && c.Status == cl.LinkProgramFailure && c.Args[c.Function().CallbackAt-1] == 0:
		return c.Value
	default:
		return 0
	}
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
