package profile

import (
	"cmp"
	"fmt"
	"strings"

	"clmux/cmd/clmux/internal/shared/ui"
	"clmux/internal/cl"
)

func (r *replay) explainArgument(call *Call) func(answers) explanation {
	status, index, size, hasValue := call.Status, call.args[1], call.args[2], call.args[3] != 0
	label, k := r.kernelLabel(call), r.objects.kernel(call.args[0])
	space, count, handleSize := k.arg(index).space, k.argCount, uint64(r.wordSize)
	var valueCause cause
	switch {
	case status == cl.InvalidArgSize || status == cl.InvalidArgIndex:
	case space == localSpace && hasValue:
		valueCause = fixedCause("a local argument takes a size and NULL, not a value")
	case space == privateSpace && !hasValue:
		valueCause = fixedCause("the value is NULL")
	default:
		valueCause = r.argumentValueCause(call)
	}
	if devices := r.contexts[r.contextOf(call)].devices; len(devices) == 1 && space == localSpace && !hasValue {
		valueCause = cmp.Or(valueCause, localMemoryCause(devices[0], size, 0))
	}
	return func(a answers) explanation {
		e := explanation{subject: "argument " + argumentLabel(a, index) + " of " + label, details: ", given as " + Size(size), cause: valueCause}
		switch expected := sizeOfType(a.aboutArgument(cl.KernelArgTypeName, index), handleSize); {
		case status == cl.InvalidArgIndex:
			e.subject, e.details = label, fmt.Sprintf(", argument %d", index)
			if count > 0 && index >= count {
				e.cause = fixedCause("it has only " + ui.Count(int(count), "argument") + ", numbered from 0")
			}
		case status != cl.InvalidArgSize && status != cl.InvalidArgValue && status != cl.InvalidMemObject:
		case space == localSpace && size == 0:
			e.cause = fixedCause("a local argument needs a size above 0")
		case space == globalOrConstant && size != handleSize:
			e.cause = fixedCause("it takes a memory object, whose handle has " + Size(handleSize))
		case space != localSpace && expected != 0 && size != expected:
			e.cause = fixedCause("its type has " + Size(expected))
		}
		return e
	}
}

// argumentValueCause explains why the driver refused a value as a memory object, or crashed on it.
func (r *replay) argumentValueCause(call *Call) cause {
	o, value := &r.objects, handleGiven(call)
	space := o.kernel(call.args[0]).arg(call.args[1]).space
	switch {
	case o.isAlive(cl.MemClass, call.args[3]):
		return fixedCause("arg_value is a memory object's handle, and should be the address of that handle")
	case o.isAlive(cl.MemClass, value):
		return r.handleCause(call, usedObject{key{cl.MemClass, value}, "the value"})
	case r.contextOf(call) == 0 || !r.isFalseHandle(value):
	case space == globalOrConstant || call.Status == cl.InvalidMemObject:
		return r.falseHandleCause("the value", value)
	case space == unknownSpace && !call.HasReturned && !o.isAlive(cl.SamplerClass, value):
		found := r.falseHandleCause("the value", value)
		const doubt = "the driver does not say whether the argument takes a memory object, but "
		return cause{doubt + found.kind, doubt + found.text}
	}
	return cause{}
}

var scalarSizes = map[string]uint64{
	"char": 1, "uchar": 1, "short": 2, "ushort": 2, "half": 2, "int": 4, "uint": 4, "float": 4, "long": 8, "ulong": 8, "double": 8,
}

// A vector of 3 takes the room of 4.
var vectorLengths = map[string]uint64{"": 1, "2": 2, "3": 4, "4": 4, "8": 8, "16": 16}

// sizeOfType returns the size of a built-in type of OpenCL C that is passed by value, or 0.
func sizeOfType(name string, handleSize uint64) uint64 {
	if name == "sampler_t" {
		return handleSize
	}
	scalar := strings.TrimRight(name, "0123456789")
	return scalarSizes[scalar] * vectorLengths[name[len(scalar):]]
}
