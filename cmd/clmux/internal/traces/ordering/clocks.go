package ordering

import "time"

// chain is a series of commands, each of which precedes the next. It need not keep to one queue.
type chain struct {
	last, beforeLast Command
	// The host knew by endedAt that the commands up to endedUpTo had ended.
	endedUpTo Command
	endedAt   time.Duration
	// The commands up to joinedUpTo precede joinedBy, whose clock had no room for them.
	joinedUpTo, joinedBy Command
	// The chain is at index in the clock that is being made for the command listedBy.
	listedBy Command
	index    int
}

type tick struct {
	*chain
	command Command
}

// clock is a sparse vector clock. It leaves out the commands that the host knew to have ended.
type clock struct {
	// ticks holds the latest command of each chain that precedes the clock's own.
	ticks []tick
	// Commands up to lostUpTo may be missing for lack of room.
	lostUpTo Command
}

// setClock gives the latest node its clock and its chain.
func (g *Graph) setClock(n *node) {
	ticks, earliest := g.ticks[:0], n.earliest()
	add := func(t tick) {
		switch {
		case t.listedBy == g.latest:
			ticks[t.index].command = max(ticks[t.index].command, t.command)
		case g.remembers(t.command) && (t.command > t.endedUpTo || t.endedAt > earliest):
			t.listedBy, t.index, ticks = g.latest, len(ticks), append(ticks, t)
		}
	}
	for _, c := range n.predecessors {
		previous := g.node(c)
		if previous.hasSuccessor = true; previous.endedAt > earliest {
			add(tick{previous.chain, c})
			for _, t := range previous.ticks {
				add(t)
			}
			n.lostUpTo = max(n.lostUpTo, previous.lostUpTo)
		}
	}
	if g.ticks = ticks; len(ticks) <= g.limits.Chains {
		n.ticks = append(n.ticks, ticks...)
	} else {
		for _, t := range ticks {
			if n.lostUpTo = max(n.lostUpTo, t.command); t.command > t.joinedUpTo {
				t.joinedUpTo, t.joinedBy = t.command, g.latest
			}
		}
	}
	if n.chain = g.chainFor(n); n.chain.last != g.latest {
		n.chain.beforeLast, n.chain.last = n.chain.last, g.latest
	}
}

// chainFor returns a chain that the latest node can end.
func (g *Graph) chainFor(n *node) *chain {
	for _, c := range n.predecessors {
		if ch := g.node(c).chain; ch.last == c {
			return ch
		}
	}
	for _, t := range n.ticks {
		if t.last == t.command {
			return t.chain
		}
	}
	// It can take the place of a command that nothing follows. A series of kernels then stays one chain although each
	// has a read that waits for it.
	for _, c := range n.predecessors {
		ch := g.node(c).chain
		if last := g.node(ch.last); ch.beforeLast == c && !last.hasSuccessor {
			last.chain, ch.last = &chain{last: ch.last}, g.latest
			return ch
		}
	}
	return new(chain)
}

// reaches reports whether edges are known to lead from one remembered command to another.
func (g *Graph) reaches(from, to Command) bool {
	const maxJoins = 8
	target := g.node(to)
	for range maxJoins {
		ch := g.node(from).chain
		if ch == target.chain {
			return true
		}
		for _, t := range target.ticks {
			if t.chain == ch && t.command >= from {
				return true
			}
		}
		if !g.mayBeLost(from, target) || ch.joinedBy > to {
			break
		}
		from = ch.joinedBy
	}
	return false
}

// mayBeLost reports whether a command may be missing from a node's clock for lack of room.
func (g *Graph) mayBeLost(c Command, from *node) bool {
	return c <= from.lostUpTo && c <= g.node(c).chain.joinedUpTo
}
