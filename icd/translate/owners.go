package translate

import (
	"clmux/internal/cl"
	"clmux/internal/native"
)

// The methods here find the devices that a query's object belongs to.

// subjectOf returns a query about a call's first argument, if that is a device, context, queue, program or kernel.
func (t *Translator) subjectOf(call *Call) query {
	q, params := query{translator: t, call: call, slot: cl.GetContextInfo, object: call.Args[0]}, cl.Functions[call.Slot].Params()
	switch params[0].Class {
	case cl.DeviceClass:
		q.slot = cl.GetDeviceInfo
	case cl.CommandQueueClass:
		q.slot = cl.GetCommandQueueInfo
	case cl.ProgramClass:
		q.slot = cl.GetProgramInfo
	case cl.KernelClass:
		q.slot = cl.GetKernelInfo
		// clGetKernelWorkGroupInfo also takes a kernel, and a device that may be NULL.
		if len(params) > 1 && params[1].Class == cl.DeviceClass {
			q.slot, q.device = cl.GetKernelWorkGroupInfo, call.Args[1]
		}
	}
	return q
}

// context returns the object's context, or 0.
func (q *query) context() uint64 {
	slot, param := q.slot, uint64(0)
	switch slot {
	case cl.GetContextInfo:
		return q.object
	case cl.GetMemObjectInfo, cl.GetImageInfo, cl.GetPipeInfo:
		slot, param = cl.GetMemObjectInfo, memContext
	case cl.GetSamplerInfo:
		param = samplerContext
	case cl.GetProgramInfo, cl.GetProgramBuildInfo:
		slot, param = cl.GetProgramInfo, programContext
	case cl.GetKernelInfo, cl.GetKernelWorkGroupInfo:
		slot, param = cl.GetKernelInfo, kernelContext
	case cl.GetEventInfo, cl.GetEventProfilingInfo:
		slot, param = cl.GetEventInfo, eventContext
	}
	owner := q.forObject(slot, q.object)
	context, _ := owner.askNumber(param, wordSize)
	return context
}

// deviceAt returns one of the object's devices, or 0 after the last. It asks the driver again for each index, so that
// no device list occupies the stack while a device is queried.
func (q *query) deviceAt(index int) (device uint64) {
	switch {
	case q.slot == cl.GetDeviceInfo:
		device = q.object
	case q.slot == cl.GetCommandQueueInfo:
		device, _ = q.askNumber(queueDevice, wordSize)
	case q.takesDevice() && q.device != 0:
		device = q.device
	default:
		return q.deviceOfContext(index)
	}
	if index > 0 {
		return 0
	}
	return device
}

func (q *query) deviceOfContext(index int) (device uint64) {
	if context := q.forObject(cl.GetContextInfo, q.context()); context.object != 0 {
		context.withBytes(contextDevices, func(list []byte) {
			if index < len(list)/wordSize {
				device = uint64(*native.At[uintptr](native.AddressOf(&list[index*wordSize])))
			}
		})
	}
	return device
}

// anyDevice reports whether test is true for any of the object's devices. test takes its query by value, because a
// pointer passed to a function value would escape to the heap.
func (q *query) anyDevice(test func(device query) bool) bool {
	for index := 0; ; index++ {
		device := q.deviceAt(index)
		if device == 0 || test(q.forObject(cl.GetDeviceInfo, device)) {
			return device != 0
		}
	}
}

// everyDevice reports whether test is true for all of the object's devices. It is false if the driver lists none.
func (q *query) everyDevice(test func(device query) bool) bool {
	return q.deviceAt(0) != 0 && !q.anyDevice(func(device query) bool { return !test(device) })
}
