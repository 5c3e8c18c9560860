package profile

import (
	"cmp"
	"fmt"
	"math"
	"math/bits"
	"slices"
	"strconv"

	"clmux/cmd/clmux/internal/shared/ui"
	"clmux/internal/cl"
)

// launch holds the facts of a failed launch.
type launch struct {
	status        cl.Status
	device        *Device
	global, local []uint64
	kernel        kernel
	wordSize      int
	// hasUnseenArguments is set if a call that was not recorded may have set some.
	hasUnseenArguments bool
}

func (r *replay) explainLaunch(call *Call) func(answers) explanation {
	l := launch{
		status: call.Status, device: r.deviceOf(call.queue), global: call.List("global_work_size"), local: call.List("local_work_size"),
		kernel: *call.kernel, wordSize: r.wordSize, hasUnseenArguments: r.mayHaveUnseenArguments(call.args[1]),
	}
	l.kernel.args = slices.Clone(l.kernel.args)
	e := explanation{subject: r.kernelLabel(call), cause: r.launchHandleCause(call)}
	switch call.Status {
	case cl.InvalidMemObject, cl.InvalidContext, cl.InvalidKernelArgs, cl.InvalidArgValue, cl.InvalidValue, cl.OutOfResources, cl.MemObjectAllocationFailure:
		e.cause = cmp.Or(e.cause, r.launchFlaw(call))
	}
	if l.global != nil {
		e.details += ", global size " + dimensions(l.global)
	}
	if l.local != nil {
		e.details += ", local size " + dimensions(l.local)
	}
	return func(a answers) explanation {
		switch l.status {
		case cl.InvalidKernelArgs:
			e.cause = cmp.Or(l.unsetCause(a), e.cause)
		case cl.InvalidWorkGroupSize, cl.InvalidWorkItemSize:
			e.cause = cmp.Or(l.groupCause(a), l.localMemoryCause(a), e.cause)
		case cl.OutOfResources, cl.MemObjectAllocationFailure, cl.OutOfHostMemory:
			e.cause = cmp.Or(l.localMemoryCause(a), l.groupCause(a), e.cause)
		}
		return e
	}
}

func (r *replay) launchHandleCause(call *Call) cause {
	var arguments []usedObject
	for index, arg := range call.kernel.args {
		if arg.holds == memoryHandle && r.objects.isAlive(cl.MemClass, arg.value) && !r.mayHaveUnseenArguments(call.args[1]) {
			arguments = append(arguments, usedObject{key{cl.MemClass, arg.value}, fmt.Sprint("argument ", index)})
		}
	}
	return r.handleCause(call, arguments...)
}

// launchFlaw finds a mistake in a kernel's arguments. Some drivers accept such a launch, and crash when it runs.
func (r *replay) launchFlaw(call *Call) cause {
	local := call.kernel.ownLocalBytes
	for index, arg := range call.kernel.args {
		if arg.holds == falseHandle && !r.mayHaveUnseenArguments(call.args[1]) {
			return r.falseHandleCause(fmt.Sprint("argument ", index), arg.value)
		}
		local |= arg.localBytes()
	}
	if local == 0 {
		return cause{}
	}
	inArguments := call.kernel.localBytes()
	return localMemoryCause(r.deviceOf(call.queue), inArguments, inArguments+call.kernel.ownLocalBytes)
}

func (a argument) localBytes() uint64 {
	if a.holds != localSize {
		return 0
	}
	return a.value
}

// localBytes adds up the sizes of the local arguments.
func (k *kernel) localBytes() (total uint64) {
	for _, arg := range k.args {
		total += min(arg.localBytes(), math.MaxUint64-total)
	}
	return total
}

func (l *launch) localMemoryCause(a answers) cause {
	return localMemoryCause(l.device, l.kernel.localBytes(), numberIn(a.of(cl.KernelLocalMemSize)))
}

