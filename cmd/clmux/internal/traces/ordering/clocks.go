package ordering

// chain is a series of commands, each of which precedes the next. It need not keep to one queue.
type chain struct {
	last, beforeLast Command
	// The commands up to joinedUpTo precede joinedBy, whose clock had no room for them.
	joinedUpTo, joinedBy Command
	// merge is the latest merge of clocks that has met the chain.
	merge uint64
}

// clock is a sparse vector clock. It leaves out the commands that the host knew to have ended.
type clock struct {
	// latest holds, newest first, the latest command of each chain that precedes the clock's own.
	latest []Command
	// Commands up to lostUpTo may be missing for lack of room.
	lostUpTo Command
}

// setClock gives the latest node its clock and its chain.
func (g *Graph) setClock(n *node) {
	for _, c := range n.predecessors {
		g.merge(n, c)
	}
	for _, c := range n.predecessors {
		g.node(c).hasSuccessor = true
	}
	if !g.extendChain(n, n.predecessors) && !g.takeOverChain(n) && !g.extendChain(n, n.latest) {
		n.chain = &chain{last: g.latest}
	}
}

// merge adds a predecessor and its clock to the latest node's.
func (g *Graph) merge(n *node, c Command) {
	previous, earliest := g.node(c), n.earliest()
	if previous.endedAt <= earliest {
		return
	}
	g.merges++
	merged, ours, theirs := g.scratch[:0], n.latest, previous.latest
	for next := c; next != 0 || len(ours) > 0; {
		newest := next
		if len(ours) > 0 && ours[0] >= next {
			newest, ours = ours[0], ours[1:]
		}
		if newest == next {
			if next = 0; len(theirs) > 0 {
				next, theirs = theirs[0], theirs[1:]
			}
		}
		if entry := g.node(newest); entry != nil && entry.endedAt > earliest && entry.chain.merge != g.merges {
			entry.chain.merge, merged = g.merges, append(merged, newest)
		}
	}
	g.scratch, n.lostUpTo = merged, max(n.lostUpTo, previous.lostUpTo)
	if len(merged) > g.limits.Chains {
		// Keeping only half leaves room for the commands that follow.
		kept := g.limits.Chains / 2
		for _, lost := range merged[kept:] {
			if ch := g.node(lost).chain; lost > ch.joinedUpTo {
				ch.joinedUpTo, ch.joinedBy = lost, g.latest
			}
		}
		n.lostUpTo, merged = max(n.lostUpTo, merged[kept]), merged[:kept]
	}
	n.latest = append(n.latest[:0], merged...)
}

// extendChain adds the latest node to the first chain that ends with one of the candidates.
func (g *Graph) extendChain(n *node, candidates []Command) bool {
	for _, c := range candidates {
		if ch := g.node(c).chain; ch.last == c {
			n.chain, ch.beforeLast, ch.last = ch, c, g.latest
			return true
		}
	}
	return false
}

// takeOverChain puts the latest node in place of a chain's last command if nothing follows that. A series of kernels
// then stays one chain although each has a read that waits for it.
func (g *Graph) takeOverChain(n *node) bool {
	for _, c := range n.predecessors {
		ch := g.node(c).chain
		if last := g.node(ch.last); ch.beforeLast == c && !last.hasSuccessor {
			last.chain = &chain{last: ch.last}
			n.chain, ch.last = ch, g.latest
			return true
		}
	}
	return false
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
		for _, c := range target.latest {
			if c < from {
				break
			}
			if g.node(c).chain == ch {
				return true
			}
		}
		if from > target.lostUpTo || from > ch.joinedUpTo || ch.joinedBy > to {
			break
		}
		from = ch.joinedBy
	}
	return false
}
