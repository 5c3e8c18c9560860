package builtin

import (
	"sync/atomic"

	"clmux/internal/native"
)

// A relay is a C function that clmux gives to a driver or a program in place of another function, its target. It stays bound to that
// target for good. So the user data is untouched, nothing is allocated for a registration, and a callback may run any number of times.

// A relay takes from two to four words.
const fewestWords, mostWords, relaysOfEachArity = 2, 4, 32

// RelayTable holds the address of each relay, in order of arity.
type RelayTable [(mostWords - fewestWords + 1) * relaysOfEachArity]uintptr

// Relay describes what a relay stands for.
type Relay struct {
	Target uintptr
	// Arity is the number of Target's parameters, none of which may be wider than a word.
	Arity int
	// Role is the layer's own name for the kind of function.
	Role uint8
}

// RelayHandler serves the calls of the relays that were bound for it. Call.Slot is not set.
type RelayHandler func(call *Call, relay Relay)

// RelayPool is the process's relays. The zero value is ready, and takes no memory until one is needed.
type RelayPool struct{ all atomic.Pointer[relays] }

type relays struct {
	functions RelayTable
	bindings  [len(RelayTable{})]binding
}

// binding belongs to the thread that sets its owner, and is complete once it has a target.
type binding struct {
	owner  atomic.Pointer[RelayHandler]
	role   uint8
	target atomic.Uintptr
}

// Relays binds relays for one handler. It is safe for concurrent use.
type Relays struct {
	all   *relays
	owner *RelayHandler
}

// For returns the Relays of a handler, which is known by its address.
func (p *RelayPool) For(system System, handler *RelayHandler) Relays {
	if p.all.Load() == nil {
		all := native.Make[relays]()
		system.GetRelays(&all.functions)
		p.all.CompareAndSwap(nil, all)
	}
	return Relays{p.all.Load(), handler}
}

// Bind returns a C function whose calls go to the handler, or 0 if all those of that arity are bound to other targets.
func (r Relays) Bind(relay Relay) uintptr {
	first := (relay.Arity - fewestWords) * relaysOfEachArity
	for number := first; number < first+relaysOfEachArity; number++ {
		b := &r.all.bindings[number]
		if b.owner.Load() == nil && b.owner.CompareAndSwap(nil, r.owner) {
			b.role = relay.Role
			b.target.Store(relay.Target)
		}
		if b.target.Load() == relay.Target && b.role == relay.Role && b.owner.Load() == r.owner {
			return r.all.functions[number]
		}
	}
	return 0
}

// Serve serves a call of the relay with a number.
func (p *RelayPool) Serve(call *Call, number int) {
	b := &p.all.Load().bindings[number]
	call.Thread = uint64(threadID(call.Thread))
	(*b.owner.Load())(call, Relay{b.target.Load(), fewestWords + number/relaysOfEachArity, b.role})
}
