// Package buildretry repeats a build whose options the driver has refused, with options that mean the same.
//
// It is not a built-in layer, because it is on by default, and a layer that is on slows every call.
package buildretry

import (
	"slices"
	"sync/atomic"
	"unsafe"

	"clmux/icd"
	"clmux/icd/translate"
	"clmux/internal/buildoptions"
	"clmux/internal/cl"
	"clmux/internal/diag"
	"clmux/internal/native"
	"clmux/internal/records"
	"clmux/loader/builtin"
)

// The positions of the arguments that clBuildProgram, clCompileProgram and clLinkProgram share.
const deviceCountAt, devicesAt, optionsAt = 1, 2, buildoptions.At

// Retrier is safe for concurrent use.
type Retrier struct {
	log *diag.Log
	// dropShortcuts makes the calls of a slot reach Serve.
	dropShortcuts func(cl.Slot)
	system        builtin.System
	relays        *builtin.RelayPool
	onRelay       builtin.RelayHandler
	// These describe the first tries that are under way, by thread and by program. See tryHoldingCallback.
	holding, watched records.Set
	// given holds the options that the program gave, for each program that was built with others.
	given      records.Set
	hasRetried atomic.Bool
	// passedOn counts the callbacks that a relay has not held back.
	passedOn atomic.Uint32
}

// New returns a Retrier.
func New(log *diag.Log, relays *builtin.RelayPool, system builtin.System, dropShortcuts func(cl.Slot)) *Retrier {
	r := native.Make[Retrier]()
	// A closure that captured a *Retrier would link its type descriptor, which native.Make avoids.
	self := unsafe.Pointer(r)
	r.log, r.relays, r.system, r.dropShortcuts = log, relays, system, dropShortcuts
	r.onRelay = func(call *builtin.Call, relay builtin.Relay) { (*Retrier)(self).holdOrCall(call, relay.Target) }
	return r
}

// Takes reports whether Serve must see the calls of a slot. r may be nil.
func (r *Retrier) Takes(slot cl.Slot) bool {
	return cl.Functions[slot].Builds || r != nil && r.hasRetried.Load() && concernsRecords(slot)
}

// Serve sees a call of a function that the driver has. If it reports false, the call must still be forwarded.
func (r *Retrier) Serve(vendor *icd.Vendor, call *translate.Call) bool {
	switch program, slot := uintptr(call.Args[0]), cl.Slot(call.Slot); {
	case slot == cl.RetainProgram:
		r.given.Retain(program)
	case slot == cl.ReleaseProgram:
		r.letGo(program)
	case slot == cl.RetainKernel:
		r.given.Retain(programOf(vendor, call))
	case slot == cl.ReleaseKernel:
		r.letGo(programOf(vendor, call))
	case makesKernels(slot): // See AddKernels.
	case slot == cl.GetProgramBuildInfo:
		return r.replyWithOptions(vendor, call)
	case cl.Functions[slot].Builds:
		b := build{Retrier: r, vendor: vendor, call: call, options: buildoptions.Text(call.Args[optionsAt])}
		return b.serve()
	default:
		return r.create(vendor, call)
	}
	return false
}

// build is one call of clBuildProgram, clCompileProgram or clLinkProgram.
type build struct {
	*Retrier
	vendor  *icd.Vendor
	call    *translate.Call
	options string
}

// result is the outcome of one try. Only a link has a program.
type result struct {
	program uint64
	status  cl.Status
}

func (b *build) isLink() bool { return cl.Slot(b.call.Slot) == cl.LinkProgram }

func (b *build) callback() (function, userData uint64) {
	at := cl.Functions[b.call.Slot].CallbackAt
	return b.call.Args[at-1], b.call.Args[at]
}

func (b *build) serve() bool {
	mayRetry := mayHaveEquivalent(b.options)
	switch {
	case !mayRetry && b.isLink():
		return b.hasRetried.Load() && b.create(b.vendor, b.call)
	case !mayRetry && !b.given.IsHeld(uintptr(b.call.Args[0])):
		return false
	case !b.isLink() && b.isRefusalFinal():
		// Only this option is known to be refused there, and any trial of options that are taken would slow a build that works.
		if hasAny(b.options, strictAliasing) && b.retry(result{status: cl.BuildProgramFailure}, heldCallback{}) {
			return true
		}
		mayRetry = false
	}
	first, held := b.tryHoldingCallback()
	if !mayRetry || first.status == cl.Success || held.mayHaveRun || !b.retry(first, held) {
		b.finish(first)
		b.deliver(held)
	}
	return true
}