// localMemoryCause takes the size of the local arguments, and the driver's figure for the whole kernel or 0. Some
// drivers leave the arguments out of that.
func localMemoryCause(device *Device, inArguments, inAll uint64) cause {
	limit := device.limit(cl.DeviceLocalMemSize)
	if limit == 0 || max(inArguments, inAll) <= limit {
		return cause{}
	}
	needed, available := sizesApart(max(inArguments, inAll), limit)
	text := "it needs " + needed + " of local memory"
	if inArguments >= inAll {
		text = "its arguments need " + needed + " of local memory"
	} else if inArguments > 0 {
		text += ", with " + Size(inArguments) + " in its arguments"
	}
	return cause{"it needs more local memory than the device has", fmt.Sprintf("%s, and %s has %s", text, device.Name, available)}
}

// argumentLabel returns an argument's index, with its type and name if the driver gave them.
func argumentLabel(a answers, index uint64) string {
	label := strconv.FormatUint(index, 10)
	if declaration := joined(" ", a.aboutArgument(cl.KernelArgTypeName, index), a.aboutArgument(cl.KernelArgName, index)); declaration != "" {
		label += " (" + declaration + ")"
	}
	return label
}

func (l *launch) unsetCause(a answers) cause {
	var unset, unseen []string
	for index := range min(cmp.Or(l.kernel.argCount, numberIn(a.of(cl.KernelNumArgs))), maxKernelArgs) {
		// Extensions set only pointers to global or constant memory.
		switch arg := l.kernel.arg(index); {
		case arg.holds != notSet:
		case l.hasUnseenArguments && arg.space != privateSpace && arg.space != localSpace:
			unseen = append(unseen, argumentLabel(a, index))
		default:
			unset = append(unset, argumentLabel(a, index))
		}
	}
	switch {
	case len(unset) > 0:
		return fixedCause("these arguments are not set: " + ui.And(unset))
	case len(unseen) > 0:
		return fixedCause("no call in this trace set these arguments, though one that is not recorded may have: " + ui.And(unseen))
	}
	return cause{}
}

func (l *launch) groupCause(a answers) cause {
	device, items := l.device, uint64(1)
	for _, size := range l.local {
		overflow, product := bits.Mul64(items, size)
		if items = product; overflow != 0 {
			return fixedCause("the local size is far too large")
		}
	}
	required := wordsOf(a.of(cl.KernelCompileWorkGroupSize), l.wordSize)
	switch deviceLimit, kernelLimit := device.limit(cl.DeviceMaxWorkGroupSize), numberIn(a.of(cl.KernelWorkGroupSize)); {
	case deviceLimit > 0 && items > deviceLimit:
		return cause{"a group has more work-items than the device allows", fmt.Sprintf("a group has %d work-items, and %s allows %d", items, device.Name, deviceLimit)}
	case l.status == cl.InvalidWorkGroupSize && len(required) == 3 && required[0] > 0 && !slices.Equal(slices.Concat(l.local, []uint64{1, 1, 1})[:3], required):
		return fixedCause("the kernel requires a local size of " + dimensions(required))
	case kernelLimit > 0 && items > kernelLimit:
		return cause{
			"a group has more work-items than the device allows this kernel",
			fmt.Sprintf("a group has %d work-items, and %s allows this kernel %d", items, device.Name, kernelLimit),
		}
	}
	for i, size := range l.local {
		switch limits := device.limits[cl.DeviceMaxWorkItemSizes]; {
		case i < len(limits) && size > limits[i]:
			return cause{"a local size is over the device's limit", fmt.Sprintf("%s allows local sizes up to %s", device.Name, dimensions(limits))}
		case l.status != cl.InvalidWorkGroupSize || i >= len(l.global):
		case size == 0:
			return fixedCause("a local size is 0")
		case l.global[i]%size != 0:
			return cause{"the global size is not a multiple of the local size", fmt.Sprintf("%d is not a multiple of %d", l.global[i], size)}
		}
	}
	return cause{}
}
