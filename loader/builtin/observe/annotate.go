package observe

import (
	"clmux/internal/calltext"
	"clmux/internal/cl"
	"clmux/internal/native"
	"clmux/internal/records"
	"clmux/internal/tracefile"
	"clmux/loader/builtin/observe/internal/recorder"
)

// annotator records what the report needs and a call's arguments do not say: names, sizes and limits.
// It asks only about objects that are sure to be alive: new ones, which the program does not have yet, and those of explainFailure.
type annotator struct {
	*observer
	recorder *recorder.Recorder
	thread   uint32
	// id is the call's. The call itself is not a field: on 32-bit processors recorder escapes, and
	// Go's escape analysis would then move everything that this struct points at to the heap.
	id uint64
}

// mostArguments is above any device's limit on a kernel's arguments.
const mostArguments = 1024

// describeNew describes the objects that a call has made.
func (a annotator) describeNew(p *process, call *observedCall) {
	switch slot, makes := cl.Slot(call.Slot), call.Function().Makes; {
	case slot == cl.CreateKernelsInProgram && call.Args[2] != 0:
		for _, kernel := range native.SliceAt[uintptr](uintptr(call.Args[2]), int(min(call.Args[1], filledLength(call, 3)))) {
			a.describeKernel(uint64(kernel))
		}
	case call.Value == 0:
	case makes == cl.KernelClass:
		a.describeKernel(call.Value)
	case slot == cl.CreateProgramWithSource:
		a.recordDeclarations(call.Value)
	case makes == cl.CommandQueueClass:
		// Its context has described the device, unless a parent process or an extension made that.
		if !p.described.IsHeld(uintptr(call.Args[1])) {
			a.describeDevice(p, call.Args[1])
		}
	case makes == cl.ContextClass:
		a.withInfo(cl.GetContextInfo, func(devices []byte) {
			a.write(call.Value, cl.ContextDevices, 0, devices)
			for i := range len(devices) / wordSize {
				a.describeDevice(p, calltext.Number(devices, wordSize, i))
			}
		}, call.Value, cl.ContextDevices)
	case slot == cl.CreateBuffer:
		a.addMemory(call.Value, call.Args[2], 0)
	case slot == cl.CreateBufferWithProperties:
		a.addMemory(call.Value, call.Args[3], 0)
	case makes == cl.MemClass:
		a.describeMemory(call.Value)
	}
}

func (a annotator) describeKernel(kernel uint64) {
	a.recordQuery(cl.GetKernelInfo, cl.KernelFunctionName, kernel)
	a.recordQuery(cl.GetKernelInfo, cl.KernelNumArgs, kernel)
	// These are asked for now, since a driver may crash on an argument that is no memory object, or on too much local memory.
	if !a.cannotMute.Load() {
		a.describeQualifiers(kernel)
		a.recordPart(cl.GetKernelWorkGroupInfo, cl.KernelLocalMemSize, kernel, 0) // Without a device, it is answered if the kernel has only one.
	}
}

// describeArguments stops at the first refusal. Most drivers describe arguments only after a build with -cl-kernel-arg-info.
func (a annotator) describeArguments(kernel, first, count uint64, queries ...uint64) {
	if a.cannotMute.Load() {
		return
	}
	end := min(first+count, a.number(cl.GetKernelInfo, kernel, cl.KernelNumArgs, 4))
	for index := first; index < end; index++ {
		for _, query := range queries {
			if !a.recordPart(cl.GetKernelArgInfo, query, kernel, index) {
				return
			}
		}
	}
}

func (a annotator) describeMemory(memory uint64) {
	a.recordQuery(cl.GetMemObjectInfo, cl.MemSize, memory)
	if kind := a.number(cl.GetMemObjectInfo, memory, cl.MemType, 4); kind > cl.MemObjectBuffer && kind < cl.MemObjectPipe {
		a.recordQuery(cl.GetImageInfo, cl.ImageElementSize, memory)
	}
	a.addMemory(memory, a.number(cl.GetMemObjectInfo, memory, cl.MemSize, native.WordSize), a.number(cl.GetMemObjectInfo, memory, cl.MemAssociatedMemObject, native.WordSize))
}

