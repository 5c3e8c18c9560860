package profile

import (
	"strings"

	"clmux/internal/cl"
)

// isRefusal reports whether a failed call only asked for something that the driver does not have. A correct program
// may ask, and fall back.
func (r *replay) isRefusal(call *Call) bool {
	asks := strings.HasPrefix(call.Slot.String(), "clGet")
	lacksPartition := partitions(call) && (call.arg("out_devices") == 0 || partitionOf(call) != r.countedPartition)
	switch call.Status {
	case cl.PlatformNotFoundKHR, cl.DeviceNotFound, cl.DeviceNotAvailable, cl.KernelArgInfoNotAvailable, cl.InvalidQueueProperties, cl.ImageFormatNotSupported:
		return true
	case cl.InvalidDeviceType: // Drivers older than OpenCL 1.2 do not know this type.
		return call.arg("device_type") < 2*cl.DeviceTypeCustom && call.arg("device_type")&cl.DeviceTypeCustom != 0
	case cl.InvalidValue:
		return asks && call.Query() >= lowestQuery && !isForeignQuery(call) && !hasTooLittleRoom(call) || lacksPartition
	case cl.InvalidOperation:
		return asks || lacksPartition || isOptional(call.Slot) && r.imageCause(call).text == ""
	case cl.InvalidGLObject, cl.InvalidGLSharegroupReferenceKHR:
		return asks
	case cl.DevicePartitionFailed, cl.DevicePartitionFailedEXT:
		return lacksPartition
	case cl.ProfilingInfoNotAvailable:
		return r.stateOfTimes(call) == commandEnded
	}
	return call.Slot == cl.SVMFree // A driver that lacks it has nothing to free.
}

func partitions(call *Call) bool {
	return call.Slot == cl.CreateSubDevices || call.Slot == cl.CreateSubDevicesEXT
}

// partitionOf identifies a device and a way to partition it.
func partitionOf(call *Call) uint64 { return hashOf(call.args[0], call.Data[1]) }

// isOptional reports whether CL_INVALID_OPERATION from a function means that no device supports what it makes. PoCL
// gives it for an image's format or size too.
func isOptional(slot cl.Slot) bool {
	switch slot {
	case cl.CreateImage, cl.CreateImageWithProperties, cl.CreateImage2D, cl.CreateImage3D, cl.CreatePipe, cl.CreateProgramWithIL:
		return true
	}
	return false
}

// queryRange holds the values that the core of OpenCL keeps for a function's queries. Those of OpenCL 1.0 come first.
type queryRange struct{ first, firstAdded, last uint64 }

const lowestQuery = 0x900

var queryRanges = map[cl.Slot]queryRange{
	cl.GetPlatformInfo: {0x900, 0x905, 0x9FF}, cl.GetDeviceInfo: {0x1000, 0x1032, 0x107F}, cl.GetContextInfo: {0x1080, 0x1083, 0x1083},
	cl.GetCommandQueueInfo: {0x1090, 0x1094, 0x109F}, cl.GetMemObjectInfo: {0x1100, 0x1107, 0x110F}, cl.GetImageInfo: {0x1110, 0x1117, 0x111F},
	cl.GetPipeInfo: {0x1120, 0x1120, 0x112F}, cl.GetSamplerInfo: {0x1150, 0x1155, 0x115F}, cl.GetProgramInfo: {0x1160, 0x1167, 0x117F},
	cl.GetProgramBuildInfo: {0x1181, 0x1184, 0x118F}, cl.GetKernelInfo: {0x1190, 0x1195, 0x1195}, cl.GetKernelArgInfo: {0x1196, 0x1196, 0x119A},
	cl.GetKernelWorkGroupInfo: {0x11B0, 0x11B3, 0x11BF}, cl.GetEventInfo: {0x11D0, 0x11D4, 0x11DF}, cl.GetEventProfilingInfo: {0x1280, 0x1284, 0x128F},
}

// ownerOfQuery returns the function that a core query belongs to, if it is not the one that was called.
func ownerOfQuery(call *Call) (owner cl.Slot, isForeign bool) {
	if _, isQuery := queryRanges[call.Slot]; isQuery {
		for slot, values := range queryRanges {
			if call.Query() >= values.first && call.Query() <= values.last {
				return slot, slot != call.Slot
			}
		}
	}
	return 0, false
}

func isForeignQuery(call *Call) bool {
	_, isForeign := ownerOfQuery(call)
	return isForeign
}

// hasTooLittleRoom reports whether a query that every driver must know was refused when given a place for its answer.
func hasTooLittleRoom(call *Call) bool {
	values := queryRanges[call.Slot]
	return call.Status == cl.InvalidValue && call.Query() >= values.first && call.Query() < values.firstAdded && call.arg("param_value") != 0
}

// timesState says why an event may have no times.
type timesState int

const (
	unknownEvent timesState = iota
	isUserEvent
	profilingOff
	commandPending
	commandEnded
)

func (r *replay) stateOfTimes(call *Call) timesState {
	switch event := r.objects.find(cl.EventClass, call.args[0]); {
	case !r.objects.isAlive(cl.EventClass, call.args[0]):
		return unknownEvent
	case cl.Slot(event.slot) == cl.CreateUserEvent:
		return isUserEvent
	case event.queue == nil:
		return unknownEvent
	case event.queue.properties&cl.QueueProfiling == 0:
		return profilingOff
	case event.command > event.queue.ended:
		return commandPending
	}
	return commandEnded
}

func (r *replay) timesMayCome(call *Call) bool {
	state := r.stateOfTimes(call)
	return state == commandPending || state == unknownEvent
}

// queryCause explains the failure of a call that asks for something.
func (r *replay) queryCause(call *Call) cause {
	index, takesType := paramIndexes[call.Slot]["device_type"]
	switch owner, isForeign := ownerOfQuery(call); {
	case call.Status == cl.DeviceNotFound && takesType:
		return fixedCause("the platform has no device of type " + string(call.AppendArgument(nil, index)))
	case call.Status == cl.InvalidValue && isForeign:
		return fixedCause("that query belongs to " + owner.String())
	case hasTooLittleRoom(call):
		return fixedCause("param_value_size is too small for the answer, unless the driver lacks this query of OpenCL 1.0")
	case call.Status != cl.ProfilingInfoNotAvailable:
		return cause{}
	}
	switch r.stateOfTimes(call) {
	case isUserEvent:
		return fixedCause("a user event has no times")
	case profilingOff:
		made := r.callerAt(r.objects.find(cl.EventClass, call.args[0]).queue.caller)
		return fixedCause("the queue lacks CL_QUEUE_PROFILING_ENABLE, and was made in " + made.String())
	case commandPending:
		return fixedCause("times are not ready until the command ends, and the program was not seen to wait for that")
	case commandEnded:
		return fixedCause("the driver has no such time, although the queue has profiling and the command has ended")
	default:
		return cause{}
	}
}
