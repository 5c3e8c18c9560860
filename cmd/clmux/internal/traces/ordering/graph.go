// Package ordering decides whether one command is sure to end before another starts.
//
// Two things order commands. Queues and wait lists do so on the device, and those are the edges of a graph. The host
// does so when it learns that one command has ended, and only then enqueues another or sets a user event for it. A trace
// does not show the program's locks, so all its threads are taken to know whatever one of them has learnt.
package ordering

import (
	"math"
	"time"
)

// Command is a command's serial number. The zero value stands for none.
type Command uint64

// Kind says how a command is ordered in an out-of-order queue, apart from its wait list.
type Kind uint8

// A marker without a wait list is AfterEarlier, and a barrier is BeforeLater.
const (
	AfterEarlier Kind = 1 << iota
	BeforeLater
)

// Queue is the state of a command queue. The zero value is an empty in-order queue.
type Queue struct {
	IsOutOfOrder    bool
	latest, barrier Command
}

// Limits bound a Graph's memory, and its time for each command.
type Limits struct {
	// Commands is how many of the latest are remembered. It must be a power of two.
	Commands int
	// Chains is the most entries in a command's clock.
	Chains int
}

const never = time.Duration(math.MaxInt64)

// ancient stands for any command that is no longer remembered.
const ancient Command = 1

type node struct {
	start
	// endedAt is when the host learnt that the command had ended, or never.
	endedAt time.Duration
	chain   *chain
	clock
	predecessors []Command
	// earlier is the command before it in its queue, or 0 if it follows all of those.
	earlier      Command
	event        uint64
	hasSuccessor bool
}

// Graph holds the latest commands of one process.
type Graph struct {
	limits Limits
	nodes  []node // a ring
	latest Command
	// ancientStart is the latest start of the commands that have left the ring.
	ancientStart start

	events      map[uint64]Command
	unset       map[uint64]*gate // the user events
	closedGates int

	// These are reused, to spare allocations.
	stack []Command
	ticks []tick
}

// New returns an empty graph.
func New(limits Limits) *Graph {
	return &Graph{limits: limits, nodes: make([]node, ancient+1), latest: ancient, events: map[uint64]Command{}, unset: map[uint64]*gate{}}
}

// Latest returns the newest command.
func (g *Graph) Latest() Command { return g.latest }

// Index returns a number below Limits.Commands that no other remembered command has.
func (g *Graph) Index(c Command) int { return int(c) & (g.limits.Commands - 1) }

func (g *Graph) remembers(c Command) bool {
	return c > ancient && g.latest-c < Command(g.limits.Commands)
}

// node returns nil for a command that is not remembered.
func (g *Graph) node(c Command) *node {
	if !g.remembers(c) {
		return nil
	}
	return &g.nodes[g.Index(c)]
}

// add makes the latest node, in place of the oldest.
func (g *Graph) add(now time.Duration) *node {
	if g.latest++; len(g.nodes) < g.limits.Commands {
		g.nodes = append(g.nodes, node{})
	}
	n := &g.nodes[g.Index(g.latest)]
	if n.endedAt == never {
		g.delay(&g.ancientStart, n.start)
	} else {
		g.delay(&g.ancientStart, start{notBefore: min(n.earliest(), n.endedAt)})
	}
	if n.event != 0 && g.events[n.event] == g.latest-Command(g.limits.Commands) {
		delete(g.events, n.event)
	}
	if cap(n.predecessors) > g.limits.Chains {
		n.predecessors = nil
	}
	*n = node{start: start{notBefore: now}, endedAt: never, clock: clock{ticks: n.ticks[:0]}, predecessors: n.predecessors[:0]}
	return n
}

// setEvent gives the latest node its event, whose handle may have been another's.
func (g *Graph) setEvent(n *node, event uint64) {
	if n.event = event; event != 0 {
		g.events[event] = g.latest
		delete(g.unset, event)
	}
}

