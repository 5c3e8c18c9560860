package observe

import (
	"clmux/internal/cl"
	"clmux/internal/native"
)

// The methods here answer the program as if its queues had only the properties that it asked for.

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
