package translate

import (
	"clmux/icd/translate/kernelargs"
	"clmux/internal/cl"
	"clmux/internal/native"
	"clmux/internal/records"
)

// The methods here follow kernels, programs, memory objects and samplers from creation to their last release, for
// cloneKernel. A kernel does not retain its arguments, and a driver may crash if it is given a released one.

// kernelsBit is the bit of Translator.tracked that is set if the driver's kernels are cloned by translation.
const kernelsBit = 1 << (cl.Sampler + 1)

// A clone is made from its source's program, whose handle Intel's CPU runtime rejects after the last clReleaseProgram
// even if it still has kernels. So that release is put off until they are gone. programs counts the references to a
// program. programUsers counts its kernels, plus one while it has references.
var programs, programUsers records.Set

func (t *Translator) recordsKernels() bool { return t.tracked.Load()&kernelsBit != 0 }

// recordKernelsIfNeeded must run before the program makes its first object.
func (t *Translator) recordKernelsIfNeeded() {
	if t.vendor.Has(cl.CloneKernel) || chooseStrategy(t.vendor, 0, cl.CloneKernel, true) == noStrategy {
		return
	}
	t.tracked.Or(kernelsBit)
	if hooks.HasLists != nil {
		hooks.HasLists[cl.MemObject-1].Store(1)
		hooks.HasLists[cl.Sampler-1].Store(1)
	}
}

// isSeenForClones reports whether cloneKernel depends on seeing a function's calls.
func isSeenForClones(slot cl.Slot) bool {
	switch slot {
	case cl.CreateKernel, cl.CreateKernelsInProgram, cl.RetainKernel, cl.ReleaseKernel, cl.RetainProgram, cl.ReleaseProgram,
		cl.SetKernelArg, cl.SetKernelArgSVMPointer, cl.SetKernelExecInfo,
		cl.RetainMemObject, cl.ReleaseMemObject, cl.RetainSampler, cl.ReleaseSampler,
		cl.GetExtensionFunctionAddressForPlatform:
		return true
	default:
		made := cl.Functions[slot].Makes
		return made == cl.MemClass || made == cl.SamplerClass || made == cl.ProgramClass
	}
}

// recordForClones sees each call after the driver or a translation has served it.
func (t *Translator) recordForClones(call *Call) {
	args, slot := &call.Args, cl.Slot(call.Slot)
	object, made := uintptr(args[0]), uintptr(call.Value)
	switch function := &cl.Functions[slot]; {
	case call.Status != cl.Success || function.HasValue && made == 0:
	case slot == cl.SetKernelArg || slot == cl.SetKernelArgSVMPointer || slot == cl.SetKernelExecInfo:
		RecordSetting(slot, object, uint32(args[1]), uintptr(args[2]), uintptr(args[3]))
	case slot == cl.RetainKernel:
		kernelargs.Kernels.Retain(object)
	case slot == cl.RetainMemObject:
		kernelargs.Memory.Retain(object)
	case slot == cl.RetainSampler:
		kernelargs.Samplers.Retain(object)
	case slot == cl.RetainProgram:
		programs.Retain(object)
	case slot == cl.CreateKernel:
		addKernel(made, object, func() { t.releaseKernel(call.Value) })
	case function.Makes == cl.ProgramClass:
		abandon := func() {
			programUsers.Forget(made)
			t.vendor.Call(cl.ReleaseProgram, call.Value)
		}
		programUsers.Add(made, nil, abandon)
		programs.Add(made, nil, abandon)
	case function.Makes == cl.SamplerClass:
		kernelargs.AddObject(&kernelargs.Samplers, made, nil, func() { t.vendor.Call(cl.ReleaseSampler, call.Value) })
	case function.Makes == cl.MemClass:
		// The list is the object that this one keeps alive, or 0.
		var parent [1]uint64
		if handle := parentIn(call); kernelargs.Memory.IsHeld(handle) {
			parent[0] = uint64(handle)
		}
		kernelargs.AddObject(&kernelargs.Memory, made, parent[:], func() { t.vendor.Call(cl.ReleaseMemObject, call.Value) })
		if parent[0] != 0 {
			kernelargs.Memory.Retain(uintptr(parent[0]))
		}
	}
}

