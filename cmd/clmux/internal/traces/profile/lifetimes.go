package profile

import (
	"maps"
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
			r.check(call, key{svmClass, pointer}, "svm_pointers")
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
		r.countUnknown(call, k, change)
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
	if found.detail != nil {
		o.args, found.args = o.args-len(found.args), nil
	}
	found.caller, found.slot = call.caller, uint8(call.Slot)
	o.released[k], o.hasReleased[k.class] = found, true
}

func (r *replay) countUnknown(call *Call, k key, change int32) {
	o := &r.objects
	if change < 0 && len(o.unfollowed) > 0 {
		o.releasesUnfollowed[k.class] = true
	}
	if gone, _ := o.findReleased(k); gone.mayBeNamed && change > 0 && o.count < mostObjects {
		// The program holds again what the driver has handed back.
		gone.caller, gone.slot, gone.references = call.caller, uint8(call.Slot), 1
		o.forget(k)
		o.alive[k.class][k.handle], o.count = gone, o.count+1
	} else if o.beingMade[k.class] > 0 && len(o.earlyChanges) < mostListed {
		o.earlyChanges[k] += change
	}
}

// makeObjects follows a call that has returned.
func (r *replay) makeObjects(call *Call) {
	effect, o := &effects[call.Slot], &r.objects
	switch {
	case effect.madeAt >= 0:
		for handle := range call.words(call.Data[effect.madeAt]) {
			r.create(call, key{effect.makes, handle})
		}
	case effect.makes != cl.NoClass: // A link that fails may still give a program.
		r.create(call, key{effect.makes, call.Value})
	}
	if o.beingMade[effect.makes]--; len(o.earlyChanges) > 0 {
		maps.DeleteFunc(o.earlyChanges, func(k key, _ int32) bool { return o.beingMade[k.class] == 0 })
	}
	if call.Status != cl.Success {
		return
	}
	switch call.Slot {
	case cl.SVMAlloc:
		r.create(call, key{svmClass, call.Value})
	case cl.EnqueueSVMFree:
		r.freeShared(call)
	case cl.SetUserEventStatus:
		if status := cl.Status(call.args[1]); status < 0 {
			r.abort = abort{status, call.caller}
		}
	case cl.CreateCommandQueue, cl.CreateCommandQueueWithProperties:
		r.queues++
		queue := o.detailOf(cl.CommandQueueClass, call.Value)
		queue.device = r.device(call.arg("device"))
		queue.queue = &Queue{r.queues, queue.device}
	case cl.CreateKernel, cl.CreateKernelsInProgram:
		o.lastProgram = call.args[0]
	case cl.CloneKernel:
		o.lastProgram = 0
		for index, arg := range o.find(cl.KernelClass, call.args[0]).args {
			if arg.isSet && o.args < mostArgsInAll {
				o.bind(call.Value, uint64(index), arg.memory)
			}
		}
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
	made, exists := object{}, false
	if k.class != cl.EventClass { // There may be millions.
		made, exists = o.alive[k.class][k.handle]
	}
	switch {
	case exists:
		made.references++
	case o.count == mostObjects:
		r.process.Unfollowed++
		if from := (origin{k.class, uint8(call.Slot), call.caller}); len(o.unfollowed) < mostListed {
			o.unfollowed[from] = o.unfollowed[from].plus(sizeAskedFor(call, k.class))
		}
		return
	default:
		made = object{caller: call.caller, slot: uint8(call.Slot), references: 1, size: sizeAskedFor(call, k.class)}
		o.count++
	}
	o.alive[k.class][k.handle] = made
	if change := o.earlyChanges[k]; change != 0 {
		delete(o.earlyChanges, k)
		r.count(call, k, change)
	}
}

func sizeAskedFor(call *Call, class cl.Class) uint64 {
	if class != cl.MemClass && class != svmClass {
		return 0
	}
	return call.arg("size")
}

// freeShared follows clEnqueueSVMFree. A function that it is given calls clSVMFree itself.
func (r *replay) freeShared(call *Call) {
	if call.arg("pfn_free_func") != 0 {
		return
	}
	for pointer := range call.words(call.Data[2]) {
		r.count(call, key{svmClass, pointer}, -1)
	}
	// Any of the rest may be among those that the record had no room for.
	if shared := r.objects.alive[svmClass]; uint64(len(call.Data[2])/r.wordSize) < call.arg("num_svm_pointers") {
		r.process.Unfollowed, r.objects.count = r.process.Unfollowed+int64(len(shared)), r.objects.count-len(shared)
		clear(shared)
	}
}

func (o *objects) bind(kernel, index, value uint64) {
	if _, isMemory := o.alive[cl.MemClass][value]; !isMemory {
		value = 0
	}
	if _, isAlive := o.alive[cl.KernelClass][kernel]; !isAlive || index >= mostArgs {
		return
	}
	detail := o.detailOf(cl.KernelClass, kernel)
	for ; len(detail.args) <= int(index) && o.args < mostArgsInAll; o.args++ {
		detail.args = append(detail.args, argument{})
	}
	if int(index) < len(detail.args) {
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
