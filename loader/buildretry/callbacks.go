package buildretry

import (
	"clmux/internal/cl"
	"clmux/internal/native"
	"clmux/internal/records"
	"clmux/loader/builtin"
)

// Some drivers run the callback even when they refuse the options. Leaving it out of the first try would make a build that
// works wait for its end. So the driver gets a relay, which holds back only a callback that runs inside the call, on its thread.

// The words of a thread's record in Retrier.holding.
const (
	userDataWord = iota
	// subjectWord is the program that is being built, or 0 in a link.
	subjectWord
	// retainWord is the driver's clRetainProgram in a link, or else 0.
	retainWord
	isHeldWord
	programWord
	holdingWords
)

// heldCallback says what became of the callback during the first try.
type heldCallback struct {
	// mayHaveRun rules out a second try.
	mayHaveRun bool
	isHeld     bool
	// program is the callback's argument. After a link, we hold a reference to it.
	program uint64
}

func (b *build) tryHoldingCallback() (result, heldCallback) {
	callback, userData := b.callback()
	if callback == 0 {
		return b.tryAsGiven(), heldCallback{}
	}
	relay := b.relays.For(b.system, &b.onRelay).Bind(builtin.Relay{Target: uintptr(callback), Arity: 2})
	if relay == 0 {
		return b.tryAsGiven(), heldCallback{mayHaveRun: true}
	}
	thread, subject, retain := uintptr(b.system.Thread()), uint64(0), uintptr(0)
	if b.isLink() {
		retain = b.vendor.Read(uintptr(b.call.Args[0]), cl.RetainProgram).Function
	} else {
		subject = b.call.Args[0]
		b.watched.Add(uintptr(subject), nil, records.KeepObject)
	}
	b.holding.Add(thread, []uint64{userDataWord: userData, subjectWord: subject, retainWord: uint64(retain), holdingWords - 1: 0}, records.KeepObject)
	passedOn := b.passedOn.Load()
	first := b.try(b.call.Args[0], b.call.Args[optionsAt], uint64(relay))
	// A link's program is not known in advance, so any callback may have been its own.
	held := heldCallback{mayHaveRun: b.passedOn.Load() != passedOn && !b.watched.IsHeld(uintptr(subject))}
	if words, found := b.holding.Find(thread); found {
		held.isHeld, held.program = words.Word(isHeldWord) != 0, words.Word(programWord)
	}
	b.holding.Forget(thread)
	b.watched.Forget(uintptr(subject))
	return first, held
}

// holdOrCall serves the driver's call of a relay.
func (r *Retrier) holdOrCall(call *builtin.Call, callback uintptr) {
	program, userData := call.Args[0], call.Args[1]
	words, isInFirstTry := r.holding.Find(uintptr(call.Thread))
	if isInFirstTry && words.Word(isHeldWord) == 0 && words.Word(userDataWord) == userData && (words.Word(subjectWord) == program || words.Word(subjectWord) == 0) {
		words.SetWord(programWord, program)
		words.SetWord(isHeldWord, 1)
		if retain := uintptr(words.Word(retainWord)); retain != 0 && program != 0 {
			native.Call(retain, uintptr(program)) // A driver may free the program of a failed link before it returns.
		}
		return
	}
	if r.watched.IsHeld(uintptr(program)) { // Its call has yet to return, and to drop the options of an earlier build.
		r.watched.Forget(uintptr(program))
		r.given.Forget(uintptr(program))
	}
	r.passedOn.Add(1)
	native.Call(callback, uintptr(program), uintptr(userData))
}

// deliver runs a callback that was held back.
func (b *build) deliver(held heldCallback) {
	if callback, userData := b.callback(); held.isHeld {
		native.Call(uintptr(callback), uintptr(held.program), uintptr(userData))
	}
	b.discard(held)
}

func (b *build) discard(held heldCallback) {
	if b.isLink() {
		b.release(held.program)
	}
}
