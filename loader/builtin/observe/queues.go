package observe

import (
	"clmux/internal/calltext"
	"clmux/internal/cl"
	"clmux/internal/native"
	"clmux/loader/builtin"
	"clmux/loader/builtin/observe/internal/pending"
)

// Tracing turns profiling on for the program's queues. The methods here hide that from the program.

// A queue's record is a word of flags, followed by the program's property list if we replaced that list.
// The flags are the queue's real bits for profiling and order, its lane, its driver's habits, and these two bits.
const (
	profilingIsHidden = 1 << (62 + iota)
	listIsReplaced
)

// The lanes from firstHoldingLane on are for queues whose events may keep objects alive.
const laneShift, firstHoldingLane = 48, pending.Lanes / 2

// longestQueueList is the most words of a property list that are copied. No driver supports that many properties.
const longestQueueList = 33

func (o *observer) queueFlags(queue uint64) uint64 {
	flags, _ := o.queues.First(uintptr(queue))
	return flags
}

// heldQueueFlags also reports whether the program holds a reference to the queue. If not, no release would tell us to let go of its events.
func (o *observer) heldQueueFlags(queue uint64) (uint64, bool) {
	if record, found := o.queues.Find(uintptr(queue)); found && record.Len() > 0 {
		if flags := record.Word(0); record.IsCurrent() {
			return flags, record.WasHeld()
		}
	}
	return 0, false
}

func queueOf(handle, flags uint64) pending.Queue {
	return pending.Queue{Handle: uintptr(handle), Lane: uint8(flags>>laneShift) % pending.Lanes}
}

func (o *observer) newLane(habits uint64) uint64 {
	lane := uint64(o.lanesGiven.Add(1) % firstHoldingLane)
	if habits&eventsHoldNothing == 0 {
		lane += firstHoldingLane
		o.hasHoldingQueue.Store(true)
	}
	return lane << laneShift
}

// lookUp gives the program a relay for the driver's clCreateCommandQueueWithPropertiesKHR, so that such queues are traced too.
func (o *observer) lookUp(call *observedCall) {
	const wanted = "clCreateCommandQueueWithPropertiesKHR"
	o.forward(call)
	if name := uintptr(call.Args[call.Function().ParamCount-1]); call.Value != 0 && native.StringAt(name, len(wanted)+1) == wanted {
		if relay := o.relays.Bind(builtin.Relay{Target: uintptr(call.Value), Arity: 4, Role: queueExtension}); relay != 0 {
			call.Value = uint64(relay)
		}
	}
}

// serveQueueExtension records a call of that relay as one of the core function.
func (o *observer) serveQueueExtension(call *builtin.Call, extension uintptr) {
	call.Slot = int16(cl.CreateCommandQueueWithProperties)
	o.serve(&observedCall{Call: call, extension: extension})
	if errcode := uintptr(call.Args[3]); errcode != 0 {
		*native.At[cl.Status](errcode) = call.Status
	}
}

func (o *observer) forwardCreation(call *observedCall) {
	if call.extension != 0 {
		call.ForwardTo(call.extension)
	} else {
		o.forward(call)
	}
}

// createQueue tries to create the queue with profiling on. If that fails, it forwards the program's own arguments.
// It does so even after the recording has stopped, since a command buffer runs only on queues with the properties of its first.
//
//go:noinline
func (o *observer) createQueue(call *observedCall) {
	var room [1 + longestQueueList]uint64
	var scratch native.Scratch
	defer scratch.Release()
	original := call.Args[2]
	record, modified, marks := append(room[:0], original), original|cl.QueueProfiling, uint64(profilingIsHidden)
	if cl.Slot(call.Slot) == cl.CreateCommandQueueWithProperties {
		list := o.pagesOf(call).capture(call, 2, 8*longestQueueList, o.clock.Ticks())
		for i := range len(list) / 8 {
			record = append(record, calltext.Number(list, 8, i))
		}
		record[0], modified, marks = 0, original, marks|listIsReplaced
		isWhole := original == 0 || len(record)%2 == 0 && record[len(record)-1] == 0
		if block, ok := scratch.Take(8 * (longestQueueList + 2)); ok && isWhole && !repeatsProperties(record[1:]) {
			record[0], modified = addProfiling(native.SliceAt[uint64](block.Address, block.Size/8), record[1:]), uint64(block.Address)
		}
	}
	tries := modified != original && record[0]&(cl.QueueProfiling|cl.QueueOnDevice) == 0 && o.habitsOf(call.Args[1])&timingIsUnsafe == 0
	if tries {
		call.Args[2] = modified
		o.muting(func() { o.forwardCreation(call) })
		call.Args[2] = original
	}
	var hidden uint64
	if tries && call.Status == cl.Success {
		if record[0], hidden = record[0]|cl.QueueProfiling, marks; len(record) > 1 && (len(record) != 4 || record[1] != cl.QueueProperties) {
			record = o.askForList(call, record)
		}
		if o.habitsOf(call.Args[1])&givesUnaskedTimes == 0 {
			o.hidesTimes.Store(true)
		}
	} else {
		o.forwardCreation(call)
	}
	if queue, habits := call.Value, o.habitsOf(call.Args[1]); call.Status == cl.Success && queue != 0 {
		record[0] = record[0]&(cl.QueueOutOfOrder|cl.QueueProfiling) | habits | o.newLane(habits) | hidden
		o.queues.Add(uintptr(queue), record, func() {
			o.next.Call(cl.ReleaseCommandQueue, queue)
			call.Value, call.Status = 0, cl.OutOfHostMemory
		})
	}
}

