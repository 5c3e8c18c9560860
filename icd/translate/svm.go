package translate

import "clmux/internal/cl"

// The methods here serve shared virtual memory with cl_arm_shared_virtual_memory, whose bit fields are the core's.

const armSVM = "cl_arm_shared_virtual_memory"

func lacksSVM(device query) bool { return device.lacks(cl.Version20, armSVM) }

func (t *Translator) svmThroughEquivalent(call *Call) cl.Status {
	return t.correctSVMFailure(call, t.throughEquivalent(call))
}

func (t *Translator) execInfoThroughEquivalent(call *Call) cl.Status {
	param := call.Args[1]
	switch param {
	case kernelSVMPointers:
		param = kernelSVMPointersARM
	case kernelSystemSVM:
		param = kernelSystemSVMARM
	}
	return t.correctSVMFailure(call, t.callEquivalent(call, call.Args[0], param, call.Args[2], call.Args[3]))
}

// correctSVMFailure gives OpenCL 3.0's error for a device without SVM, on a platform that has it for another device.
func (t *Translator) correctSVMFailure(call *Call, status cl.Status) cl.Status {
	hasFailed := status != cl.Success || cl.Functions[call.Slot].HasValue && call.Value == 0
	if subject := t.subjectOf(call); hasFailed && subject.everyDevice(lacksSVM) {
		return call.refuseForDevice(wholeFunction, cl.InvalidOperation)
	}
	return status
}

// hasTranslatedSVM reports whether the core's SVM functions reach a device through the extension. If the driver has
// its own, and yet refuses the query, they may be stubs.
func hasTranslatedSVM(device query) bool {
	return device.hasExtension(armSVM) && device.isTranslatedByEquivalent(cl.SVMAlloc)
}

func (q *query) svmCapabilities() {
	if hasTranslatedSVM(*q) {
		q.sameAs(deviceSVMCapabilitiesARM)
	} else {
		q.zero()
	}
}

func (q *query) usesSVMPointer() {
	if q.translator.vendor.Equivalent(q.object, cl.SVMAlloc) != 0 && q.mayUse(armSVM) {
		q.sameAs(memUsesSVMPointerARM)
	} else {
		q.zero()
	}
}
