package races

import (
	"math"
	"slices"

	"clmux/cmd/clmux/internal/traces/ordering"
)

// accesses holds the reads or the writes of some memory, by commands that may not have ended. They go into the tree
// only when a search needs them, which in a well-ordered program is seldom.
type accesses struct {
	tree   *tree[ordering.Command]
	recent []recentAccess
	// last is 0, or a command that each of them precedes or is.
	last ordering.Command
}

type recentAccess struct {
	place
	command ordering.Command
}

func (a *accesses) isEmpty() bool { return a.tree == nil && len(a.recent) == 0 }

func (d *Detector) followsAll(earlier *accesses) bool {
	return earlier.isEmpty() || earlier.last != 0 && d.follows(earlier.last)
}

// An access replaces an equal one that precedes it, since whatever races with that races with it too. That is not so
// while it awaits a user event, which may be set after the racing command has ended.

func (d *Detector) remember(list *accesses, access *Access) {
	followsAll := d.followsAll(list)
	if list.last = 0; followsAll {
		list.last = d.command
	}
	if n := len(list.recent) - 1; followsAll && !d.isHeld && n >= 0 && list.recent[n].knowledge == access.Knowledge && list.recent[n].equals(&access.Region) {
		list.recent[n].command = d.command
		return
	}
	if count := len(list.recent); count == cap(list.recent) && count > 0 && d.HadEnded(list.recent[count/2].command, d.began) {
		list.recent = slices.DeleteFunc(list.recent, func(access recentAccess) bool { return d.HadEnded(access.command, d.began) })
		list.recent = slices.Grow(list.recent, len(list.recent))
		d.accessCount -= count - len(list.recent)
	}
	list.recent = append(list.recent, recentAccess{place{access.Region, access.Knowledge}, d.command})
	d.accessCount++
}

// indexed returns the root of a list's tree, which then has all its accesses.
func (d *Detector) indexed(list *accesses) **tree[ordering.Command] {
	const mostCompared = 2
	for i := range list.recent {
		access := &list.recent[i]
		if d.accessCount--; d.HadEnded(access.command, d.began) {
			continue
		}
		commands := itemsAt(&list.tree, &access.place)
		kept := max(len(*commands)-mostCompared, 0)
		for _, other := range (*commands)[kept:] {
			if d.IsHeld(access.command) || !d.Precedes(other, access.command) {
				(*commands)[kept] = other
				kept++
			}
		}
		d.accessCount += kept + 1 - len(*commands)
		*commands = append((*commands)[:kept], access.command)
	}
	list.recent = shrunk(list.recent[:0])
	return &list.tree
}

// shrunk gives back the room that a slice no longer needs.
func shrunk[T any](items []T) []T {
	if cap(items) > 4*len(items)+2 {
		return append([]T(nil), items...)
	}
	return items
}

// sweep drops the accesses of commands that have ended, and then the oldest until there is room for many more.
func (d *Detector) sweep() {
	for age := ordering.Command(MaxCommands); ; age /= 2 {
		isOld := func(c ordering.Command) bool { return d.command-c >= age || d.HadEnded(c, d.began) }
		d.accessCount = 0
		d.inUse = slices.DeleteFunc(d.inUse, func(m *Memory) bool {
			count := m.reads.drop(isOld) + m.writes.drop(isOld)
			d.accessCount, m.isListed = d.accessCount+count, count > 0
			return !m.isListed
		})
		if d.accessCount <= maxAccesses*2/3 {
			return
		}
	}
}

// drop removes the accesses of the commands that a function picks, and returns how many are left.
func (a *accesses) drop(picks func(ordering.Command) bool) (left int) {
	a.recent = slices.DeleteFunc(shrunk(a.recent), func(access recentAccess) bool { return picks(access.command) })
	if left = len(a.recent); left == 0 {
		a.recent = nil
	}
	visit(&a.tree, 0, math.MaxUint64, func(t *tree[ordering.Command]) bool {
		t.items = shrunk(slices.DeleteFunc(t.items, picks))
		left += len(t.items)
		return true
	})
	return left
}
