package translate

import (
	"clmux/internal/cl"
	"clmux/internal/native"
)

// The methods here pass a call between a core function and its equivalent in equivalents.tsv.

// throughEquivalent passes a call to the driver's extension function.
func (t *Translator) throughEquivalent(call *Call) cl.Status {
	args := call.Args
	return t.callEquivalent(call, args[:cl.Functions[call.Slot].ParamCount]...)
}

// callEquivalent is throughEquivalent with other arguments. It replaces errcode_ret among them.
func (t *Translator) callEquivalent(call *Call, args ...uint64) cl.Status {
	function, equivalent := &cl.Functions[call.Slot], t.vendor.Equivalent(call.Args[0], cl.Slot(call.Slot))
	if equivalent == 0 {
		return call.refuse(cl.InvalidOperation)
	}
	if function.EventAt != 0 && !t.renamesCommands.Load() {
		t.renamesCommands.Store(true)
	}
	if call.Status = cl.Success; function.HasErrcode {
		args[len(args)-1] = address(&call.Status)
	}
	switch result := native.CallWide(equivalent, function.Wide, function.Narrow, args...); {
	case function.HasValue:
		call.Value = uint64(result)
	case function.HasStatus:
		return cl.Status(result)
	}
	return call.Status
}

// throughCore passes a call of an extension function that returns an error code to the core function.
func (t *Translator) throughCore(call *Call) cl.Status {
	core, _ := cl.CoreOf(cl.Slot(call.Slot))
	return t.vendor.Call(core, call.Args[:cl.Functions[core].ParamCount]...)
}

// commandType serves CL_EVENT_COMMAND_TYPE. A program that calls only the extension's functions gets the extension's
// constants, as it does from other loaders.
func (t *Translator) commandType(call *Call) cl.Status {
	status := t.forward(call)
	if capacity, value, _ := call.output(); status == cl.Success && value != 0 && capacity >= 4 && t.renamesCommands.Load() {
		command := native.At[uint32](value)
		for i := range cl.Equivalents {
			if e := &cl.Equivalents[i]; e.Command != 0 && e.Command == *command {
				*command = e.CoreCommand
			}
		}
	}
	return status
}

// suggestedSizeThroughIntel makes up for the releases that have only Intel's function. They reject a NULL offset, and
// report an argument that is not set as an invalid kernel.
func (t *Translator) suggestedSizeThroughIntel(call *Call) cl.Status {
	const maxDimensions = 3
	args := &call.Args
	offset := args[3]
	if zeros := &call.scratch().properties; offset == 0 && args[2] <= maxDimensions {
		clear(zeros[:maxDimensions])
		offset = address(zeros)
	}
	status := t.callEquivalent(call, args[0], args[1], args[2], offset, args[4], args[5])
	if status == cl.InvalidKernel && t.canDispatchBy(args[1]) {
		if _, asked := t.number(call, cl.GetKernelInfo, args[1], kernelArgumentCount, 4); asked == cl.Success {
			return cl.InvalidKernelArgs
		}
	}
	return status
}