// Enqueue adds a command whose call began at a time. event is the handle of its event, or 0.
func (g *Graph) Enqueue(q *Queue, kind Kind, began time.Duration, waitList []uint64, event uint64) Command {
	if !q.IsOutOfOrder {
		kind = AfterEarlier | BeforeLater
	}
	n := g.add(began)
	if kind&AfterEarlier == 0 {
		n.earlier = q.latest
		g.followInQueue(n, q.barrier)
	} else {
		for c := q.latest; c != 0; {
			g.followInQueue(n, c)
			previous := g.node(c)
			if previous == nil {
				break
			}
			c = previous.earlier
		}
	}
	for _, handle := range waitList {
		if closed := g.unset[handle]; closed != nil {
			g.delay(&n.start, start{gate: closed})
		} else {
			g.follow(n, g.CommandOf(handle))
		}
	}
	g.setClock(n)
	g.setEvent(n, event)
	if q.latest = g.latest; kind&BeforeLater != 0 {
		q.barrier = g.latest
	}
	return g.latest
}

func (g *Graph) follow(n *node, c Command) {
	if previous := g.node(c); previous != nil {
		g.delay(&n.start, previous.start)
		n.predecessors = append(n.predecessors, c)
	} else if c != 0 {
		g.delay(&n.start, g.ancientStart)
	}
}

// followInQueue lets a queue go on after a command that never ran, once the host has seen that end.
func (g *Graph) followInQueue(n *node, c Command) {
	if !g.NeverRuns(c) || g.node(c).endedAt == never {
		g.follow(n, c)
	}
}

// CommandOf returns the command of an event. An unknown event is taken for that of a command that is no longer remembered.
func (g *Graph) CommandOf(event uint64) Command { return max(g.events[event], ancient) }

// EndOf returns a command that follows all those that a queue has now.
func (g *Graph) EndOf(q *Queue, now time.Duration) Command {
	if n := g.node(q.latest); n == nil || n.earlier == 0 {
		return q.latest
	}
	return g.Enqueue(q, AfterEarlier, now, nil, 0)
}

// Ended notes that the host has learnt of a command's end, and so of the end of all that precede it.
func (g *Graph) Ended(c Command, now time.Duration) {
	stack := g.stack[:0]
	stack = append(stack, c)
	for len(stack) > 0 {
		c, stack = stack[len(stack)-1], stack[:len(stack)-1]
		if n := g.node(c); n != nil && n.endedAt == never {
			n.endedAt, stack = now, append(stack, n.predecessors...)
			if c > n.chain.endedUpTo {
				n.chain.endedUpTo, n.chain.endedAt = c, now
			}
		}
	}
	g.stack = stack
}

// Started notes that the host has learnt that a command is running.
func (g *Graph) Started(c Command, now time.Duration) {
	if n := g.node(c); n != nil {
		for _, previous := range n.predecessors {
			g.Ended(previous, now)
		}
		n.predecessors = n.predecessors[:0]
	}
}

// HadEnded reports whether the host knew by a time that a command had ended. It is true of one that is no longer remembered.
func (g *Graph) HadEnded(c Command, by time.Duration) bool {
	n := g.node(c)
	return n == nil || n.endedAt <= by
}

// Precedes reports whether a command is known to end before a later one starts, or is no longer remembered.
func (g *Graph) Precedes(earlier, later Command) bool {
	a, b := g.node(earlier), g.node(later)
	return a == nil || earlier == later || b != nil && (a.endedAt <= b.earliest() || g.reaches(earlier, later))
}

// Relation is how two commands are ordered.
type Relation int

// The relations.
const (
	// Ordered is for commands that cannot run at the same time, or in either order.
	Ordered Relation = iota
	Unordered
	// Undecided means that one waits for a user event, which the host may set after the other has ended.
	Undecided
	// Unknown means that the answer lies beyond the Limits.
	Unknown
)

// Relate compares a command with one that was added later.
func (g *Graph) Relate(earlier, later Command) Relation {
	switch a, b := g.node(earlier), g.node(later); {
	case a == nil || b == nil:
		return Unknown
	case g.Precedes(earlier, later) || b.endedAt <= a.earliest():
		return Ordered
	case g.mayBeLost(earlier, b):
		return Unknown
	case a.gate.isClosed() || b.gate.isClosed():
		return Undecided
	}
	return Unordered
}
