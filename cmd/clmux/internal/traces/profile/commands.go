package profile

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"clmux/internal/cl"
	"clmux/internal/tracefile"
)

// Command is an enqueued command that has finished.
type Command struct {
	// CallID and Thread identify the call that enqueued the command.
	CallID, Thread uint32
	Name           string
	IsKernel       bool
	Queue          *Queue
	Bytes          uint64
	// These times are on the host's clock, measured from the process's Start.
	Enqueued, Start, End time.Duration
	// DeviceStart is Start on the device's own clock.
	DeviceStart uint64
}

// pendingCommand is kept small, since a program may enqueue very many before it waits.
type pendingCommand struct {
	commandName
	begin, end    time.Duration // of the call that enqueued it
	caller, bytes uint64
	number        uint64 // in its queue
	size          *WorkSize
	queue         *Queue
	unusual       *unusualCommand
	thread        uint32
}

// unusualCommand holds what few commands have.
type unusualCommand struct {
	waitsFor userEvents
	// flaw is a mistake in a launch that the driver accepted.
	flaw cause
}

type commandName struct {
	kernel *Kernel
	slot   uint8
}

func (c commandName) name() string {
	if c.kernel != nil {
		return c.kernel.Name
	}
	return strings.TrimPrefix(cl.Slot(c.slot).String(), "clEnqueue")
}

func (c commandName) label() string {
	switch name := c.name(); {
	case c.kernel == nil:
		return name
	case name == unnamedKernel || name == otherKernels:
		return "a kernel"
	default:
		return "kernel " + name
	}
}

func (r *replay) addCommand(call *Call, timing tracefile.Timing) {
	command := pendingCommand{begin: call.Begin, end: call.End, caller: call.caller, thread: call.Thread, queue: call.queue}
	command.slot = uint8(call.Slot)
	var flaw cause
	if isLaunch(call.Slot) {
		command.size = r.countLaunch(call, r.deviceOf(call.queue))
		command.kernel, flaw = command.size.kernel, r.launchFlaw(call)
	} else {
		command.bytes = r.countTransfer(call)
	}
	if len(call.waitsFor) > 0 || flaw.text != "" {
		command.unusual = &unusualCommand{call.waitsFor, flaw}
	}
	for _, event := range call.waitsFor {
		if event.waiter == "" {
			event.waiter = command.label()
		}
	}
	if q := call.queue; q != nil {
		q.enqueued++
		if command.number = q.enqueued; isBlocking(call) && q.isInOrder() {
			q.ended = q.enqueued
		}
	}
	// With the setting sync, clmux has waited for the command, and says so if it failed.
	if call.refusal != "" {
		message := joined(": ", call.refusal, flaw.text)
		if problem, isNew := r.countProblem(&r.report.Failures, call.Slot, call.caller, message, 1); isNew {
			problem.Thread = call.Thread
			problem.setExample(isNew, message)
		}
		return
	}
	if timing == tracefile.Awaited && len(r.commands) < maxPendingCommands {
		r.commands[call.ID] = command
		return
	}
	r.process.countUntimed(r.reasonFor(timing))
	if !isBlocking(call) {
		r.addUnwatched(&command)
	}
}

// countTransfer counts a command if it moves data, and returns its bytes if they are known.
func (r *replay) countTransfer(call *Call) (bytes uint64) {
	row := &r.report.transfers[call.Slot]
	if at := effects[call.Slot]; at.regionAt == 0 || len(call.Data[at.regionAt]) != 3*r.wordSize {
		if at.sizeAt != 0 {
			bytes = call.args[at.sizeAt]
		}
	} else if bytes = volumeOf(call.triple(at.regionAt)); strings.Contains(call.Slot.String(), "Image") {
		if bytes *= r.objects.find(cl.MemClass, call.arg("image", "src_image", "dst_image")).elementSize; bytes == 0 {
			row.Count, row.Unsized = row.Count+1, row.Unsized+1
		}
	}
	if bytes > 0 {
		row.Count++
	}
	return bytes
}

func volumeOf(size [3]uint64) uint64 { return size[0] * size[1] * size[2] }

func (r *replay) endCommand(words *[tracefile.MaxWords]uint64) {
	id, start, end := uint32(words[tracefile.ID]), words[tracefile.CommandStart], words[tracefile.CommandEnd]
	pending, found := r.commands[id]
	if !found {
		return
	}
	delete(r.commands, id)
	const longest = 1000 * time.Hour
	switch loss, status := tracefile.Timing(words[tracefile.CommandLoss]), cl.Status(words[tracefile.CommandStatus]); {
	case loss != 0 && r.version > 1:
		r.process.countUntimed(r.reasonForLoss(&pending, loss))
		r.addUnwatched(&pending)
	case status < 0:
		r.addFailedCommand(&pending, status)
	case start >= tracefile.EarliestTime && end-start <= uint64(longest):
		r.addTimes(id, &pending, words[tracefile.CommandQueued], start, end)
	case r.version > 1:
		r.process.countUntimed(driverGaveNone)
	default:
		r.process.countUntimed(unknownReason)
	}
}

func (r *replay) addFailedCommand(command *pendingCommand, status cl.Status) {
	var why cause
	if u := command.unusual; u != nil {
		why = cmp.Or(r.abortCause(u.waitsFor), u.flaw)
	}
	head := fmt.Sprintf("%s was enqueued, and then ended with %s", command.label(), status)
	problem, isNew := r.countProblem(&r.report.Failures, cl.Slot(command.slot), command.caller, joined(": ", head, why.kind), 1)
	if isNew {
		problem.Error, problem.Thread = status.String(), command.thread
	}
	problem.setExample(isNew, joined(": ", head, why.text))
}

func (r *replay) addTimes(id uint32, pending *pendingCommand, queued, start, end uint64) {
	if pending.size != nil {
		pending.size.addDuration(time.Duration(end - start))
	} else if row := &r.report.transfers[pending.slot]; pending.bytes > 0 || row.Unsized > 0 {
		row.addDuration(time.Duration(end - start))
		row.Bytes += pending.bytes
	}
	queue := pending.queue
	if queue == nil {
		queue = &Queue{Device: r.deviceOf(nil)}
	}
	offset := queue.Device.updateClockOffset(pending.begin, pending.end, queued, start)
	queue.Device.addBusy(start, end)
	if len(r.listeners) > 0 {
		command := Command{
			CallID: id, Thread: pending.thread, Name: pending.name(), IsKernel: pending.kernel != nil, Queue: queue, Bytes: pending.bytes,
			Enqueued: pending.begin, Start: time.Duration(start) + offset, End: time.Duration(end) + offset, DeviceStart: start,
		}
		for _, listener := range r.listeners {
			listener.Command(&command)
		}
	}
}

func (r *Report) finishTransfers() {
	for slot := range r.transfers {
		if row := &r.transfers[slot]; row.Count > 0 {
			if row.Name = (commandName{slot: uint8(slot)}).name(); row.Total > 0 && row.Unsized == 0 {
				row.Rate = float64(row.Bytes) / row.Total.Seconds()
			}
			r.Transfers = append(r.Transfers, row)
		}
	}
	rank(r.Transfers)
}
