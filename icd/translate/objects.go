package translate

import "clmux/internal/cl"

// The methods here derive answers about contexts, queues, pipes and events.

func (q *query) deviceCount() {
	size := &q.call.scratch().answerSize
	if q.ask(contextDevices, 0, 0, address(size)) == cl.Success {
		q.number(uint64(*size) / uint64(wordSize))
	}
}

func (q *query) defaultQueue() {
	bits, _ := q.askNumber(cl.QueueProperties, 8)
	switch {
	case q.translator.version() < cl.Version20 || q.everyDevice(lacksDeviceQueues):
		q.zero()
	case bits&queueOnDeviceDefault != 0:
		q.number(q.object)
	}
}

func lacksDeviceQueues(device query) bool {
	limit, _ := device.askNumber(deviceMaxOnDeviceQueues, 4)
	return limit == 0
}

func (q *query) pipeProperties() {
	if q.translator.isPipe(q.call) {
		q.empty()
	} else {
		q.fail(cl.InvalidMemObject)
	}
}

func (q *query) queueContext() {
	handle, _ := q.askNumber(eventQueue, wordSize)
	if queue := q.forObject(cl.GetCommandQueueInfo, handle); handle != 0 {
		queue.sameAs(queueContext)
	}
}

// commandEnd replies with CL_PROFILING_COMMAND_END. It passes on the driver's error too, which says that profiling is
// off or that the command has not finished.
func (q *query) commandEnd() {
	end, status := q.translator.number(q.call, q.slot, q.object, profilingEnd, q.itemSize)
	if status == cl.Success {
		q.number(end)
	} else {
		q.fail(status)
	}
}