// askForList replaces the list in a queue's record with the one that CL_QUEUE_PROPERTIES_ARRAY gives for a temporary queue with the
// program's own arguments. NVIDIA's driver leaves out the properties that it does not know, and then the terminator if nothing else is left.
func (o *observer) askForList(call *observedCall, record []uint64) []uint64 {
	made, errcode := call.Value, call.Args[3]
	call.Args[3] = 0
	o.muting(func() { o.forwardCreation(call) })
	queue := call.Value
	call.Value, call.Status, call.Args[3] = made, cl.Success, errcode
	if queue != 0 {
		o.withInfo(cl.GetCommandQueueInfo, func(list []byte) {
			record = record[:min(len(record), 1+len(list)/8)]
			copy(native.BytesOf(record[1:]), list)
		}, queue, cl.QueuePropertiesArray)
		o.next.Call(cl.ReleaseCommandQueue, queue)
	}
	return record
}

// repeatsProperties reports whether a list has CL_QUEUE_PROPERTIES twice. Drivers differ on what that means, so such a queue is left alone.
func repeatsProperties(list []uint64) bool {
	count := 0
	for i := 0; i < len(list); i += 2 {
		if list[i] == cl.QueueProperties {
			count++
		}
	}
	return count > 1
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

// setQueueProperty keeps a queue's flags current, and stops hiding profiling once the program turns it on or off itself.
func (o *observer) setQueueProperty(call *observedCall) {
	queue, bits, enables, old := call.Args[0], call.Args[1], call.Args[2] != 0, uintptr(call.Args[3])
	flags := o.queueFlags(queue)
	if o.forward(call); call.Status != cl.Success {
		return
	}
	if flags&profilingIsHidden != 0 && bits&cl.QueueProfiling != 0 && o.ignoresChanges(queue, enables) {
		bits = 0
	}
	if flags&profilingIsHidden != 0 && old != 0 {
		*native.At[uint64](old) &^= cl.QueueProfiling
	}
	if bits&cl.QueueProfiling != 0 {
		flags &^= profilingIsHidden
	}
	if bits &= cl.QueueProfiling | cl.QueueOutOfOrder; enables {
		flags |= bits
	} else {
		flags &^= bits
	}
	if record, found := o.queues.Find(uintptr(queue)); found && record.Len() > 0 {
		record.SetWord(0, flags)
	}
}

// ignoresChanges reports whether profiling stays on in a queue when it is turned off, as with Oclgrind. It leaves it on or off as isOn says.
func (o *observer) ignoresChanges(queue uint64, isOn bool) bool {
	o.ask(cl.SetCommandQueueProperty, queue, cl.QueueProfiling, 0, 0)
	staysOn := o.number(cl.GetCommandQueueInfo, queue, cl.QueueProperties, 8)&cl.QueueProfiling != 0
	if isOn {
		o.ask(cl.SetCommandQueueProperty, queue, cl.QueueProfiling, 1, 0)
	}
	return staysOn
}

func (o *observer) query(p *process, call *observedCall) {
	object, query, answer := call.Args[0], call.Args[1], uintptr(call.Args[3])
	switch query {
	case cl.ContextReferenceCount, cl.QueueReferenceCount, cl.MemReferenceCount, cl.SamplerReferenceCount,
		cl.ProgramReferenceCount, cl.KernelReferenceCount, cl.EventReferenceCount:
		o.countReferences(p, call)
		return
	case cl.QueuePropertiesArray:
		if cl.Slot(call.Slot) == cl.GetCommandQueueInfo && o.queueFlags(object)&listIsReplaced != 0 {
			o.answerWithOriginalList(call)
			return
		}
	}
	o.forward(call)
	if call.Status == cl.Success && answer != 0 && query == cl.QueueProperties && call.Args[2] >= 8 && o.queueFlags(object)&profilingIsHidden != 0 {
		*native.At[byte](answer) &^= cl.QueueProfiling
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

// queryProfiling refuses the times that the driver would have refused. Asking for the queue of an event is as safe as the program's own question about it.
func (o *observer) queryProfiling(call *observedCall) {
	if o.hidesTimes.Load() {
		if queue := o.number(cl.GetEventInfo, call.Args[0], cl.EventCommandQueue, native.WordSize); o.queueFlags(queue)&(profilingIsHidden|givesUnaskedTimes) == profilingIsHidden {
			call.Status = cl.ProfilingInfoNotAvailable
			return
		}
	}
	o.forward(call)
}
