package observe

import (
	"clmux/internal/calltext"
	"clmux/internal/cl"
	"clmux/internal/native"
	"clmux/internal/tracefile"
	"clmux/loader/builtin/observe/internal/declarations"
	"clmux/loader/builtin/observe/internal/recorder"
)

// This file records what the report needs to find races, beyond the calls themselves.

// describeQualifiers records where each of a kernel's arguments points, and whether the kernel may write there.
func (a annotator) describeQualifiers(kernel uint64) {
	const global = 0x119B
	for index := range min(mostArguments, a.number(cl.GetKernelInfo, kernel, cl.KernelNumArgs, 4)) {
		var space uint64
		a.withInfo(cl.GetKernelArgInfo, func(answer []byte) {
			a.write(kernel, cl.KernelArgAddressQualifier, index, answer)
			space = calltext.Number(answer, 4, 0)
		}, kernel, index, cl.KernelArgAddressQualifier)
		switch space {
		case 0:
			return
		case global:
			a.recordPart(cl.GetKernelArgInfo, tracefile.KernelArgTypeQualifier, kernel, index)
			a.recordPart(cl.GetKernelArgInfo, tracefile.KernelArgAccessQualifier, kernel, index)
		}
	}
}

// recordDeclarations records those of a new program's kernels. Many drivers describe arguments only after a build with
// -cl-kernel-arg-info, and the program could notice if we added that.
//
//go:noinline
func (a annotator) recordDeclarations(program uint64) {
	var room [tracefile.MaxData]byte
	a.withInfo(cl.GetProgramInfo, func(source []byte) {
		scanner := declarations.Scanner{Rest: source}
		for text, found := scanner.Next(room[:0]); found; text, found = scanner.Next(room[:0]) {
			a.recorder.Write(a.thread, tracefile.Declaration, text, a.id, program)
		}
	}, program, cl.ProgramSource)
}

// recordNotice records that the program is about to be told an event's status.
func recordNotice(p *process, thread uint32, event uint64, status cl.Status) {
	if p.recorder != nil {
		p.recorder.Write(thread, tracefile.Notice, nil, 0, event, uint64(status))
	}
}

// addSample attaches a hash of the first bytes that a call uploads, which shows if the program changes them too early.
func (o *observer) addSample(buffer *recorder.Buffer, call *observedCall) {
	var pointerAt int
	var size uint64
	switch cl.Slot(call.Slot) {
	case cl.EnqueueWriteBuffer:
		pointerAt, size = 5, call.Args[4]
	case cl.EnqueueWriteImage:
		if region := o.handlesAt(call, call.Args[4], 1); len(region) > 0 {
			pointerAt, size = 7, uint64(region[0])
		}
	}
	if size == 0 {
		return
	}
	if sample := o.pagesOf(call).readable(uintptr(call.Args[pointerAt]), int(min(size, tracefile.MaxSample)), call.ticks); len(sample) > 0 {
		hash := [1]uint64{hashBytes(fnvBasis, sample)}
		buffer.Add(pointerAt, native.BytesOf(hash[:]))
	}
}
