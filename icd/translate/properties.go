package translate

import (
	"clmux/internal/cl"
)

// nameSet holds property names that are less than 64 apart.
type nameSet uint64

// add reports whether the name is new.
func (s *nameSet) add(name uint64) bool {
	before := *s
	*s |= 1 << (name % 64)
	return *s != before
}

// queueThroughEquivalent rejects device-side queues itself, because cl_khr_create_command_queue does not define them.
func (t *Translator) queueThroughEquivalent(call *Call) cl.Status {
	if cl.PropertyList(call.Args[2]).WantsDeviceQueue() {
		return call.refuseFor(deviceQueues, cl.InvalidQueueProperties)
	}
	return t.throughEquivalent(call)
}

func (t *Translator) queueFromBits(call *Call) cl.Status {
	bits, status := queueBits(call)
	if status != cl.Success {
		return status
	}
	return t.createResult(call, cl.CreateCommandQueue, call.Args[0], call.Args[1], bits)
}

// queueBits converts a call's property list to the bit field of clCreateCommandQueue. It passes vendor-defined bits through
// for the driver to validate.
func queueBits(call *Call) (bits uint64, status cl.Status) {
	var seen nameSet
	var hasSize bool
	var hint feature
	for list := cl.PropertyList(call.Args[2]); !list.IsEmpty(); {
		name, value := list.Next()
		switch name {
		case cl.QueueProperties:
			bits = value
		case queueSize:
			hasSize = true
		case queuePriority:
			hint = queuePriorities
		case queueThrottle:
			hint = queueThrottles
		default:
			return 0, cl.InvalidValue
		}
		if !seen.add(name) {
			return 0, cl.InvalidValue
		}
	}
	switch {
	case bits&cl.QueueOnDevice != 0:
		return 0, call.refuseFor(deviceQueues, cl.InvalidQueueProperties)
	case hasSize || bits&queueOnDeviceDefault != 0:
		return 0, cl.InvalidValue
	case hint != 0:
		return 0, call.refuseFor(hint, cl.InvalidQueueProperties)
	default:
		return bits, cl.Success
	}
}

func (t *Translator) queueFromList(call *Call) cl.Status {
	bits, list := call.Args[2], &call.scratch().properties
	if bits&(cl.QueueOnDevice|queueOnDeviceDefault) != 0 {
		return cl.InvalidValue
	}
	// The driver would report any list in CL_QUEUE_PROPERTIES_ARRAY, so pass NULL when there is nothing to set.
	if bits == 0 {
		return t.createResult(call, cl.CreateCommandQueueWithProperties, call.Args[0], call.Args[1], 0)
	}
	list[0], list[1], list[2] = cl.QueueProperties, bits, 0
	return t.createResult(call, cl.CreateCommandQueueWithProperties, call.Args[0], call.Args[1], address(list))
}

func (t *Translator) samplerFromArguments(call *Call) cl.Status {
	var normalized, addressing, filter uint64 = 1, addressClamp, filterNearest
	var seen nameSet
	for list := cl.PropertyList(call.Args[1]); !list.IsEmpty(); {
		name, value := list.Next()
		valid := false
		switch name {
		case samplerNormalized:
			normalized, valid = value, value <= 1
		case samplerAddressing:
			addressing, valid = value, value >= addressNone && value <= addressMirroredRepeat
		case samplerFilter:
			filter, valid = value, value == filterNearest || value == filterLinear
		}
		if name >= samplerMipFilter && name <= samplerMaxDetail {
			return call.refuseFor(samplerLevels, cl.InvalidValue)
		}
		if !valid || !seen.add(name) {
			return cl.InvalidValue
		}
	}
	return t.createResult(call, cl.CreateSampler, call.Args[0], normalized, addressing, filter)
}

func (t *Translator) samplerFromList(call *Call) cl.Status {
	list := &call.scratch().properties
	*list = [...]uint64{samplerNormalized, min(call.Args[1], 1), samplerAddressing, call.Args[2], samplerFilter, call.Args[3], 0}
	return t.createResult(call, cl.CreateSamplerWithProperties, call.Args[0], address(list))
}

// The core specification defines no property of a buffer or an image.

func (t *Translator) bufferWithProperties(call *Call) cl.Status {
	if !cl.PropertyList(call.Args[1]).IsEmpty() {
		return call.refuseFor(memoryProperties, cl.InvalidProperty)
	}
	return t.createResult(call, cl.CreateBuffer, call.Args[0], call.Args[2], call.Args[3], call.Args[4])
}

func (t *Translator) bufferWithoutProperties(call *Call) cl.Status {
	return t.createResult(call, cl.CreateBufferWithProperties, call.Args[0], 0, call.Args[1], call.Args[2], call.Args[3])
}

func (t *Translator) imageWithProperties(call *Call) cl.Status {
	if !cl.PropertyList(call.Args[1]).IsEmpty() {
		return call.refuseFor(memoryProperties, cl.InvalidProperty)
	}
	return t.createImage(call, call.Args[0], call.Args[2], call.Args[3], call.Args[4], call.Args[5])
}
