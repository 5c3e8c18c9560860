package timeline

import (
	"strconv"

	"clmux/cmd/clmux/internal/traces/profile"
	"clmux/internal/cl"
)

// enqueue is what the call that enqueued a command says about it.
type enqueue struct {
	// sizes holds a kernel's work sizes, as JSON fields.
	sizes   string
	awaited []*event
	// event is nil if the program asked for none.
	event     *event
	isInOrder bool
}

// enqueues keeps what calls say about commands, until their times come.
type enqueues struct {
	byCallID      recent[uint32, enqueue]
	inOrderQueues recent[uint64, bool]
	events        events
}

// follow applies a successful call.
func (e *enqueues) follow(call *profile.Call) {
	switch function := call.Function(); {
	case function.EventAt != 0:
		e.add(call)
	case function.Makes == cl.CommandQueueClass:
		e.inOrderQueues.set(call.Value, call.QueueBits()&cl.QueueOutOfOrder == 0)
	case call.Slot == cl.SetCommandQueueProperty && call.QueueBits()&cl.QueueOutOfOrder != 0:
		e.inOrderQueues.set(call.Argument("command_queue"), call.Argument("enable") == 0)
	default:
		e.events.follow(call)
	}
}

func (e *enqueues) add(call *profile.Call) {
	added := enqueue{sizes: workSizes(call), awaited: e.events.awaitedBy(call), isInOrder: e.inOrderQueues.get(call.Argument("command_queue"))}
	for _, handle := range call.List("event") {
		added.event = e.events.add(call, handle)
	}
	e.byCallID.set(call.ID, added)
}

// workSizes returns a JSON field for each of a launch's sizes that the program gave, such as "global":"640 x 480".
func workSizes(call *profile.Call) string {
	var fields []byte
	for _, field := range [...]struct{ name, parameter string }{
		{"global", "global_work_size"}, {"local", "local_work_size"}, {"offset", "global_work_offset"},
	} {
		sizes := call.List(field.parameter)
		if len(sizes) == 0 {
			continue
		}
		fields = strconv.AppendUint(append(appendName(fields, field.name), '"'), sizes[0], 10)
		for _, size := range sizes[1:] {
			fields = strconv.AppendUint(append(fields, " x "...), size, 10)
		}
		fields = append(fields, '"')
	}
	return string(fields)
}