// isRefusalFinal reports whether the driver fails every later build of a program once it has refused its options. Both tries are then made on copies first.
func (b *build) isRefusalFinal() bool {
	return slices.ContainsFunc(b.vendor.Platforms, (*icd.Platform).IsIntelCPURuntime)
}

// retry serves a call whose first try has failed, if its options were at fault and have an equivalent.
func (b *build) retry(first result, held heldCallback) bool {
	var memory native.Scratch
	defer memory.Release()
	block, ok := memory.Take(len(b.options) + mostAdded + 1)
	if !ok {
		return false
	}
	equivalent, exists := b.appendEquivalent(block.Bytes()[:0], first.status)
	if !exists || !b.isLink() && b.isRefusalFinal() && !b.copyBuildsWith(uint64(block.Address)) {
		return false
	}
	b.release(first.program)
	b.discard(held)
	// With no callback, the driver must give the result now.
	second := b.try(b.call.Args[0], uint64(block.Address), 0)
	if second.status != cl.Success {
		// Refusing the options again restores the first try's log and state, and runs the callback as the driver sees fit.
		b.release(second.program)
		b.finish(b.tryAsGiven())
		return true
	}
	b.log.Print(diag.Errors, cl.Slot(b.call.Slot).String(), `: the driver refused the options "`, b.options, `", so clmux used "`, textOf(equivalent), `"`)
	b.finish(second)
	b.recordOptions()
	if callback, userData := b.callback(); callback != 0 {
		native.Call(uintptr(callback), uintptr(b.program()), uintptr(userData))
	}
	return true
}

// finish makes a try the result of the call.
func (b *build) finish(r result) {
	b.call.Value, b.call.Status = r.program, r.status
	if r.program != 0 {
		b.given.Forget(uintptr(r.program))
	} else if r.status == cl.Success {
		b.forgetOptions()
	}
}

// program returns the program that the call builds or has linked.
func (b *build) program() uint64 {
	if b.isLink() {
		return b.call.Value
	}
	return b.call.Args[0]
}

func (b *build) tryAsGiven() result {
	callback, _ := b.callback()
	return b.try(b.call.Args[0], b.call.Args[optionsAt], callback)
}

// try makes the call with another first argument, options and callback.
func (b *build) try(subject, options, callback uint64) result {
	function, args := &cl.Functions[b.call.Slot], b.call.Args
	if callback == 0 && args[function.CallbackAt-1] != 0 {
		args[function.CallbackAt] = 0 // User data without a callback is an error.
	}
	args[0], args[optionsAt], args[function.CallbackAt-1] = subject, options, callback
	if !b.isLink() {
		return result{status: b.vendor.Call(cl.Slot(b.call.Slot), args[:function.ParamCount]...)}
	}
	return makeProgram(b.vendor, b.call, args[:function.ParamCount])
}

// makeProgram repeats a call that returns a program, with other arguments. It replaces their errcode_ret.
func makeProgram(vendor *icd.Vendor, call *translate.Call, args []uint64) result {
	args[len(args)-1], call.Status = uint64(native.AddressOf(&call.Status)), cl.Success
	program, _ := vendor.Invoke(cl.Slot(call.Slot), args...)
	return result{uint64(program), call.Status}
}

func (b *build) release(program uint64) {
	if program != 0 {
		b.vendor.Call(cl.ReleaseProgram, program)
	}
}

// withDevices passes use the devices that the call builds a program for.
func (b *build) withDevices(use func(devices []uintptr)) {
	if list := uintptr(b.call.Args[devicesAt]); list != 0 {
		use(native.SliceAt[uintptr](list, int(uint32(b.call.Args[deviceCountAt]))))
		return
	}
	b.vendor.WithInfo(cl.GetProgramInfo, func(answer []byte) { use(native.ValuesIn[uintptr](answer)) }, b.program(), cl.ProgramDevices)
}

func textOf(bytes []byte) string { return unsafe.String(unsafe.SliceData(bytes), len(bytes)) }
