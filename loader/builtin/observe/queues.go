package observe

import (
	"math"

	"clmux/internal/calltext"
	"clmux/internal/cl"
	"clmux/internal/native"
	"clmux/internal/records"
)

// Tracing turns profiling on for the program's queues, and holds references to their events. The methods here hide both from the program.

// A queue's record is a word of flags, followed by the program's property list if we replaced that list.
// The flags are the queue's real cl_command_queue_properties, and these two bits.
const (
	profilingIsHidden = 1 << (62 + iota)
	listIsReplaced
)

// longestQueueList is the most words of a property list that are copied. No driver supports that many properties.
const longestQueueList = 33

func (o *observer) queueFlags(queue uint64) uint64 {
	if record, found := o.queues.Find(uintptr(queue)); found && record.Len() > 0 {
		if flags := record.Word(0); record.IsCurrent() {
			return flags
		}
	}
	return 0
}

// forwardHidingProfiling forwards any call that does not enqueue a command.
func (o *observer) forwardHidingProfiling(p *process, call *observedCall) {
	switch args := &call.Args; cl.Slot(call.Slot) {
	case cl.CreateCommandQueue, cl.CreateCommandQueueWithProperties:
		o.createQueue(p, call)
	case cl.RetainCommandQueue:
		if o.forward(call); call.Status == cl.Success {
			o.queues.Retain(uintptr(args[0]))
		}
	case cl.ReleaseCommandQueue:
		// Our events would keep the queue alive, so let them go. Do so first, since the driver may reuse the handle as soon as it is released.
		if o.queues.Release(uintptr(args[0]), func() records.Outcome { return records.KeptByDriver }) && !o.queues.IsHeld(uintptr(args[0])) {
			o.poll(p, thoroughly)
		}
		o.forward(call)
	case cl.SetCommandQueueProperty:
		o.setQueueProperty(call)
	case cl.GetCommandQueueInfo, cl.GetEventInfo, cl.GetContextInfo, cl.GetMemObjectInfo, cl.GetSamplerInfo, cl.GetProgramInfo, cl.GetKernelInfo:
		o.query(p, call)
	case cl.GetEventProfilingInfo:
		o.queryProfiling(call)
	case cl.SetEventCallback, cl.SetMemObjectDestructorCallback, cl.SetProgramReleaseCallback:
		o.stopPolling(p)
		o.forward(call)
	case cl.GetExtensionFunctionAddress, cl.GetExtensionFunctionAddressForPlatform:
		// Return the stub of the core function, so that such queues are traced too. If the driver
		// has only the extension, the core function is translated to it.
		o.forward(call)
		if name := uintptr(args[call.Function().ParamCount-1]); call.Value != 0 && o.translates && native.StringAt(name, math.MaxInt) == "clCreateCommandQueueWithPropertiesKHR" {
			call.Value = uint64(o.stubs[cl.CreateCommandQueueWithProperties])
		}
	default:
		o.forward(call)
	}
}

// createQueue tries to create the queue with profiling on. If that fails, it forwards the program's own arguments.
//
//go:noinline
func (o *observer) createQueue(p *process, call *observedCall) {
	var room [1 + longestQueueList]uint64
	var scratch native.Scratch
	defer scratch.Release()
	original := call.Args[2]
	record, modified, marks := append(room[:0], original), original|cl.QueueProfiling, uint64(cl.QueueProfiling|profilingIsHidden)
	if cl.Slot(call.Slot) == cl.CreateCommandQueueWithProperties {
		list := o.pagesOf(call).capture(call, 2, 8*longestQueueList, o.clock.Ticks())
		for i := range len(list) / 8 {
			record = append(record, calltext.Number(list, 8, i))
		}
		record[0], modified, marks = 0, original, marks|listIsReplaced
		isWhole := original == 0 || len(record)%2 == 0 && record[len(record)-1] == 0
		if block, ok := scratch.Take(8 * (longestQueueList + 2)); ok && isWhole {
			record[0], modified = addProfiling(native.SliceAt[uint64](block.Address, block.Size/8), record[1:]), uint64(block.Address)
		}
	}
	tries := modified != original && record[0]&(cl.QueueProfiling|cl.QueueOnDevice) == 0 && !p.recorder.IsStopped()
	if tries {
		call.Args[2] = modified
		o.forward(call)
		call.Args[2] = original
	}
	if tries && call.Status == cl.Success {
		if record[0] |= marks; len(record) == 2 && !o.reportsEmptyList(call) {
			record = record[:1]
		}
		o.hidesProfiling.Store(true)
	} else {
		o.forward(call)
	}
	if queue := call.Value; call.Status == cl.Success && queue != 0 {
		o.queues.Add(uintptr(queue), record, func() {
			o.next.Call(cl.ReleaseCommandQueue, queue)
			call.Value, call.Status = 0, cl.OutOfHostMemory
		})
	}
}

