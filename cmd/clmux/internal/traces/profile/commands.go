package profile

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"clmux/internal/cl"
	"clmux/internal/tracefile"
)

// Queue is a command queue, numbered from 1 in each process.
type Queue struct {
	Number int
	Device *Device
}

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
	begin, end    time.Duration // of the call that enqueued it
	caller, bytes uint64
	timing        *Timing
	queue         *Queue
	thread        uint32
	slot          uint8
}

func isLaunch(slot cl.Slot) bool { return slot == cl.EnqueueNDRangeKernel || slot == cl.EnqueueTask }

func (c *pendingCommand) name() string {
	if c.timing != nil {
		return c.timing.Name
	}
	return strings.TrimPrefix(cl.Slot(c.slot).String(), "clEnqueue")
}

func (c *pendingCommand) label() string {
	if isLaunch(cl.Slot(c.slot)) {
		return "kernel " + c.name()
	}
	return c.name()
}

func timingOf(timings map[string]*Timing, name string) *Timing {
	if timings[name] == nil && len(timings) >= maxKernels {
		name = "(others)"
	}
	if timings[name] == nil {
		timings[name] = &Timing{Name: name}
	}
	return timings[name]
}

func (r *replay) addCommand(call *Call, awaitsTimes bool) {
	command := pendingCommand{begin: call.Begin, end: call.End, caller: call.caller, thread: call.Thread, slot: uint8(call.Slot)}
	if isLaunch(call.Slot) {
		command.timing = timingOf(r.report.kernels, cmp.Or(r.nameOf(cl.KernelClass, call.args[1]), "(unnamed)"))
	} else if command.bytes = r.bytesMoved(call); command.bytes > 0 {
		command.timing = timingOf(r.report.transfers, command.name())
	}
	if command.timing != nil {
		command.timing.Count++
	}
	r.process.Untimed++
	if command.queue = r.objects.find(cl.CommandQueueClass, call.args[0]).queue; awaitsTimes && len(r.commands) < maxPendingCommands {
		r.commands[call.ID] = command
	}
}

func (r *replay) bytesMoved(call *Call) uint64 {
	region := call.sizes("region")
	if len(region) != 3 {
		return call.arg("size")
	}
	return region[0] * region[1] * region[2] * cmp.Or(r.objects.find(cl.MemClass, call.arg("image", "src_image", "dst_image")).elementSize, 1)
}

func (r *replay) endCommand(words *[tracefile.MaxWords]uint64) {
	id, start, end := uint32(words[tracefile.ID]), words[tracefile.CommandStart], words[tracefile.CommandEnd]
	pending, found := r.commands[id]
	delete(r.commands, id)
	if status := cl.Status(words[tracefile.CommandStatus]); found && status < 0 {
		if problem := r.countProblem(&r.report.Failures, cl.Slot(pending.slot), pending.caller, "command"+status.String()+pending.name(), 1, 0); problem != nil {
			problem.Error, problem.Thread = status.String(), pending.thread
			problem.Message = fmt.Sprintf("%s was enqueued, and then ended with %s", pending.label(), status)
		}
		r.process.Untimed--
		return
	}
	// A driver without real profiling reports zeros, or the values 0, 1, 2 and 3.
	const earliest, longest = 4, 1000 * time.Hour
	if !found || start < earliest || end-start > uint64(longest) {
		return
	}
	r.process.Untimed--
	if t := pending.timing; t != nil {
		t.Timed, t.Total, t.Bytes = t.Timed+1, t.Total+time.Duration(end-start), t.Bytes+pending.bytes
	}
	queue := pending.queue
	if queue == nil { // A forked child may use a queue that its parent created.
		queue = &Queue{Device: r.device(0)}
	}
	offset := queue.Device.updateClockOffset(pending.begin, pending.end, words[tracefile.CommandQueued], start)
	queue.Device.addBusy(start, end)
	if len(r.listeners) > 0 {
		command := Command{
			CallID: id, Thread: pending.thread, Name: pending.name(), IsKernel: isLaunch(cl.Slot(pending.slot)), Queue: queue, Bytes: pending.bytes,
			Enqueued: pending.begin, Start: time.Duration(start) + offset, End: time.Duration(end) + offset, DeviceStart: start,
		}
		for _, listener := range r.listeners {
			listener.Command(&command)
		}
	}
}
