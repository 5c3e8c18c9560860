package observe

import (
	"clmux/internal/calltext"
	"clmux/internal/cl"
	"clmux/internal/native"
	"clmux/internal/tracefile"
	"clmux/loader/builtin/observe/internal/recorder"
)

// facts asks the driver for what the report needs and the arguments do not say: names, sizes and limits.
// It asks only what is valid, since a driver may tell the program's callback of any error.
type facts struct {
	*observer
	recorder *recorder.Recorder
	thread   uint32
	call     *observedCall
}

func (f facts) record() {
	call, slot := f.call, cl.Slot(f.call.Slot)
	switch makes := call.Function().Makes; {
	case call.Status != cl.Success:
		f.ofFailure()
	case slot == cl.CreateKernelsInProgram && call.Args[2] != 0:
		for _, kernel := range native.SliceAt[uintptr](uintptr(call.Args[2]), int(min(call.Args[1], filledLength(call, 3)))) {
			f.ask(cl.GetKernelInfo, cl.KernelFunctionName, uint64(kernel))
		}
	case makes == cl.KernelClass:
		f.ask(cl.GetKernelInfo, cl.KernelFunctionName, call.Value)
	case makes == cl.CommandQueueClass:
		f.ofDevice(call.Args[1])
	case makes == cl.ContextClass:
		f.next.WithInfo(cl.GetContextInfo, func(devices []byte) {
			f.write(call.Value, cl.ContextDevices, devices)
			for i := range len(devices) / wordSize {
				f.ofDevice(calltext.Number(devices, wordSize, i))
			}
		}, call.Value, cl.ContextDevices)
	case makes == cl.MemClass && slot != cl.CreateBuffer && slot != cl.CreateBufferWithProperties:
		f.ask(cl.GetMemObjectInfo, cl.MemSize, call.Value)
		if kind := f.number(cl.GetMemObjectInfo, call.Value, cl.MemType, 4); kind > cl.MemObjectBuffer && kind < cl.MemObjectPipe {
			f.ask(cl.GetImageInfo, cl.ImageElementSize, call.Value)
		}
	}
}

func (f facts) ofDevice(device uint64) {
	for _, query := range [...]uint64{
		cl.DeviceName, cl.DeviceMaxWorkGroupSize, cl.DeviceMaxWorkItemSizes, cl.DeviceLocalMemSize,
		cl.DeviceMaxMemAllocSize, cl.DeviceImage2DMaxWidth, cl.DeviceImage2DMaxHeight,
	} {
		f.ask(cl.GetDeviceInfo, query, device)
	}
}

// ofFailure goes by errors that a driver gives only once it has accepted the handles.
func (f facts) ofFailure() {
	call, slot := f.call, cl.Slot(f.call.Slot)
	f.withBuildLogs(call, func(log []byte) { f.write(0, cl.ProgramBuildLog, log) })
	if slot != cl.EnqueueNDRangeKernel && slot != cl.EnqueueTask {
		return
	}
	switch call.Status {
	case cl.InvalidKernelArgs:
		f.ask(cl.GetKernelInfo, cl.KernelNumArgs, call.Args[1])
	case cl.InvalidWorkGroupSize, cl.OutOfResources:
		device := f.number(cl.GetCommandQueueInfo, call.Args[0], cl.QueueDevice, native.WordSize)
		for _, query := range [...]uint64{cl.KernelWorkGroupSize, cl.KernelCompileWorkGroupSize, cl.KernelLocalMemSize} {
			f.next.WithInfo(cl.GetKernelWorkGroupInfo, func(answer []byte) { f.write(call.Args[1], query, answer) }, call.Args[1], device, query)
		}
	}
}

func (f facts) ask(slot cl.Slot, query, object uint64) {
	if object != 0 {
		f.next.WithInfo(slot, func(answer []byte) { f.write(object, query, answer) }, object, query)
	}
}

func (f facts) write(object, query uint64, answer []byte) {
	f.recorder.Write(f.thread, tracefile.Answer, answer, f.call.id, object, query)
}

// withBuildLogs lends each device's log to use, if the call is a build that failed.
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