func (a annotator) describeDevice(p *process, device uint64) {
	if device == 0 {
		return
	}
	p.described.Add(uintptr(device), nil, records.KeepObject)
	for _, query := range [...]uint64{
		cl.DeviceName, cl.DevicePlatform, cl.DeviceVersion, cl.DriverVersion, cl.DeviceMaxWorkGroupSize, cl.DeviceMaxWorkItemSizes,
		cl.DeviceLocalMemSize, cl.DeviceMaxMemAllocSize, cl.DeviceImageSupport, cl.DeviceImage2DMaxWidth, cl.DeviceImage2DMaxHeight,
		cl.DeviceImage3DMaxWidth, cl.DeviceImage3DMaxHeight, cl.DeviceImage3DMaxDepth, cl.DeviceImageMaxBufferSize, cl.DeviceImageMaxArraySize,
	} {
		a.recordQuery(cl.GetDeviceInfo, query, device)
	}
	if platform := a.number(cl.GetDeviceInfo, device, cl.DevicePlatform, native.WordSize); platform != 0 {
		a.withInfo(cl.GetPlatformInfo, func(name []byte) {
			a.write(platform, cl.PlatformName, 0, name)
			a.noteHabits(device, name)
		}, platform, cl.PlatformName)
		a.recordQuery(cl.GetPlatformInfo, cl.PlatformVersion, platform)
	}
}

// explainFailure makes queries only after errors that imply that the call's handles were valid. We hold a reference to a program that is being built.
// Retaining a kernel and a queue would slow every launch, so those are left alone if a callback has released anything during the call.
func (a annotator) explainFailure(call *observedCall) {
	if a.recorder.IsStopped() {
		return
	}
	switch slot, program := cl.Slot(call.Slot), call.failedProgram(); {
	case program != 0:
		a.withBuildLogs(program, func(device uint64, log []byte) { a.write(program, cl.ProgramBuildLog, device, log) })
		a.recordQuery(cl.GetProgramInfo, cl.ProgramSource, program)
	case call.mayHaveLostObjects(a.observer):
	case slot == cl.SetKernelArg:
		switch call.Status {
		case cl.InvalidArgSize, cl.InvalidArgValue, cl.InvalidMemObject, cl.InvalidSampler:
			a.describeArguments(call.Args[0], uint64(uint32(call.Args[1])), 1, cl.KernelArgName, cl.KernelArgTypeName)
		}
	case slot == cl.EnqueueNDRangeKernel || slot == cl.EnqueueTask:
		a.explainLaunch(call.Status, call.Args[0], call.Args[1])
	}
}

func (a annotator) explainLaunch(status cl.Status, queue, kernel uint64) {
	switch status {
	case cl.InvalidKernelArgs:
		a.recordQuery(cl.GetKernelInfo, cl.KernelNumArgs, kernel)
		a.describeArguments(kernel, 0, mostArguments, cl.KernelArgName, cl.KernelArgTypeName)
	case cl.InvalidWorkGroupSize, cl.OutOfResources:
		device := a.number(cl.GetCommandQueueInfo, queue, cl.QueueDevice, native.WordSize)
		for _, query := range [...]uint64{cl.KernelWorkGroupSize, cl.KernelCompileWorkGroupSize, cl.KernelLocalMemSize} {
			a.recordPart(cl.GetKernelWorkGroupInfo, query, kernel, device)
		}
	}
}

func (a annotator) recordQuery(slot cl.Slot, query, object uint64) {
	if object != 0 {
		a.withInfo(slot, func(answer []byte) { a.write(object, query, 0, answer) }, object, query)
	}
}

// recordPart is recordQuery for a query that also takes a device or an index. It reports whether the driver answered.
func (a annotator) recordPart(slot cl.Slot, query, object, part uint64) (wasAnswered bool) {
	a.withInfo(slot, func(answer []byte) {
		a.write(object, query, part, answer)
		wasAnswered = true
	}, object, part, query)
	return wasAnswered
}

func (a annotator) write(object, query, part uint64, answer []byte) {
	kept := answer[:min(len(answer), tracefile.MaxAnswer)]
	for offset := 0; offset == 0 || offset < len(kept); offset += tracefile.MaxData {
		a.recorder.Write(a.thread, tracefile.Answer, kept[offset:], a.id, object, query, part, uint64(offset), uint64(len(answer)))
	}
}
