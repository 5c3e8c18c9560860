package profile

import (
	"maps"
	"strings"

	"clmux/cmd/clmux/internal/traces/races"
	"clmux/internal/cl"
)

// effect describes which objects a function uses, retains, releases or creates.
type effect struct {
	// handles has a bit for each input parameter that is a handle or an array of handles.
	handles uint16
	// change is added to the reference count of the first argument: 1 for clRetain*, -1 for clRelease*.
	change int32
	// makes is the class of object that the function creates. It is the return value if madeAt is -1, and otherwise is
	// written to the output parameter with index madeAt.
	makes  cl.Class
	madeAt int
	// waitListAt is the index of the events that the call or its command waits for, or 0.
	waitListAt int
	// These are the indices of a transfer's region and size, or 0.
	regionAt, sizeAt     int
	takesQueue, enqueues bool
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
		e.waitListAt = max(paramIndexes[slot]["event_wait_list"], paramIndexes[slot]["event_list"])
		e.regionAt, e.sizeAt = paramIndexes[slot]["region"], paramIndexes[slot]["size"]
		e.takesQueue = e.handles&1 != 0 && function.Params()[0].Class == cl.CommandQueueClass
		e.enqueues = strings.HasPrefix(function.Name(), "clEnqueue")
		if strings.HasPrefix(function.Name(), "clRetain") {
			e.change = 1
		} else if strings.HasPrefix(function.Name(), "clRelease") {
			e.change = -1
		}
	}
	return all
}()

// trackArguments checks a call's handles and applies its retain or release. It runs when the call begins, because the
// driver may reuse a released handle for another thread's new object before the release returns.
func (r *replay) trackArguments(call *Call) {
	effect, params := &effects[call.Slot], call.Function().Params()
	for i := range params {
		switch {
		case effect.handles>>i&1 == 0:
		case params[i].Extent == cl.NotFollowed:
			r.checkNotReleased(call, key{params[i].Class, call.args[i]}, params[i].Name())
		default:
			for handle := range call.words(call.Data[i]) {
				r.checkNotReleased(call, key{params[i].Class, handle}, params[i].Name())
			}
		}
	}
	r.objects.creationsInProgress[effect.makes]++
	if effect.takesQueue {
		if call.queue = r.objects.find(cl.CommandQueueClass, call.args[0]).queue; call.queue != nil {
			call.earlierCommands = call.queue.enqueued
		}
	}
	if effect.enqueues || call.Slot == cl.Finish || call.Slot == cl.WaitForEvents {
		call.waitsFor = r.userEventsBefore(call)
	}
	switch call.Slot {
	case cl.SetKernelArg:
		r.checkArgumentValue(call)
	case cl.SetUserEventStatus:
		r.setUserEvent(call)
	case cl.BuildProgram:
		r.beginBuild(call)
	case cl.EnqueueNDRangeKernel, cl.EnqueueTask:
		r.checkKernelArgs(call)
	case cl.SetEventCallback:
		r.objects.allowUseAfterRelease(key{cl.EventClass, call.args[0]})
	case cl.SVMFree:
		r.checkNotReleased(call, key{svmClass, call.args[1]}, "svm_pointer")
		r.changeReferences(call, key{svmClass, call.args[1]}, -1)
	case cl.EnqueueSVMFree:
		for pointer := range call.words(call.Data[2]) {
			r.checkNotReleased(call, key{svmClass, pointer}, "svm_pointers")
		}
	}
	if effect.change != 0 {
		r.changeReferences(call, key{params[0].Class, call.args[0]}, effect.change)
	}
}

func (r *replay) changeReferences(call *Call, k key, change int32) {
	o := &r.objects
	found, isAlive := o.alive[k.class][k.handle]
	if !isAlive {
		r.changeUnknownReferences(call, k, change)
		return
	}
	if found.references += change; found.references > 0 {
		o.alive[k.class][k.handle] = found
		return
	}
	delete(o.alive[k.class], k.handle)
	if o.count--; len(o.released) >= releasedPerGeneration {
		o.released, o.releasedEarlier = map[key]object{}, o.released
	}
	switch {
	case k.class == cl.EventClass:
		delete(o.waitsFor, k.handle)
		r.eventWasReleased(k.handle, found.mayOutliveRelease)
	case found.detail == nil:
	case found.kernel != nil:
		o.args, found.kernel.args = o.args-len(found.kernel.args), nil
	case found.program != nil:
		r.declarations, found.program.declared = r.declarations-len(found.program.declared), nil
	case found.view != nil:
		r.releaseView(call, &found)
	}
	r.releaseStorage(&found)
	found.ownsStorage, found.isUpload = false, false
	found.caller, found.slot = call.caller, uint8(call.Slot)
	o.released[k], o.hasReleased[k.class] = found, true
}

func (r *replay) changeUnknownReferences(call *Call, k key, change int32) {
	o := &r.objects
	if change < 0 && len(o.untracked) > 0 {
		o.releasedUntracked[k.class] = true
	}
	if gone, _ := o.findReleased(k); gone.mayOutliveRelease && change > 0 && o.count < maxLiveObjects {
		// The program has retained an object that it had released, and that the driver then gave it again.
		gone.caller, gone.slot, gone.references = call.caller, uint8(call.Slot), 1
		o.forget(k)
		o.alive[k.class][k.handle], o.count = gone, o.count+1
	} else if o.creationsInProgress[k.class] > 0 && len(o.earlyChanges) < maxListed {
		o.earlyChanges[k] += change
	}
}

