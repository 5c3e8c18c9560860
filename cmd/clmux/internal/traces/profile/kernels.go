package profile

import (
	"cmp"
	"fmt"
	"slices"

	"clmux/internal/calltext"
	"clmux/internal/cl"
)

// kernel is the state of a kernel object.
type kernel struct {
	// ownLocalBytes is the local memory that it needs besides its arguments, or 0 if that is not known.
	ownLocalBytes uint64
	name          string
	program       *program
	args          []argument
	argCount      uint64 // or 0 if the driver has not said
	// row is where the latest launch, on rowDevice, was counted.
	row       *Kernel
	rowDevice *Device
}

// argument is a kernel argument. The meaning of value depends on holds.
type argument struct {
	value uint64
	// view is that of the memory object or SVM allocation.
	view       *view
	holds      content
	space      addressSpace
	permission permission
}

// content is what an argument was set to.
type content uint8

const (
	notSet content = iota
	plainValue
	memoryHandle
	// falseHandle is a value that should have been the handle of a memory object.
	falseHandle
	localSize
)

// addressSpace is an argument's address qualifier.
type addressSpace uint8

const (
	unknownSpace addressSpace = iota
	globalOrConstant
	localSpace
	privateSpace
)

const constantSpace = 0x119D

func addressSpaceOf(qualifier uint64) addressSpace {
	const global, local, private = 0x119B, 0x119C, 0x119E
	switch qualifier {
	case global, constantSpace:
		return globalOrConstant
	case local:
		return localSpace
	case private:
		return privateSpace
	}
	return unknownSpace
}

func (k *kernel) arg(index uint64) argument {
	if index < uint64(len(k.args)) {
		return k.args[index]
	}
	return argument{}
}

var noKernel kernel

// kernel returns the state of a kernel, alive or released. It is never nil, and must not be changed.
func (o *objects) kernel(handle uint64) *kernel {
	return cmp.Or(o.find(cl.KernelClass, handle).kernel, &noKernel)
}

// liveKernel returns a live kernel's state for modification, or nil.
func (o *objects) liveKernel(handle uint64) *kernel {
	if found := o.alive[cl.KernelClass][handle]; found.detail != nil {
		return found.kernel
	}
	return nil
}

// argumentOf returns an argument for modification. Beyond the report's limits it returns a throwaway value.
func (o *objects) argumentOf(k *kernel, index uint64) *argument {
	if k == nil || index >= maxKernelArgs {
		return &o.spareArgument
	}
	for ; len(k.args) <= int(index) && o.args < maxTotalKernelArgs; o.args++ {
		k.args = append(k.args, argument{})
	}
	if int(index) >= len(k.args) {
		return &o.spareArgument
	}
	return &k.args[index]
}

func (r *replay) addKernel(call *Call, handle uint64) {
	o := &r.objects
	made := &kernel{program: r.programOf(call.arg("program"))}
	if call.Slot == cl.CloneKernel {
		source := o.kernel(call.args[0])
		made.name, made.program, made.argCount = source.name, source.program, source.argCount
		for index, arg := range source.args {
			*o.argumentOf(made, uint64(index)) = arg
		}
	}
	o.detailOf(cl.KernelClass, handle).kernel = made
	// The driver's answer follows, unless it refuses the query.
	if name := call.data("kernel_name"); slices.Contains(name, 0) {
		r.nameKernel(handle, cString(name))
	}
}

func (r *replay) nameKernel(handle uint64, name string) {
	k := r.objects.liveKernel(handle)
	if k == nil {
		r.objects.forget(key{cl.KernelClass, handle}) // The kernel is new, but the recorded list of kernels was truncated before it.
	} else if name != "" {
		k.name, k.row = name, nil
		k.program.addKernelName(name)
	}
}

func (r *replay) kernelLabel(call *Call) string {
	handle := call.arg("kernel")
	if name := r.objects.kernel(handle).name; name != "" {
		return "kernel " + name
	}
	if handle == 0 {
		return "a NULL kernel"
	}
	return fmt.Sprintf("kernel %#x", handle)
}

// handleGiven returns the value given to clSetKernelArg if it has the size of a handle, and otherwise 0.
func handleGiven(call *Call) uint64 {
	if call.args[2] != uint64(call.WordSize) {
		return 0
	}
	return calltext.Number(call.Data[3], call.WordSize, 0)
}

// checkArgumentValue finds a released object that is given to clSetKernelArg.
func (r *replay) checkArgumentValue(call *Call) {
	o, value := &r.objects, handleGiven(call)
	if value == 0 || o.isAlive(cl.MemClass, value) || o.isAlive(cl.SamplerClass, value) {
		return
	}
	space := o.kernel(call.args[0]).arg(call.args[1]).space
	if space != privateSpace {
		r.checkNotReleased(call, key{cl.MemClass, value}, "arg_value")
	}
	if space != globalOrConstant {
		r.checkNotReleased(call, key{cl.SamplerClass, value}, "arg_value")
	}
}

func (r *replay) setKernelArg(call *Call) {
	o := &r.objects
	arg := o.argumentOf(o.liveKernel(call.args[0]), call.args[1])
	arg.holds, arg.value, arg.view = plainValue, handleGiven(call), nil
	switch size := call.args[2]; {
	case call.Slot == cl.SetKernelArgSVMPointer:
		arg.view = r.svm.Find(call.args[2])
		r.usesSystemSVM = r.usesSystemSVM || arg.view == nil && call.args[2] != 0
	case arg.space == privateSpace:
	case call.args[3] == 0:
		// NULL with the size of a handle may also be a null buffer.
		if arg.space == localSpace || arg.space == unknownSpace && size != uint64(r.wordSize) {
			arg.holds, arg.value = localSize, size
		}
	case o.isAlive(cl.MemClass, arg.value):
		arg.holds, arg.view = memoryHandle, r.viewOf(arg.value)
	case arg.space == globalOrConstant && r.isFalseHandle(arg.value) && !o.isAlive(svmClass, arg.value):
		arg.holds = falseHandle
	}
}

// mayHaveUnseenArguments reports whether a call that is not in this trace may have set a kernel's arguments. A forked
// child, which does not know the kernel's context, may have inherited an extension's functions.
func (r *replay) mayHaveUnseenArguments(handle uint64) bool {
	return r.extensions.setsArguments || r.objects.find(cl.KernelClass, handle).context == 0
}

// checkKernelArgs finds memory objects that were released after clSetKernelArg, which does not retain them.
func (r *replay) checkKernelArgs(call *Call) {
	call.kernel = r.objects.kernel(call.args[1])
	for index, arg := range call.kernel.args {
		mayBeReleased := arg.holds == memoryHandle && (arg.view == &noView || arg.view.isReleased)
		if mayBeReleased && !r.objects.isAlive(cl.MemClass, arg.value) && !r.mayHaveUnseenArguments(call.args[1]) {
			r.checkNotReleased(call, key{cl.MemClass, arg.value}, fmt.Sprintf("argument %d of %s", index, r.kernelLabel(call)))
		}
	}
}
