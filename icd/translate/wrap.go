package translate

import (
	"clmux/internal/cl"
	"clmux/internal/native"
)

// Wraps reports whether calls of a function that the driver has must go through Wrap, which answers newer queries, and
// records property lists and what a clone of a kernel needs. It does not call the driver.
func (t *Translator) Wraps(slot cl.Slot) bool {
	switch function := &cl.Functions[slot]; {
	case t.recordsKernels() && isSeenForClones(slot):
		return true
	case slot == cl.GetExtensionFunctionAddressForPlatform:
		return t.Tracks(cl.Queue)
	case slot == cl.RetainMemObject || slot == cl.ReleaseMemObject:
		return t.countsReferences(cl.MemObject)
	case function.Tracked != 0:
		return t.Tracks(function.Tracked)
	default:
		return function.Wrappable && t.version() < cl.Version30
	}
}

// version returns the lowest version among the vendor's platforms, because an object does not say which one it
// belongs to.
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
	t.PostProcess(call)
}

// Forward gives a call to the driver unchanged, setting its Status and Value.
func (t *Translator) Forward(call *Call) { call.Status = t.forward(call) }

func (t *Translator) wrap(call *Call) cl.Status {
	switch slot := cl.Slot(call.Slot); slot {
	case cl.RetainCommandQueue, cl.RetainMemObject, cl.RetainSampler:
		return t.retain(call)
	case cl.ReleaseCommandQueue, cl.ReleaseMemObject, cl.ReleaseSampler:
		if t.recordsKernels() {
			t.recordRelease(slot, call.Args[0])
		}
		return t.release(call)
	case cl.ReleaseKernel:
		return t.releaseKernel(call.Args[0])
	case cl.ReleaseProgram:
		return t.releaseProgram(call.Args[0])
	case cl.RetainKernel, cl.RetainProgram, cl.SetKernelArg, cl.SetKernelArgSVMPointer, cl.SetKernelExecInfo:
		return t.forward(call)
	case cl.CreateKernelsInProgram:
		return t.createKernels(call)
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
		if status := call.CheckArguments(); status != cl.Success {
			return status
		}
	}
	return t.forward(call)
}

func (t *Translator) info(call *Call) cl.Status {
	if cl.Slot(call.Slot) == cl.GetEventInfo && call.param() == eventCommandType {
		return t.commandType(call)
	}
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
	// Clover returns success and a size of 0 for a query that it recognises but does not implement.
	isEmpty := call.Status == cl.Success && *native.At[uintptr](uintptr(*sizeArg)) == 0
	if *sizeArg = given; isEmpty || isRefusal(call.Status) {
		q := t.queryOf(call)
		q.answer(call.param())
	}
	return call.Status
}

// forward calls the driver's own function with the arguments unchanged. For a function that returns an object, the
// status is known only if the caller passed errcode_ret; otherwise it is cl.Success.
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

// PostProcess sees each result before it is returned, whether a translation, the driver or a retried build produced it.
func (t *Translator) PostProcess(call *Call) {
	switch slot := cl.Slot(call.Slot); {
	case !cl.Functions[slot].HasValue:
	case call.Value == 0 && slot == cl.CreateImage:
		t.explainImageFailure(call, call.Args[3])
	case call.Value == 0 && slot == cl.CreateImageWithProperties:
		t.explainImageFailure(call, call.Args[4])
	case call.Value == 0:
	case slot == cl.GetExtensionFunctionAddressForPlatform:
		call.Value = uint64(t.InterceptLookUp(uintptr(call.Args[1]), uintptr(call.Value)))
	case cl.Functions[slot].Tracked == 0:
	case t.Tracks(cl.Functions[slot].Tracked) || !t.vendor.HasFor(call.Args[0], slot):
		t.recordCreation(call)
	}
	if t.recordsKernels() {
		t.recordForClones(call)
	}
}
