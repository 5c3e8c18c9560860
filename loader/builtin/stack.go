package builtin

import (
	"sync/atomic"

	"clmux/internal/cl"
	"clmux/internal/native"
)

// Stack is the layers that are on. It is never freed. A nil Stack has no layers.
type Stack struct {
	sides [sideCount]side
	// outermost begins a list of the layers, in the order in which a call passes through them.
	outermost *started
}

type started struct {
	Handlers
	next *started
}

type side struct {
	// first leads to the first layer that takes each slot. It and stubs are nil if no layer of this Side is on.
	first *Next
	stubs *cl.Table
	table atomic.Pointer[cl.Table]
}

// Start starts the layers that host.Settings turn on, and fills in each one's Host.Next and Host.Relays. If none is on, it
// returns nil and allocates nothing. newStubs returns a table of C functions that set Call.Side and call Stack.Handle.
func (l *List) Start(host Host, relays *RelayPool, newStubs func(Side) *cl.Table) *Stack {
	var stack *Stack
	// Each layer's Next is made from the layers behind it, so the innermost starts first.
	for position := Inner; position >= Outer; position-- {
		for i := len(l[position]) - 1; i >= 0; i-- {
			layer := l[position][i]
			if !layer.IsOn(host.Settings) {
				continue
			}
			if stack == nil {
				stack = native.Make[Stack]()
			}
			side := &stack.sides[position]
			if side.first == nil {
				side.first, side.stubs = native.Make[Next](), newStubs(position)
				side.first.table = &side.table
			}
			// Allocate first: running out of memory after the last layer has started would start it again at the next call.
			node, first := native.Make[started](), native.Make[Next]()
			host.Next, host.Relays = side.first, relays.For(host.System, &node.OnRelay)
			node.Handlers, node.next, stack.outermost = layer.Start(host), stack.outermost, node
			side.push(node.Handlers, first)
		}
	}
	return stack
}

// push puts a layer in front of the others, and makes first the way in.
func (s *side) push(layer Handlers, first *Next) {
	*first = *s.first
	for slot := range cl.Slot(cl.SlotCount) {
		if layer.Takes(slot) {
			first.handlers[slot] = layer.Handle
		}
	}
	s.first = first
}

// Wrap puts the layers of a Side in front of a table, in place of any earlier one, and returns the table that enters them.
// In a slot that no layer takes, that table holds next's own function. Wrap returns next if no layer of the Side is on.
func (s *Stack) Wrap(position Side, next *cl.Table) *cl.Table {
	if s == nil || s.sides[position].first == nil {
		return next
	}
	side, table := &s.sides[position], native.New[cl.Table]()
	for slot := range table {
		if table[slot] = next[slot]; side.first.handlers[slot] != nil {
			table[slot] = side.stubs[slot]
		}
	}
	side.table.Store(next)
	return table
}

// Handle serves a call that has entered a stub. A layer on the call's Side must take its slot.
func (s *Stack) Handle(call *Call) {
	call.Thread = uint64(threadID(call.Thread))
	s.sides[call.Side].first.handlers[call.Slot](call)
}

// Loaded calls each layer's Handlers.Loaded.
func (s *Stack) Loaded() {
	for layer := s.first(); layer != nil; layer = layer.next {
		if layer.Loaded != nil {
			layer.Loaded()
		}
	}
}

// Exit calls each layer's Handlers.Exit, the outermost first.
func (s *Stack) Exit() {
	for layer := s.first(); layer != nil; layer = layer.next {
		if layer.Exit != nil {
			layer.Exit()
		}
	}
}

// WantsExplanations reports whether any layer has a Handlers.OnExplanation.
func (s *Stack) WantsExplanations() bool {
	layer := s.first()
	for layer != nil && layer.OnExplanation == nil {
		layer = layer.next
	}
	return layer != nil
}

// Explain calls each layer's Handlers.OnExplanation. The text must lie in a native.Scratch, since a Go array would escape to the heap.
func (s *Stack) Explain(text []byte) {
	for layer := s.first(); layer != nil; layer = layer.next {
		if layer.OnExplanation != nil {
			layer.OnExplanation(text)
		}
	}
}

func (s *Stack) first() *started {
	if s == nil {
		return nil
	}
	return s.outermost
}
