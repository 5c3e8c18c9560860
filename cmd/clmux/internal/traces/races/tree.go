package races

import (
	"cmp"
	"math/rand/v2"
	"slices"
)

// tree is an interval tree, kept balanced as a treap. It maps each place to a list of items. nil is the empty tree.
type tree[T any] struct {
	left, right *tree[T]
	// end is at least the greatest end of the regions in the subtree, and ownEnd is that of the node's own.
	end, ownEnd uint64
	priority    uint32
	place
	items []T
	// room holds a list of one, which most are.
	room [1]T
}

// place is a region, and how much is known of its use.
type place struct {
	Region
	knowledge Knowledge
}

func (p *place) compare(other *place) int {
	switch {
	case p.start != other.start:
		return cmp.Compare(p.start, other.start)
	case p.equals(&other.Region):
		return cmp.Compare(p.knowledge, other.knowledge)
	}
	return p.compareShape(other.Region)
}

// itemsAt returns the list of a place, which it adds if need be.
func itemsAt[T any](root **tree[T], at *place) (items *[]T) {
	t := *root
	if t == nil {
		t = &tree[T]{place: *at, ownEnd: at.End(), end: at.End(), priority: rand.Uint32()}
		*root, t.items = t, t.room[:0]
		return &t.items
	}
	switch at.compare(&t.place) {
	case 0:
		return &t.items
	case -1:
		items = itemsAt(&t.left, at)
		if t.end = max(t.end, t.left.end); t.left.priority > t.priority {
			*root = t.left
			t.left, (*root).right, (*root).end = (*root).right, t, t.end
			t.update()
		}
	default:
		items = itemsAt(&t.right, at)
		if t.end = max(t.end, t.right.end); t.right.priority > t.priority {
			*root = t.right
			t.right, (*root).left, (*root).end = (*root).left, t, t.end
			t.update()
		}
	}
	return items
}

// removeAt removes an item from the list of a place.
func removeAt[T comparable](root **tree[T], at *place, item T) {
	switch t := *root; {
	case t == nil:
	case t.place == *at:
		if t.items = slices.DeleteFunc(t.items, func(other T) bool { return other == item }); len(t.items) == 0 {
			*root = join(t.left, t.right)
		}
	case at.compare(&t.place) < 0:
		removeAt(&t.left, at, item)
		t.update()
	default:
		removeAt(&t.right, at, item)
		t.update()
	}
}

// first returns the least start of the regions in a tree that is not empty.
func (t *tree[T]) first() uint64 {
	for t.left != nil {
		t = t.left
	}
	return t.start
}

func (t *tree[T]) update() {
	t.end = t.ownEnd
	if t.left != nil {
		t.end = max(t.end, t.left.end)
	}
	if t.right != nil {
		t.end = max(t.end, t.right.end)
	}
}

// visit calls a function, in order and for as long as it returns true, with each node whose region begins before end and
// ends after start. It removes the nodes whose lists the function empties.
func visit[T any](root **tree[T], start, end uint64, use func(*tree[T]) bool) (goesOn bool) {
	// The nodes that are passed here may be left with too great an end, until a later visit corrects it.
	t := *root
	for t != nil && t.start >= end {
		root, t = &t.left, t.left
	}
	if t == nil || t.end <= start {
		return true
	}
	goesOn = (t.left == nil || t.left.end <= start || visit(&t.left, start, end, use)) && (t.ownEnd <= start || use(t)) && visit(&t.right, start, end, use)
	if len(t.items) == 0 {
		*root = join(t.left, t.right)
	} else {
		t.update()
	}
	return goesOn
}

func join[T any](left, right *tree[T]) *tree[T] {
	switch {
	case left == nil || right == nil:
		return cmp.Or(left, right)
	case left.priority > right.priority:
		left.right = join(left.right, right)
		left.update()
		return left
	default:
		right.left = join(left, right.left)
		right.update()
		return right
	}
}

// Addresses finds the allocation that holds an address. The zero value is empty.
type Addresses[T any] struct{ root *tree[T] }

// Add adds an allocation, in place of any that it overlaps.
func (a *Addresses[T]) Add(region Region, allocation T) {
	if !region.isEmpty() {
		a.Remove(region)
		*itemsAt(&a.root, &place{Region: region}) = []T{allocation}
	}
}

// Remove removes the allocations that overlap a range.
func (a *Addresses[T]) Remove(region Region) {
	visit(&a.root, region.start, region.End(), func(t *tree[T]) bool {
		t.items = nil
		return true
	})
}

// Find returns the allocation that holds an address, or the zero value.
func (a *Addresses[T]) Find(address uint64) (allocation T) {
	for t := a.root; t != nil; {
		switch {
		case address < t.start:
			t = t.left
		case address >= t.ownEnd:
			t = t.right
		default:
			return t.items[0]
		}
	}
	return allocation
}
