package ordering

import "time"

// maxClosedGates bounds the memory for user events. A command that needs a further gate is taken never to run.
const maxClosedGates = 100_000

// gate opens when a user event is set, or when two other gates have opened.
type gate struct {
	waitsFor   int
	openedAt   time.Duration
	dependents []*gate
	onOpen     []func()
}

func (g *gate) isClosed() bool { return g != nil && g.waitsFor > 0 }

// start holds what must happen on the host before a command can start: a call at notBefore, and the opening of a gate.
type start struct {
	notBefore time.Duration
	gate      *gate
}

func (s *start) earliest() time.Duration {
	if s.gate == nil {
		return s.notBefore
	}
	return max(s.notBefore, s.gate.openedAt)
}

// delay makes a start wait for another.
func (g *Graph) delay(s *start, other start) {
	switch s.notBefore = max(s.earliest(), other.earliest()); {
	case !other.gate.isClosed() || other.gate == s.gate || s.notBefore == never:
	case !s.gate.isClosed():
		s.gate = other.gate
	case g.closedGates >= maxClosedGates:
		s.notBefore = never
	default:
		both := &gate{waitsFor: 2}
		s.gate.dependents, other.gate.dependents = append(s.gate.dependents, both), append(other.gate.dependents, both)
		s.gate = both
		g.closedGates++
	}
}

// AddUserEvent adds an event that the host has yet to set.
func (g *Graph) AddUserEvent(event uint64) {
	if g.closedGates >= maxClosedGates {
		g.addSetEvent(event, never)
		return
	}
	delete(g.events, event)
	g.unset[event] = &gate{waitsFor: 1}
	g.closedGates++
}

func (g *Graph) addSetEvent(event uint64, at time.Duration) {
	n := g.add(at)
	n.endedAt = at
	g.setClock(n)
	g.setEvent(n, event)
}

// SetUserEvent lets the commands that wait for an event start. If it is set to an error, they never run.
func (g *Graph) SetUserEvent(event uint64, now time.Duration, isError bool) {
	first := g.unset[event]
	if first == nil {
		return
	}
	if isError {
		now = never
	}
	g.addSetEvent(event, now)
	var calls []func()
	first.openedAt = now
	for stack := []*gate{first}; len(stack) > 0; {
		next := stack[len(stack)-1]
		stack = stack[:len(stack)-1]
		if next.waitsFor--; next.waitsFor > 0 {
			continue
		}
		for _, dependent := range next.dependents {
			dependent.openedAt = max(dependent.openedAt, next.openedAt)
		}
		stack, calls = append(stack, next.dependents...), append(calls, next.onOpen...)
		next.dependents, next.onOpen = nil, nil
		g.closedGates--
	}
	for _, call := range calls {
		call()
	}
}

// HasUnsetEvents reports whether any user event has yet to be set.
func (g *Graph) HasUnsetEvents() bool { return len(g.unset) > 0 }

// IsHeld reports whether a command waits, even indirectly, for a user event that has yet to be set.
func (g *Graph) IsHeld(c Command) bool {
	n := g.node(c)
	return n != nil && n.gate.isClosed()
}

// NeverRuns reports whether a command is known to wait for a user event that was set to an error.
func (g *Graph) NeverRuns(c Command) bool {
	n := g.node(c)
	return n != nil && n.earliest() == never
}

// WhenReleased calls a function once a command that IsHeld no longer is.
func (g *Graph) WhenReleased(c Command, call func()) {
	closed := g.node(c).gate
	closed.onOpen = append(closed.onOpen, call)
}
