package translate

import (
	"clmux/internal/cl"
	"clmux/internal/native"
)

// The methods here find the devices that a query's object belongs to.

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
	owner := q.about(slot, q.object)
	context, _ := owner.askNumber(param, wordSize)
	return context
}

// deviceAt returns one of the object's devices, or 0 after the last. It asks
// anew for each, so that no list takes room on the stack while a device is asked.
func (q *query) deviceAt(index int) (device uint64) {
	switch {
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
	if context := q.about(cl.GetContextInfo, q.context()); context.object != 0 {
		context.withBytes(contextDevices, func(list []byte) {
			if index < len(list)/wordSize {
				device = uint64(*native.At[uintptr](native.AddressOf(&list[index*wordSize])))
			}
		})
	}
	return device
}

// anyDevice takes the query by value, as a pointer given to an unknown function would move it to the heap.
func (q *query) anyDevice(holds func(device query) bool) bool {
	for index := 0; ; index++ {
		device := q.deviceAt(index)
		if device == 0 || holds(q.about(cl.GetDeviceInfo, device)) {
			return device != 0
		}
	}
}

// everyDevice is false if the driver names no device.
func (q *query) everyDevice(holds func(device query) bool) bool {
	return q.deviceAt(0) != 0 && !q.anyDevice(func(device query) bool { return !holds(device) })
}
