package observe

import (
	"clmux/internal/calltext"
	"clmux/internal/cl"
	"clmux/internal/native"
	"clmux/internal/tracefile"
	"clmux/loader/builtin/observe/internal/recorder"
)

// annotator records what the report needs and a call's arguments do not say: names, sizes and limits. It makes only
// valid queries, since a driver may report any error to the callback of the program's context.
type annotator struct {
	*observer
	recorder *recorder.Recorder
	thread   uint32
	// id is the call's. The call itself is not a field: on 32-bit processors recorder escapes, and
	// Go's escape analysis would then move everything that this struct points at to the heap.
	id uint64
}

func (a annotator) record(call *observedCall) {
	slot := cl.Slot(call.Slot)
	switch makes := call.Function().Makes; {
	case call.Status != cl.Success:
		a.explainFailure(call)
	case slot == cl.CreateKernelsInProgram && call.Args[2] != 0:
		for _, kernel := range native.SliceAt[uintptr](uintptr(call.Args[2]), int(min(call.Args[1], filledLength(call, 3)))) {
			a.recordQuery(cl.GetKernelInfo, cl.KernelFunctionName, uint64(kernel))
		}
	case makes == cl.KernelClass:
		a.recordQuery(cl.GetKernelInfo, cl.KernelFunctionName, call.Value)
	case makes == cl.CommandQueueClass:
		a.describeDevice(call.Args[1])
	case makes == cl.ContextClass:
		a.next.WithInfo(cl.GetContextInfo, func(devices []byte) {
			a.write(call.Value, cl.ContextDevices, devices)
			for i := range len(devices) / wordSize {
				a.describeDevice(calltext.Number(devices, wordSize, i))
			}
		}, call.Value, cl.ContextDevices)
	case makes == cl.MemClass && slot != cl.CreateBuffer && slot != cl.CreateBufferWithProperties:
		a.recordQuery(cl.GetMemObjectInfo, cl.MemSize, call.Value)
		if kind := a.number(cl.GetMemObjectInfo, call.Value, cl.MemType, 4); kind > cl.MemObjectBuffer && kind < cl.MemObjectPipe {
			a.recordQuery(cl.GetImageInfo, cl.ImageElementSize, call.Value)
		}
	}
}

func (a annotator) describeDevice(device uint64) {
	for _, query := range [...]uint64{
		cl.DeviceName, cl.DeviceMaxWorkGroupSize, cl.DeviceMaxWorkItemSizes, cl.DeviceLocalMemSize,
		cl.DeviceMaxMemAllocSize, cl.DeviceImage2DMaxWidth, cl.DeviceImage2DMaxHeight,
	} {
		a.recordQuery(cl.GetDeviceInfo, query, device)
	}
}

// explainFailure makes queries only after errors that imply that the call's handles are valid.
func (a annotator) explainFailure(call *observedCall) {
	slot := cl.Slot(call.Slot)
	a.withBuildLogs(call, func(log []byte) { a.write(0, cl.ProgramBuildLog, log) })
	if slot != cl.EnqueueNDRangeKernel && slot != cl.EnqueueTask {
		return
	}
	switch call.Status {
	case cl.InvalidKernelArgs:
		a.recordQuery(cl.GetKernelInfo, cl.KernelNumArgs, call.Args[1])
	case cl.InvalidWorkGroupSize, cl.OutOfResources:
		device := a.number(cl.GetCommandQueueInfo, call.Args[0], cl.QueueDevice, native.WordSize)
		for _, query := range [...]uint64{cl.KernelWorkGroupSize, cl.KernelCompileWorkGroupSize, cl.KernelLocalMemSize} {
			a.next.WithInfo(cl.GetKernelWorkGroupInfo, func(answer []byte) { a.write(call.Args[1], query, answer) }, call.Args[1], device, query)
		}
	}
}

func (a annotator) recordQuery(slot cl.Slot, query, object uint64) {
	if object != 0 {
		a.next.WithInfo(slot, func(answer []byte) { a.write(object, query, answer) }, object, query)
	}
}

func (a annotator) write(object, query uint64, answer []byte) {
	a.recorder.Write(a.thread, tracefile.Answer, answer, a.id, object, query)
}

// withBuildLogs passes each device's build log to use, which must not keep it, if the call is a build that failed.
func (o *observer) withBuildLogs(call *observedCall, use func(log []byte)) {
	var program uint64
	switch call.Status {
	case cl.BuildProgramFailure, cl.CompileProgramFailure:
		program = call.Args[0]
	case cl.LinkProgramFailure:
		program = call.Value
	}
	if program == 0 || !call.Function().Builds {
		return
	}
	o.next.WithInfo(cl.GetProgramInfo, func(devices []byte) {
		for i := range len(devices) / wordSize {
			o.next.WithInfo(cl.GetProgramBuildInfo, use, program, calltext.Number(devices, wordSize, i), cl.ProgramBuildLog)
		}
	}, program, cl.ProgramDevices)
}
