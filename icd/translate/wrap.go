package translate

import (
	"clmux/icd"
	"clmux/internal/cl"
	"clmux/internal/native"
)

// Wraps reports whether Wrap should get the calls of a slot that the driver has, to
// answer newer queries or to keep property lists. It does not call the driver.
func (t *Translator) Wraps(slot cl.Slot) bool {
	switch function := &cl.Functions[slot]; {
	case slot == cl.GetExtensionFunctionAddressForPlatform:
		return t.Tracks(cl.Queue)
	case slot == cl.RetainMemObject || slot == cl.ReleaseMemObject:
		return t.Tracks(cl.MemObject) && !t.reportsDestruction
	case function.Tracked != 0:
		return t.Tracks(function.Tracked)
	default:
		return function.Wrappable && t.version() < cl.Version30
	}
}

// version returns the lowest that the table's platforms claim. An object does not tell which is its own.
func (t *Translator) version() cl.Version {
	lowest := t.vendor.Version
	for _, platform := range t.vendor.Platforms {
		lowest = min(lowest, platform.Version)
	}
	return lowest
}

// Wrap serves a call that Wraps accepts, setting its Status and Value.
func (t *Translator) Wrap(call *Call) {
	call.Value = 0
	call.Status = t.wrap(call)
	t.review(call)
}

func (t *Translator) wrap(call *Call) cl.Status {
	switch slot := cl.Slot(call.Slot); slot {
	case cl.RetainCommandQueue, cl.RetainMemObject, cl.RetainSampler:
		return t.retain(call)
	case cl.ReleaseCommandQueue, cl.ReleaseMemObject, cl.ReleaseSampler:
		return t.release(call)
	case cl.GetSupportedImageFormats:
		return t.imageFormats(call)
	default:
		if cl.Functions[slot].HasValue {
			return t.checkAndForward(call)
		}
		return t.info(call)
	}
}

func (t *Translator) checkAndForward(call *Call) cl.Status {
	if slot := cl.Slot(call.Slot); t.vendor.ChecksArguments(slot) {
		if status := icd.CheckArguments(slot, &call.Args); status != cl.Success {
			return status
		}
	}
	return t.forward(call)
}

func (t *Translator) info(call *Call) cl.Status {
	if call.param() < cl.Functions[call.Slot].FirstWrapped {
		return t.forward(call)
	}
	// The record comes first: a driver that never saw the list may say that there was none.
	if isListQuery(call) && t.replyFromRecord(call) {
		return call.Status
	}
	sizeArg := &call.Args[cl.Functions[call.Slot].ParamCount-1]
	given, spare := *sizeArg, &call.scratch().answerSize
	if given == 0 {
		*spare, *sizeArg = 1, address(spare)
	}
	call.Status = t.forward(call)
	// Clover succeeds with nothing where it knows a query's name but not its answer.
	isEmpty := call.Status == cl.Success && *native.At[uintptr](uintptr(*sizeArg)) == 0
	if *sizeArg = given; isEmpty || isRefusal(call.Status) {
		q := t.queryOf(call)
		q.answer(call.param())
	}
	return call.Status
}

// forward gives the driver's own function every argument as it came. The status of one
// that returns an object is known only if the caller asked for it.
func (t *Translator) forward(call *Call) cl.Status {
	function := &cl.Functions[call.Slot]
	args := call.Args[:function.ParamCount]
	result, exists := t.vendor.Invoke(cl.Slot(call.Slot), args...)
	if !exists {
		return cl.InvalidOperation
	}
	if !function.HasValue {
		return cl.Status(result)
	}
	call.Value = uint64(result)
	if statusOut := uintptr(args[len(args)-1]); function.HasStatus && statusOut != 0 {
		return *native.At[cl.Status](statusOut)
	}
	return cl.Success
}

// review sees each object or address that is about to be returned, by a translation or by the driver's own function.
func (t *Translator) review(call *Call) {
	switch slot := cl.Slot(call.Slot); {
	case !cl.Functions[slot].HasValue:
	case call.Value == 0 && slot == cl.CreateImage:
		t.explainImageFailure(call, call.Args[3])
	case call.Value == 0 && slot == cl.CreateImageWithProperties:
		t.explainImageFailure(call, call.Args[4])
	case call.Value == 0:
	case slot == cl.GetExtensionFunctionAddressForPlatform:
		call.Value = uint64(t.Divert(uintptr(call.Args[1]), uintptr(call.Value)))
	case cl.Functions[slot].Tracked != 0:
		t.recordCreation(call)
	}
}
