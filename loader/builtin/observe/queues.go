package observe

import (
	"clmux/internal/calltext"
	"clmux/internal/cl"
	"clmux/internal/native"
	"clmux/loader/builtin"
	"clmux/loader/builtin/observe/internal/pending"
)

// Tracing turns profiling on for the program's queues.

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
		if record[0]&cl.QueueOutOfOrder != 0 || o.lanesGiven.Load() > 1 {
			o.mayRace.Store(true)
		}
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
