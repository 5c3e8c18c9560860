package profile

import (
	"clmux/cmd/clmux/internal/traces/ordering"
	"clmux/internal/calltext"
	"clmux/internal/cl"
)

// Queue is a command queue, numbered from 1 in each process.
type Queue struct {
	Number int
	Device *Device

	caller, properties uint64
	// Commands are numbered from 1 as they are enqueued. The program has learnt that all up to ended have ended.
	enqueued, ended uint64
	// blocksNext holds the user events that the next command will wait for, and blocksFinish those that any does.
	blocksNext, blocksFinish userEvents
	order                    ordering.Queue
}

func (q *Queue) isInOrder() bool { return q.properties&cl.QueueOutOfOrder == 0 }

func (r *replay) addQueue(call *Call) {
	r.queues++
	r.objects.detailOf(cl.CommandQueueClass, call.Value).queue = &Queue{Number: r.queues, Device: r.device(call.arg("device")), caller: call.caller, properties: call.QueueBits()}
}

func (q *Queue) setProperties(call *Call) {
	if q == nil {
		return
	}
	if q.properties &^= call.QueueBits(); call.arg("enable") != 0 {
		q.properties |= call.QueueBits()
	}
}

// waitsForQueue reports whether a call returns only after all the earlier commands of its queue.
func waitsForQueue(call *Call) bool {
	return call.queue != nil && (call.Slot == cl.Finish || isBlocking(call) && call.queue.isInOrder())
}

func isBlocking(call *Call) bool {
	at := call.Function().BlockingAt
	return at != 0 && uint32(call.args[at-1]) != 0
}

// trackProgress notes what a successful call has told the program about the end of its commands.
func (r *replay) trackProgress(call *Call) {
	switch {
	case waitsForQueue(call):
		call.queue.ended = max(call.queue.ended, call.earlierCommands)
	case call.Slot == cl.WaitForEvents:
		for event := range call.words(call.Data[1]) {
			r.eventHasEnded(event)
		}
	case call.Slot == cl.GetEventInfo && call.Query() == cl.EventExecutionStatus:
		if answer := call.Data[3]; len(answer) >= 4 && int32(calltext.Number(answer, 4, 0)) <= 0 {
			r.eventHasEnded(call.args[0])
		}
	}
}

func (r *replay) eventHasEnded(handle uint64) {
	event, isAlive := r.objects.alive[cl.EventClass][handle]
	if !isAlive || event.detail == nil || event.queue == nil {
		return
	}
	if event.queue.isInOrder() {
		event.queue.ended = max(event.queue.ended, event.command)
	}
	event.command = 0
	r.objects.alive[cl.EventClass][handle] = event
}
