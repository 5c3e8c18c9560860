package profile

import (
	"slices"
	"strings"

	"clmux/internal/calltext"
	"clmux/internal/cl"
)

// effect is what a function does to objects.
type effect struct {
	// handles has a bit for each parameter that is a handle or a list of them, and no output.
	handles uint16
	// change is what it adds to the references of its first argument.
	change int32
	// makes is the class that it returns or, with a madeAt other than -1, puts in an output.
	makes  cl.Class
	madeAt int
}

var effects = func() (all [cl.SlotCount]effect) {
	for slot := range all {
		function, e := &cl.Functions[slot], &all[slot]
		e.makes, e.madeAt = function.Makes, -1
		for i, param := range function.Params() {
			switch {
			case param.Format != cl.Handle:
			case function.Outputs>>i&1 == 0:
				e.handles |= 1 << i
			case !strings.HasPrefix(function.Name(), "clGet"):
				e.makes, e.madeAt = param.Class, i
			}
		}
		if strings.HasPrefix(function.Name(), "clRetain") {
			e.change = 1
		} else if strings.HasPrefix(function.Name(), "clRelease") {
			e.change = -1
		}
	}
	return all
}()

// useObjects follows a call as it begins. A released handle may be another's before the call returns.
func (r *replay) useObjects(call *Call) {
	effect, params := &effects[call.Slot], call.Function().Params()
	for i := range params {
		switch {
		case effect.handles>>i&1 == 0:
		case params[i].Extent == cl.NotFollowed:
			r.check(call, key{params[i].Class, call.args[i]}, params[i].Name())
		default:
			for handle := range call.words(call.Data[i]) {
				r.check(call, key{params[i].Class, handle}, params[i].Name())
			}
		}
	}
	r.objects.beingMade[effect.makes]++
	switch call.Slot {
	case cl.SetKernelArg:
		if len(call.Data[3]) == r.wordSize {
			value := calltext.Number(call.Data[3], r.wordSize, 0)
			if _, isSampler := r.objects.alive[cl.SamplerClass][value]; !isSampler {
				r.check(call, key{cl.MemClass, value}, "arg_value")
			}
			if _, isMemory := r.objects.alive[cl.MemClass][value]; !isMemory {
				r.check(call, key{cl.SamplerClass, value}, "arg_value")
			}
		}
	case cl.EnqueueNDRangeKernel, cl.EnqueueTask:
		r.checkKernelArgs(call)
	case cl.SetEventCallback:
		r.objects.allowNaming(key{cl.EventClass, call.args[0]})
	case cl.SVMFree:
		r.check(call, key{svmClass, call.args[1]}, "svm_pointer")
		r.count(call, key{svmClass, call.args[1]}, -1)
	case cl.EnqueueSVMFree:
		for pointer := range call.words(call.Data[2]) {
			if call.arg("pfn_free_func") == 0 {
				r.check(call, key{svmClass, pointer}, "svm_pointers")
				r.count(call, key{svmClass, pointer}, -1)
			}
		}
	}
	if effect.change != 0 {
		r.count(call, key{params[0].Class, call.args[0]}, effect.change)
	}
}

func (r *replay) count(call *Call, k key, change int32) {
	o := &r.objects
	found, isAlive := o.alive[k.class][k.handle]
	if !isAlive {
		return
	}
	if found.references += change; found.references > 0 {
		o.alive[k.class][k.handle] = found
		return
	}
	delete(o.alive[k.class], k.handle)
	if o.count--; len(o.released) >= mostReleased {
		o.released, o.releasedEarlier = map[key]object{}, o.released
	}
	found.caller, found.slot = call.caller, uint8(call.Slot)
	o.released[k] = found
}

// makeObjects follows a call that has returned.
func (r *replay) makeObjects(call *Call) {
	effect, o := &effects[call.Slot], &r.objects
	o.beingMade[effect.makes]--
	switch {
	case effect.madeAt >= 0:
		for handle := range call.words(call.Data[effect.madeAt]) {
			r.create(call, key{effect.makes, handle})
		}
	case effect.makes != cl.NoClass: // A link that fails may still give a program.
		r.create(call, key{effect.makes, call.Value})
	}
	if call.Status != cl.Success {
		return
	}
	switch call.Slot {
	case cl.SVMAlloc:
		r.create(call, key{svmClass, call.Value})
	case cl.CreateCommandQueue, cl.CreateCommandQueueWithProperties:
		r.queues++
		queue := o.detailOf(cl.CommandQueueClass, call.Value)
		queue.device = r.device(call.arg("device"))
		queue.queue = &Queue{r.queues, queue.device}
	case cl.CreateKernel, cl.CreateKernelsInProgram:
		o.lastProgram = call.args[0]
	case cl.CloneKernel:
		o.lastProgram = 0
		o.detailOf(cl.KernelClass, call.Value).args = slices.Clone(o.find(cl.KernelClass, call.args[0]).args)
	case cl.SetKernelArg:
		var value uint64
		if len(call.Data[3]) == r.wordSize {
			value = calltext.Number(call.Data[3], r.wordSize, 0)
		}
		o.bind(call.args[0], call.args[1], value)
	case cl.SetKernelArgSVMPointer:
		o.bind(call.args[0], call.args[1], 0)
	case cl.GetExtensionFunctionAddress, cl.GetExtensionFunctionAddressForPlatform:
		if call.Value != 0 {
			o.madeElsewhere[madeByExtension(cString(call.data("func_name")))] = true
		}
	}
	if call.Function().QueryAt != 0 {
		if item := cl.AnswerTo(call.Query()); item.Format == cl.Handle {
			for handle := range call.words(call.data("param_value")) {
				o.allowNaming(key{item.Class, handle})
			}
		}
	}
}

func (r *replay) create(call *Call, k key) {
	o := &r.objects
	if k.handle == 0 {
		return
	}
	o.forget(k)
	// Asking for a device's default queue again retains it.
	made, exists := o.alive[k.class][k.handle]
	switch {
	case exists:
		made.references++
	case o.count == mostObjects:
		r.process.Unfollowed++
		return
	default:
		if made = (object{caller: call.caller, slot: uint8(call.Slot), references: 1}); k.class == cl.MemClass || k.class == svmClass {
			made.size = call.arg("size")
		}
		o.count++
	}
	o.alive[k.class][k.handle] = made
}

func (o *objects) bind(kernel, index, value uint64) {
	const mostArgs = 1024
	if _, isMemory := o.alive[cl.MemClass][value]; !isMemory {
		value = 0
	}
	if detail := o.detailOf(cl.KernelClass, kernel); index < mostArgs {
		for uint64(len(detail.args)) <= index {
			detail.args = append(detail.args, argument{})
		}
		detail.args[index] = argument{true, value}
	}
}

// madeByExtension guesses from its name what a function makes that the driver hands out, and whose calls are not recorded.
func madeByExtension(name string) cl.Class {
	has := func(word string) bool { return strings.Contains(name, word) }
	switch {
	case name == "clCreateCommandQueueWithPropertiesKHR" || slices.ContainsFunc(cl.Functions[:], func(f cl.Function) bool { return f.Extension && f.Name() == name }):
		return cl.NoClass
	case has("clEnqueue") || has("clCreateEvent"):
		return cl.EventClass
	case !has("clCreate") && !has("clImport") || has("CommandBuffer") || has("Semaphore"):
		return cl.NoClass
	case has("Queue"):
		return cl.CommandQueueClass
	case has("Program"):
		return cl.ProgramClass
	default:
		return cl.MemClass
	}
}
