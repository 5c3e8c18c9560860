package profile_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"clmux/internal/cl"
	"clmux/internal/tracefile"
)

const otherQueue, unorderedQueue = queue + 1, queue + 2

// gatedWorld has a launch that waits for a user event, in the given queue, and returns that launch's event.
func gatedWorld(in int) (w *world, gated uint64) {
	w = newWorld()
	w.make(cl.CreateCommandQueue, otherQueue, with{"context": context, "device": device})
	w.make(cl.CreateCommandQueueWithProperties, unorderedQueue, with{"context": context, "device": device, "properties": []uint64{cl.QueueProperties, cl.QueueOutOfOrder, 0}})
	w.caller = 0x77
	w.make(cl.CreateUserEvent, event, with{"context": context})
	w.caller = 0x10
	return w, w.launch(tracefile.Awaited, with{"command_queue": in, "event_wait_list": []uint64{event}})
}

func TestAHangOnAUserEventIsExplained(t *testing.T) {
	read := func(w *world, in int) { w.enter(cl.EnqueueReadBuffer, with{"command_queue": in, "blocking_read": 1}) }
	for name, c := range map[string]struct {
		in        int
		hang      func(w *world, gated uint64)
		isToBlame bool
	}{
		"directly":              {queue, func(w *world, _ uint64) { w.enter(cl.WaitForEvents, with{"event_list": []uint64{event}}) }, true},
		"in order":              {queue, func(w *world, _ uint64) { read(w, queue) }, true},
		"in another queue":      {queue, func(w *world, _ uint64) { read(w, otherQueue) }, false},
		"out of order":          {unorderedQueue, func(w *world, _ uint64) { read(w, unorderedQueue) }, false},
		"finishing":             {unorderedQueue, func(w *world, _ uint64) { w.enter(cl.Finish, with{"command_queue": unorderedQueue}) }, true},
		"in a call that cannot": {queue, func(w *world, _ uint64) { w.enter(cl.EnqueueReadBuffer, with{"command_queue": queue}) }, false},
		"behind a barrier": {unorderedQueue, func(w *world, _ uint64) {
			w.do(cl.EnqueueBarrier, with{"command_queue": unorderedQueue})
			read(w, unorderedQueue)
		}, true},
		"through a wait list": {queue, func(w *world, gated uint64) {
			w.launch(tracefile.Awaited, with{"command_queue": otherQueue, "event_wait_list": []uint64{gated}})
			w.do(cl.ReleaseEvent, with{"event": gated})
			w.enter(cl.WaitForEvents, with{"event_list": []uint64{w.launch(tracefile.Awaited, with{"command_queue": otherQueue})}})
		}, true},
		"set by another thread": {queue, func(w *world, _ uint64) {
			read(w, queue)
			w.thread++
			w.do(cl.SetUserEventStatus, with{"event": event})
		}, false},
	} {
		w, gated := gatedWorld(c.in)
		c.hang(w, gated)
		assert.Equal(t, c.isToBlame, strings.Contains(w.findings(t), "a user event that was never set, made in code at 0x77"), name)
	}
}

func TestAUserEventThatFailsIsReportedOnceIfACommandWaitedForIt(t *testing.T) {
	abort := with{"event": event, "execution_status": -5}
	w, _ := gatedWorld(queue)
	launch := w.calls
	w.do(cl.SetUserEventStatus, abort)
	assert.Equal(t, "a user event was set to CL_OUT_OF_RESOURCES while kernel k waited for it", w.findings(t))
	w.write(tracefile.Command, []uint64{launch, 1<<64 - 14, 0, 0, 0, 0})
	assert.Regexp(t, "^kernel k was enqueued, and then ended with .*: it waited for a user event that was set to CL_OUT_OF_RESOURCES in code at 0x10$", w.findings(t))

	w = newWorld()
	w.launch(tracefile.Awaited, with{})
	w.make(cl.CreateUserEvent, event, with{"context": context})
	w.do(cl.SetUserEventStatus, abort)
	assert.Empty(t, w.findings(t))
}

func TestADeadProcessNamesWhatWasNotSeenToEnd(t *testing.T) {
	for _, timing := range []tracefile.Timing{tracefile.Awaited, tracefile.UnsafeDriver} {
		w := newWorld()
		w.die()
		w.do(cl.WaitForEvents, with{"event_list": []uint64{w.enqueue(cl.EnqueueWriteBuffer, timing, with{})}})
		w.enqueue(cl.EnqueueCopyBuffer, timing, with{})
		w.launch(timing, with{})
		w.write(tracefile.Command, []uint64{w.calls, 0, 0, 0, 0, uint64(tracefile.ObjectsReleased)})
		assert.Contains(t, summary(w.report(t)), "Enqueued and not seen to end: kernel k and CopyBuffer.")
		w.do(cl.Finish, with{"command_queue": queue})
		assert.Empty(t, w.report(t).Processes[0].Unfinished)
	}
}

func TestEachReasonForMissingTimesIsToldApart(t *testing.T) {
	w := newWorld()
	w.launch(tracefile.NotTimed, with{})
	w.launch(tracefile.UnsafeDriver, with{})
	for _, loss := range []tracefile.Timing{0, tracefile.QueueReleased, tracefile.ObjectsReleased, tracefile.ProgramRebuilt, tracefile.ReferencesCounted, tracefile.ListFull} {
		w.launch(tracefile.Awaited, with{})
		w.write(tracefile.Command, []uint64{w.calls, 0, 0, 0, 0, uint64(loss)})
	}
	w.launch(tracefile.Awaited, with{})
	w.launch(tracefile.Awaited, with{})
	report := w.report(t)
	assert.Equal(t, map[string]int64{
		"no_profiling": 1, "unsafe_driver": 1, "driver_gave_none": 1, "queue_released": 1, "objects_released": 1, "program_rebuilt": 1,
		"references_counted": 1, "too_many_pending": 1, "not_waited_for": 2,
	}, report.Processes[0].UntimedReasons)
	assert.Contains(t, summary(report), "No device times for 2 commands: the program was never seen to wait for them.")

	w.die()
	assert.EqualValues(t, 2, w.report(t).Processes[0].UntimedReasons["trace_ended"])
	w.Header.Version = 1
	assert.Equal(t, map[string]int64{"unknown": 8, "trace_ended": 2}, w.report(t).Processes[0].UntimedReasons)
}

func TestAProgramThatWaitedIsNotBlamedForMissingTimes(t *testing.T) {
	w := newWorld()
	w.launch(tracefile.Awaited, with{})
	launch := w.calls
	w.do(cl.Finish, with{"command_queue": queue})
	w.write(tracefile.Command, []uint64{launch, 0, 0, 0, 0, uint64(tracefile.QueueReleased)})
	assert.Equal(t, map[string]int64{"unknown": 1}, w.report(t).Processes[0].UntimedReasons)
}

func TestTheSummarySaysWhenFiguresCoverPartOfARow(t *testing.T) {
	w := newWorld()
	w.enqueue(cl.EnqueueWriteBuffer, tracefile.Awaited, with{"buffer": memory, "size": 64})
	w.ran(1000)
	assert.NotContains(t, summary(w.report(t)), "its other figures do not")
	w.enqueue(cl.EnqueueWriteBuffer, tracefile.Awaited, with{"buffer": memory, "size": 64})
	assert.Contains(t, summary(w.report(t)), "its other figures do not")
}