// parentIn returns the memory object whose storage a call has given to a new one, or 0.
func parentIn(call *Call) uintptr {
	var descriptor uint64
	switch cl.Slot(call.Slot) {
	case cl.CreateSubBuffer:
		return uintptr(call.Args[0])
	case cl.CreateImage:
		descriptor = call.Args[3]
	case cl.CreateImageWithProperties:
		descriptor = call.Args[4]
	}
	if descriptor == 0 {
		return 0
	}
	return native.At[cl.ImageDescriptor](uintptr(descriptor)).MemObject
}

func addKernel(kernel, program uintptr, abandon func()) {
	if record := kernelargs.Add(kernel, abandon); record != nil && programUsers.IsHeld(program) {
		programUsers.Retain(program)
		record.Program = program
	}
}

// dropReference removes a reference from an object that is never pinned, and reports whether it was the last.
func dropReference(set *records.Set, object uintptr) bool {
	ref := set.Ref(object)
	return !ref.IsZero() && ref.Release(nil, nil)
}

func (t *Translator) releaseKernel(kernel uint64) cl.Status {
	var program uintptr
	if record := kernelargs.Find(uintptr(kernel)); record != nil {
		program = record.Program
	}
	wasLast := dropReference(&kernelargs.Kernels, uintptr(kernel))
	status := t.vendor.Call(cl.ReleaseKernel, kernel)
	if wasLast && dropReference(&programUsers, program) {
		t.vendor.Call(cl.ReleaseProgram, uint64(program))
	}
	return status
}

func (t *Translator) releaseProgram(program uint64) cl.Status {
	if dropReference(&programs, uintptr(program)) && !dropReference(&programUsers, uintptr(program)) {
		return cl.Success
	}
	return t.vendor.Call(cl.ReleaseProgram, program)
}

// createKernels serves clCreateKernelsInProgram, whose caller need not ask how many kernels were made.
func (t *Translator) createKernels(call *Call) cl.Status {
	args, count := &call.Args, &call.scratch().answer
	countOut := args[3]
	if args[2] != 0 && countOut == 0 {
		*count, countOut = 0, address(count)
	}
	status := t.vendor.Call(cl.CreateKernelsInProgram, args[0], args[1], args[2], countOut)
	if status != cl.Success || args[2] == 0 {
		return status
	}
	kernels := native.SliceAt[uintptr](uintptr(args[2]), int(min(*native.At[uint32](uintptr(countOut)), uint32(args[1]))))
	for _, kernel := range kernels {
		addKernel(kernel, uintptr(args[0]), func() {
			for _, kernel := range kernels {
				t.releaseKernel(uint64(kernel))
			}
		})
	}
	return cl.Success
}

// recordRelease runs before the driver's release. Afterwards, the handle may already belong to a new object.
func (t *Translator) recordRelease(slot cl.Slot, object uint64) {
	switch slot {
	case cl.ReleaseCommandQueue:
		if isDeviceQueue(uintptr(object)) {
			kernelargs.NoteUnknownRelease(uintptr(object))
		}
	case cl.ReleaseSampler:
		t.releaseArgument(&kernelargs.Samplers, object, cl.RetainSampler, slot)
	case cl.ReleaseMemObject:
		for object != 0 {
			parent, _ := kernelargs.Memory.First(uintptr(object))
			if !t.releaseArgument(&kernelargs.Memory, object, cl.RetainMemObject, slot) {
				return
			}
			object = parent
		}
	}
}

func (t *Translator) releaseArgument(set *records.Set, object uint64, retain, release cl.Slot) (wasLast bool) {
	ref := set.Ref(uintptr(object))
	if ref.IsZero() {
		kernelargs.NoteUnknownRelease(uintptr(object))
		return false
	}
	return ref.Release(func() { t.vendor.Call(retain, object) }, func() { t.vendor.Call(release, object) })
}

// isDeviceQueue reports whether a queue was made as a device-side queue, which can be an argument. Every driver
// before OpenCL 3.0 has its queues' lists recorded.
func isDeviceQueue(queue uintptr) bool {
	list, _ := listsOf(cl.Queue).Find(queue)
	for i := 0; i+1 < list.Len(); i += 2 {
		if list.Word(i) == cl.QueueProperties && list.Word(i+1)&cl.QueueOnDevice != 0 {
			return true
		}
	}
	return false
}
