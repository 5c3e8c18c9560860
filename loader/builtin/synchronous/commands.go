package synchronous

import (
	"math"
	"strings"

	"clmux/internal/cl"
	"clmux/internal/native"
	"clmux/internal/records"
	"clmux/loader/builtin"
)

// enqueue forwards a call that enqueues a command, and waits for its event. clFinish would also wait for other threads' later commands.
func (w *waiter) enqueue(call *builtin.Call) {
	queue, eventAt := call.Args[0], call.Function().EventAt-1
	original := call.Args[eventAt]
	if cl.Slot(call.Slot) != cl.EnqueueMarker {
		w.noteWaitList(queue, handlesAt(call.Args[eventAt-1], call.Args[eventAt-2]))
	} else if original == 0 { // That is an error, which an event of our own would hide.
		w.next.Forward(call)
		return
	}
	var own uintptr
	if original == 0 {
		call.Args[eventAt] = uint64(native.AddressOf(&own))
	}
	output := uintptr(call.Args[eventAt])
	w.forwardWithRelay(call)
	if call.Args[eventAt] = original; call.Status != cl.Success {
		return
	}
	event := *native.At[uintptr](output)
	if event == 0 {
		return
	}
	if unset := w.dependenciesOfQueue(queue); unset == 0 && w.mayWait() {
		w.wait(call, event)
	} else {
		if original != 0 {
			w.events.Add(event, []uint64{dependenciesWord: uint64(unset)}, records.KeepObject)
		}
		w.flush(queue)
	}
	if original == 0 {
		w.next.Call(cl.ReleaseEvent, uint64(event))
	}
}

// noteWaitList is called before a command is enqueued, and the queue's dependencies are read after that.
// So a thread sees those of any command that another thread has put ahead of its own.
func (w *waiter) noteWaitList(queue uint64, waitList []uintptr) {
	w.addToQueue(queue, w.dependenciesOf(waitList))
	w.flushUnseenCommands(waitList)
}

// mayWait is false inside a callback, whose thread the driver may need to run the command. It is false while a
// callback is due too, since that callback may block one of the driver's threads on a lock that this thread holds.
func (w *waiter) mayWait() bool {
	return !w.isStopped.Load() && w.callbacksDue.Load() <= 0 && w.callbacksOfThread().Load() == 0
}

// wait leaves the call's status alone if the command fails. The program learns of that as it would have, from an event or a later call.
func (w *waiter) wait(call *builtin.Call, event uintptr) {
	status := w.next.Call(cl.WaitForEvents, 1, uint64(native.AddressOf(&event)))
	if status == cl.Success {
		return
	}
	var ending cl.Status
	if w.next.Call(cl.GetEventInfo, uint64(event), cl.EventExecutionStatus, 4, uint64(native.AddressOf(&ending)), 0); ending < cl.Success {
		status = ending
	}
	reason := w.describe(call) + " ended with " + status.String()
	w.explain([]byte(reason))
	// A driver need not end the commands that follow a failed one.
	w.stop(reason)
}

// describe names the command of a call. It allocates, so it is only for the reason to stop.
func (w *waiter) describe(call *builtin.Call) string {
	description := "the command of a " + call.Function().Name()
	if slot := cl.Slot(call.Slot); slot == cl.EnqueueNDRangeKernel || slot == cl.EnqueueTask {
		w.next.WithInfo(cl.GetKernelInfo, func(name []byte) {
			description = "the kernel " + cl.TextIn(name)
		}, call.Args[1], cl.KernelFunctionName)
	}
	return description
}

// flush submits commands that were not waited for. A later wait flushes only its own queue, and may depend on them.
func (w *waiter) flush(queue uint64) {
	platform := w.platformOf(queue)
	// Oclgrind's clFlush waits, and its waits run the commands of other queues.
	if platform == "Oclgrind" || w.isStopped.Load() {
		return
	}
	// Old releases of rusticl return from clFinish at once if they have no command left to flush.
	if w.next.Call(cl.Flush, queue); platform == "rusticl" {
		w.next.Call(cl.EnqueueMarkerWithWaitList, queue, 0, 0, 0)
	}
}

// flushUnseenCommands flushes the queues of the events in a wait list that may come from extension functions.
func (w *waiter) flushUnseenCommands(waitList []uintptr) {
	if !w.isBypassed.Load() {
		return
	}
	for _, event := range waitList {
		var queue uintptr
		w.next.Call(cl.GetEventInfo, uint64(event), cl.EventCommandQueue, uint64(native.WordSize), uint64(native.AddressOf(&queue)), 0)
		if w.queues.IsHeld(queue) {
			w.flush(uint64(queue))
		}
	}
}

// lookUp notes the extension functions that enqueue commands. The program calls those without passing through any layer.
func (w *waiter) lookUp(call *builtin.Call) {
	if w.next.Forward(call); call.Value == 0 {
		return
	}
	switch name := native.StringAt(uintptr(call.Args[call.Function().ParamCount-1]), math.MaxInt); {
	// These hold a queue back until a signal that the program may give later.
	case name == "clEnqueueWaitSemaphoresKHR", name == "clEnqueueWaitSignalAMD", name == "clEnqueueReadHostPipeINTEL", name == "clEnqueueWriteHostPipeINTEL":
		w.stop("the program has looked up ", name, ", which may wait for anything")
	case strings.HasPrefix(name, "clEnqueue"):
		w.isBypassed.Store(true)
	}
}
