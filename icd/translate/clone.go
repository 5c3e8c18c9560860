package translate

import (
	"clmux/icd/translate/kernelargs"
	"clmux/internal/cl"
	"clmux/internal/native"
	"clmux/internal/records"
)

// exposedDrivers holds the address of each icd.Driver that has given the program a function that sets something on a
// kernel, or that releases an argument. Calls of such a function go straight to the driver.
var exposedDrivers records.Set

// noteLookUp sees the name of each function that a program has got from the driver.
func (t *Translator) noteLookUp(name uintptr) {
	if name == 0 || !t.recordsKernels() || t.isExposed() {
		return
	}
	const setter, releaser = "clSetKernel", "clReleaseAccelerator"
	if native.StringAt(name, len(setter)) == setter || native.StringAt(name, len(releaser)) == releaser {
		exposedDrivers.Add(native.AddressOf(t.vendor.Driver), nil, records.KeepObject)
	}
}

func (t *Translator) isExposed() bool {
	return exposedDrivers.IsHeld(native.AddressOf(t.vendor.Driver))
}

// RecordSetting records a call that has set an argument or execution information on a kernel. It takes the slot, and
// the function's arguments in order. C calls it for the functions that have the flag record.
func RecordSetting(slot cl.Slot, kernel uintptr, index uint32, third, fourth uintptr) {
	switch settings := kernelargs.Find(kernel); {
	case settings == nil:
	case slot == cl.SetKernelArg:
		settings.SetArgument(index, third, fourth)
	case slot == cl.SetKernelArgSVMPointer:
		settings.SetPointer(index, third)
	default:
		settings.SetExecInfo(index, third, fourth)
	}
}

// obstacleToClone returns why the kernel that cloneKernel would make might differ from its source, or 0.
func (t *Translator) obstacleToClone(source *kernelargs.Kernel) (obstacle feature) {
	switch {
	case t.isExposed():
		return clonesAfterLookUp
	case source == nil || !source.IsComplete():
		return clonesOfUnknownKernels
	}
	source.Each(func(s *kernelargs.Setting) bool {
		if s.MayDangle() {
			obstacle = clonesOfReleasedArguments
		}
		return obstacle == 0
	})
	return obstacle
}

// cloneKernel makes a new kernel of the same name, and repeats the calls that set its source's arguments.
func (t *Translator) cloneKernel(call *Call) cl.Status {
	handle := call.Args[0]
	program, status := t.number(call, cl.GetKernelInfo, handle, kernelProgram, wordSize)
	if status != cl.Success {
		return status
	}
	source := kernelargs.Find(uintptr(handle))
	if obstacle := t.obstacleToClone(source); obstacle != 0 {
		return call.refuseFor(obstacle, cl.InvalidOperation)
	}
	clone, status := t.kernelNamedAs(call, program, handle)
	if clone == 0 {
		return status
	}
	addKernel(uintptr(clone), uintptr(program), func() { t.releaseKernel(clone) })

	given, isDone := call.Args, false
	defer func() { // This also runs if recording a setting panics for lack of memory.
		if !isDone {
			t.releaseKernel(clone)
		}
	}()
	source.Each(func(s *kernelargs.Setting) bool {
		status = t.repeat(call, clone, s)
		return status == cl.Success
	})
	call.Args, call.Slot = given, int32(cl.CloneKernel)
	if isDone = status == cl.Success; isDone {
		call.Value = clone
	}
	return status
}

func (t *Translator) kernelNamedAs(call *Call, program, source uint64) (kernel uint64, status cl.Status) {
	status = cl.InvalidKernel // for an empty name
	if asked := t.vendor.WithInfo(cl.GetKernelInfo, func(name []byte) {
		if len(name) > 0 {
			kernel, status = t.create(call, cl.CreateKernel, program, address(&name[0]))
		}
	}, source, kernelName); asked != cl.Success {
		return 0, asked
	}
	return kernel, status
}

// repeat makes a recorded call on a clone. If the value is an object that was released, or SVM memory that the driver
// now refuses, it stays unset. The source cannot be enqueued either until the program sets it again.
func (t *Translator) repeat(call *Call, clone uint64, s *kernelargs.Setting) cl.Status {
	if !s.Object.IsZero() {
		if !s.Object.Pin() {
			return cl.Success
		}
		defer t.unpin(s)
	}
	call.Slot = int32(s.Slot)
	call.Args[0], call.Args[1], call.Args[2], call.Args[3] = clone, uint64(s.Index), uint64(s.Size), uint64(s.Value)
	if s.Slot == cl.SetKernelArgSVMPointer {
		call.Args[2] = uint64(s.Value)
	}
	if t.vendor.HasFor(clone, s.Slot) {
		t.Wrap(call)
	} else {
		t.Translate(call)
	}
	switch {
	case call.Status == cl.Success || call.Status == cl.OutOfResources || call.Status == cl.OutOfHostMemory:
		return call.Status
	case s.Slot == cl.SetKernelArgSVMPointer:
		return cl.Success
	default:
		return call.refuseFor(clonesOfRefusedSettings, cl.InvalidOperation)
	}
}

func (t *Translator) unpin(s *kernelargs.Setting) {
	switch {
	case !s.Object.Unpin():
	case s.IsSampler:
		t.vendor.Call(cl.ReleaseSampler, uint64(s.Handle()))
	default:
		t.vendor.Call(cl.ReleaseMemObject, uint64(s.Handle()))
	}
}