// trackResults records the objects that a call created, and its other effects, once it has returned.
func (r *replay) trackResults(call *Call) {
	effect, o := &effects[call.Slot], &r.objects
	switch {
	case effect.madeAt >= 0:
		for handle := range call.words(call.Data[effect.madeAt]) {
			r.create(call, key{effect.makes, handle})
		}
	case effect.makes != cl.NoClass: // A link that fails may still give a program.
		r.create(call, key{effect.makes, call.Value})
	}
	if o.creationsInProgress[effect.makes]--; len(o.earlyChanges) > 0 {
		maps.DeleteFunc(o.earlyChanges, func(k key, _ int32) bool { return o.creationsInProgress[k.class] == 0 })
	}
	if call.Status != cl.Success {
		return
	}
	r.process.UsedUnknownObjects = r.process.UsedUnknownObjects || call.hasUnknownHandle
	r.trackProgress(call)
	if effect.enqueues && len(call.waitsFor) > 0 {
		r.passOnUserEvents(call)
	}
	switch call.Slot {
	case cl.SVMAlloc:
		r.create(call, key{svmClass, call.Value})
	case cl.EnqueueSVMFree:
		r.trackEnqueuedSVMFree(call)
	case cl.CreateSubDevices, cl.CreateSubDevicesEXT:
		r.countedPartition = partitionOf(call)
	case cl.CreateUserEvent:
		r.addUserEvent(call)
	case cl.CreateCommandQueue, cl.CreateCommandQueueWithProperties:
		r.addQueue(call)
	case cl.SetCommandQueueProperty:
		call.queue.setProperties(call)
	case cl.SetKernelArg, cl.SetKernelArgSVMPointer:
		r.setKernelArg(call)
	case cl.SetProgramSpecializationConstant:
		r.setSpecialisationConstant(call)
	case cl.GetExtensionFunctionAddress, cl.GetExtensionFunctionAddressForPlatform:
		r.trackLookUp(call)
	}
	if call.Function().QueryAt != 0 {
		r.queryWasAnswered(call)
		if item := cl.AnswerTo(call.Query()); item.Format == cl.Handle {
			for handle := range call.words(call.data("param_value")) {
				o.allowUseAfterRelease(key{item.Class, handle})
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
	// A handle can be returned twice: creating a device's default queue again retains the existing one.
	made, exists := object{}, false
	if k.class != cl.EventClass { // Events skip the lookup, since there may be millions.
		made, exists = o.alive[k.class][k.handle]
	}
	switch {
	case exists:
		made.references++
	case o.count == maxLiveObjects:
		r.process.Untracked++
		if from := (origin{k.class, uint8(call.Slot), call.caller}); len(o.untracked) < maxListed {
			o.untracked[from] = o.untracked[from].plus(requestedSize(call, k.class))
		}
		return
	default:
		made = r.newObject(call, k.class)
		o.count++
	}
	o.alive[k.class][k.handle] = made
	if k.class == cl.KernelClass && !exists {
		r.addKernel(call, k.handle)
	}
	if change := o.earlyChanges[k]; change != 0 {
		delete(o.earlyChanges, k)
		r.changeReferences(call, k, change)
	}
}

func (r *replay) newObject(call *Call, class cl.Class) object {
	made := object{caller: call.caller, slot: uint8(call.Slot), references: 1}
	if class == cl.EventClass && call.queue != nil {
		queue := r.objects.find(cl.CommandQueueClass, call.args[0])
		if made.context, made.detail = queue.context, queue.detail; !isBlocking(call) {
			made.command = call.queue.enqueued + 1
		}
		return made
	}
	switch made.context = r.contextOf(call); class {
	case cl.ContextClass:
		made.context = r.addContext(call)
	case cl.MemClass, svmClass:
		r.addMemory(call, &made)
	}
	return made
}

func requestedSize(call *Call, class cl.Class) uint64 {
	if class != cl.MemClass && class != svmClass {
		return 0
	}
	return call.arg("size")
}

// trackEnqueuedSVMFree marks the pointers given to clEnqueueSVMFree as freed, unless the call has a callback, which
// must then call clSVMFree itself.
func (r *replay) trackEnqueuedSVMFree(call *Call) {
	if call.arg("pfn_free_func") != 0 {
		return
	}
	for pointer := range call.words(call.Data[2]) {
		r.changeReferences(call, key{svmClass, pointer}, -1)
	}
	// If the record's list of pointers was truncated, any remaining allocation may have been freed, so stop tracking
	// them all.
	if shared := r.objects.alive[svmClass]; uint64(len(call.Data[2])/r.wordSize) < call.arg("num_svm_pointers") {
		r.process.Untracked, r.objects.count = r.process.Untracked+int64(len(shared)), r.objects.count-len(shared)
		for _, allocation := range shared {
			r.changeMemoryUse(&allocation, allocation.size, 0)
		}
		clear(shared)
		r.svm = races.Addresses[*view]{}
	}
}