// reportsEmptyList is for a program whose property list is only the terminator. It creates a temporary queue with
// that list, and reports whether CL_QUEUE_PROPERTIES_ARRAY returns the terminator. NVIDIA's driver returns nothing.
func (o *observer) reportsEmptyList(call *observedCall) bool {
	queue, _ := o.next.Invoke(cl.CreateCommandQueueWithProperties, call.Args[0], call.Args[1], call.Args[2], 0)
	if call.count = 8; queue != 0 {
		o.next.Call(cl.GetCommandQueueInfo, queue, cl.QueuePropertiesArray, 0, 0, uint64(native.AddressOf(&call.count)))
		o.next.Call(cl.ReleaseCommandQueue, queue)
	}
	return call.count != 0
}

// addProfiling copies a property list to zeroed memory, turns profiling on in the copy, and returns the original CL_QUEUE_PROPERTIES.
func addProfiling(modified, original []uint64) (bits uint64) {
	copy(modified, original)
	i := 0
	for modified[i] != 0 && modified[i] != cl.QueueProperties {
		i += 2
	}
	bits = modified[i+1]
	modified[i], modified[i+1] = cl.QueueProperties, bits|cl.QueueProfiling
	return bits
}

// setQueueProperty stops hiding profiling on a queue once the program turns it on or off itself.
func (o *observer) setQueueProperty(call *observedCall) {
	queue, bits, enables, old := call.Args[0], call.Args[1], call.Args[2] != 0, uintptr(call.Args[3])
	flags := o.queueFlags(queue)
	if o.forward(call); call.Status != cl.Success {
		return
	}
	if flags&profilingIsHidden != 0 && old != 0 {
		*native.At[uint64](old) &^= cl.QueueProfiling
	}
	if bits&cl.QueueProfiling != 0 {
		if flags &^= profilingIsHidden | listIsReplaced | cl.QueueProfiling; enables {
			flags |= cl.QueueProfiling
		}
		o.queues.Add(uintptr(queue), []uint64{flags}, func() {})
	}
}

func (o *observer) query(p *process, call *observedCall) {
	object, query, answer := call.Args[0], call.Args[1], uintptr(call.Args[3])
	switch query {
	case cl.ContextReferenceCount, cl.QueueReferenceCount, cl.MemReferenceCount, cl.SamplerReferenceCount,
		cl.ProgramReferenceCount, cl.KernelReferenceCount, cl.EventReferenceCount:
		o.poll(p, thoroughly) // One of our events may hold a reference to any of these objects.
	case cl.QueuePropertiesArray:
		if cl.Slot(call.Slot) == cl.GetCommandQueueInfo && o.queueFlags(object)&listIsReplaced != 0 {
			o.answerWithOriginalList(call)
			return
		}
	}
	o.forward(call)
	switch {
	case call.Status != cl.Success || answer == 0:
	case query == cl.QueueProperties && call.Args[2] >= 8 && o.queueFlags(object)&profilingIsHidden != 0:
		*native.At[byte](answer) &^= cl.QueueProfiling
	case query == cl.EventReferenceCount && call.Args[2] >= 4 && p.commands.holds(uintptr(object)):
		*native.At[uint32](answer)--
	}
}

func (o *observer) answerWithOriginalList(call *observedCall) {
	queue, room, answer, sizeOut := call.Args[0], call.Args[2], uintptr(call.Args[3]), uintptr(call.Args[4])
	// The driver may not know the query.
	if call.Status = o.next.Call(cl.GetCommandQueueInfo, queue, cl.QueuePropertiesArray, 0, 0, uint64(native.AddressOf(&call.count))); call.Status != cl.Success {
		return
	}
	record, _ := o.queues.Find(uintptr(queue))
	length := max(record.Len()-1, 0)
	if call.count = uint64(8 * length); answer != 0 && room < call.count {
		call.Status = cl.InvalidValue
		return
	}
	for i := 0; i < length && answer != 0; i++ {
		native.SliceAt[uint64](answer, length)[i] = record.Word(1 + i)
	}
	if sizeOut != 0 {
		*native.At[uintptr](sizeOut) = uintptr(call.count)
	}
}

func (o *observer) queryProfiling(call *observedCall) {
	if o.hidesProfiling.Load() {
		if queue := o.number(cl.GetEventInfo, call.Args[0], cl.EventCommandQueue, native.WordSize); o.queueFlags(queue)&profilingIsHidden != 0 {
			call.Status = cl.ProfilingInfoNotAvailable
			return
		}
	}
	o.forward(call)
}
