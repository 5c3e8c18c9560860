package timeline

import (
	"cmp"
	"container/heap"
	"fmt"
	"time"

	"clmux/cmd/clmux/internal/traces/profile"
	"clmux/internal/tracefile"
)

// maxHeld is how many commands are held back, so that each queue's can be drawn in the order of their ends. A record can
// be overtaken only by those of the tracefile.MaxPending commands that were enqueued before its own, and as many after.
const maxHeld = 2 * tracefile.MaxPending

// Rows are written as threads, so their numbers must differ from real thread IDs. firstTrack is above any ID on Linux,
// and track numbers are odd, which no ID on Windows is.
const firstTrack = 1<<30 + 1

// command is a command that has times.
type command struct {
	enqueue
	name                   string
	isKernel               bool
	bytes                  uint64
	call                   point
	start                  time.Duration
	deviceStart, deviceEnd uint64
}

type queue struct {
	*profile.Queue
	held byEnd
	rows rows
}

// commands draws the commands of one process.
type commands struct {
	enqueues
	out    *output
	queues recent[int, *queue]
	// arrivals has the queue of each held command, oldest first.
	arrivals []*queue
}

func (c *commands) hold(ended *profile.Command) {
	q := c.queues.get(ended.Queue.Number)
	if q == nil {
		q = &queue{Queue: ended.Queue}
		c.queues.set(q.Number, q)
	}
	held := &command{
		enqueue: c.byCallID.take(ended.CallID), name: ended.Name, isKernel: ended.IsKernel, bytes: ended.Bytes,
		call: point{int64(ended.Thread), ended.Enqueued}, start: ended.Start,
		deviceStart: ended.DeviceStart, deviceEnd: ended.DeviceStart + uint64(ended.End-ended.Start),
	}
	if held.event != nil {
		held.event.hasTimes = true
	}
	heap.Push(&q.held, held)
	if c.arrivals = append(c.arrivals, q); len(c.arrivals) > maxHeld {
		c.drawNext()
	}
}

func (c *commands) drawHeld() {
	for len(c.arrivals) > 0 {
		c.drawNext()
	}
}

// drawNext draws the command that ended first, in the queue that has waited longest.
func (c *commands) drawNext() {
	q := c.arrivals[0]
	c.arrivals = c.arrivals[1:]
	next := heap.Pop(&q.held).(*command)
	start, length := q.rows.place(next, func() int64 { return c.addTrack(q) })
	category, args := "command", []byte(next.sizes)
	if next.isKernel {
		category = "kernel"
	}
	if next.bytes > 0 {
		args = appendNumber(args, "bytes", next.bytes)
	}
	c.out.slice(start, length, next.name, category, args)
	c.out.arrow("enqueue", next.call, start)
	drawWaits(c.out, next, start)
}

// addTrack numbers a queue's rows consecutively, since Perfetto sorts threads by their numbers.
func (c *commands) addTrack(q *queue) int64 {
	position, name := int64(q.Number)*maxRows+int64(len(q.rows)), fmt.Sprint("Queue ", q.Number)
	if len(q.rows) > 0 {
		name += fmt.Sprint(", row ", len(q.rows)+1)
	}
	track := firstTrack + 2*position
	c.out.describeTrack(track, name+" on "+q.Device.Name, position)
	return track
}

// byEnd is a heap of commands, with the one that ended first on top.
type byEnd []*command

func (h *byEnd) Len() int      { return len(*h) }
func (h *byEnd) Swap(i, j int) { (*h)[i], (*h)[j] = (*h)[j], (*h)[i] }
func (h *byEnd) Push(c any)    { *h = append(*h, c.(*command)) }

func (h *byEnd) Less(i, j int) bool {
	a, b := (*h)[i], (*h)[j]
	return cmp.Or(cmp.Compare(a.deviceEnd, b.deviceEnd), cmp.Compare(a.deviceStart, b.deviceStart), cmp.Compare(a.call.time, b.call.time)) < 0
}

func (h *byEnd) Pop() any {
	last := len(*h) - 1
	popped := (*h)[last]
	(*h)[last], *h = nil, (*h)[:last]
	if last == 0 {
		*h = nil // A queue that is no longer used keeps no memory.
	}
	return popped
}
