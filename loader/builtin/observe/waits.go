package observe

import (
	"clmux/internal/cl"
	"clmux/internal/native"
	"clmux/loader/builtin/observe/internal/pending"
)

// forwardWait forwards a call that may tell the program that commands have ended. The caller must then call learn.
func (o *observer) forwardWait(p *process, call *observedCall) {
	if p.commands != nil {
		call.command.Earlier = p.commands.Latest()
	}
	o.forward(call)
}

// learn records the commands whose end a wait or a query has shown.
func (o *observer) learn(p *process, call *observedCall) {
	switch args := &call.Args; cl.Slot(call.Slot) {
	case cl.Finish:
		if call.Status == cl.Success && !o.isInCallback(call) {
			ended := p.commands.TakeQueue(queueOf(args[0], o.queueFlags(args[0])), call.command.Earlier)
			if !o.hasFailedAnEvent.Load() {
				ended.AddAwaited()
			}
			o.collect(p, call, &ended)
		}
	case cl.WaitForEvents:
		// A driver may return at the first command that failed, so that error says only that one of several has ended.
		if call.Status == cl.Success || call.Status == cl.ExecStatusErrorForEventsInWaitList && uint32(args[0]) == 1 {
			for _, event := range o.handlesAt(call, args[1], args[0]) {
				o.learnOf(p, call, p.commands.Find(event), call.Status)
			}
		}
	case cl.GetEventInfo:
		if call.Status == cl.Success && args[1] == cl.EventExecutionStatus && args[3] != 0 {
			if status := *native.At[cl.Status](uintptr(args[3])); status <= cl.Success {
				o.learnOf(p, call, p.commands.Find(uintptr(args[0])), status)
			}
		}
	}
}

// learnOf records a command that has ended with a status. If that is success, its predecessors have ended too.
func (o *observer) learnOf(p *process, call *observedCall, serial pending.Serial, status cl.Status) {
	if serial == 0 || o.isInCallback(call) {
		p.commands.Notice(serial)
		return
	}
	ended := p.commands.Take(serial)
	if status == cl.Success {
		ended.AddPredecessors()
	}
	o.collect(p, call, &ended)
}

func (p *process) hasPending() bool { return p.commands != nil && !p.commands.IsEmpty() }

func (p *process) hasNotices() bool { return p.commands != nil && p.commands.HasNotices() }

// collectNoticed records the commands whose end the program has learnt in its callbacks, unless this call is in one too.
func (o *observer) collectNoticed(p *process, call *observedCall) {
	if p.hasNotices() && !o.isInCallback(call) {
		ended := p.commands.TakeNoticed(!o.hasFailedAnEvent.Load())
		o.collect(p, call, &ended)
	}
}

// collect records commands that should have ended. A driver may return from a blocking write
// once it has copied the data, so if one has not ended, it and the rest go back to the list.
func (o *observer) collect(p *process, call *observedCall, ended *pending.Batch) {
	if ended.IsEmpty() {
		return
	}
	times, haveEnded := o.timesFor(p, call), true
	ended.Drain(func(command *pending.Command) bool {
		haveEnded = haveEnded && (command.Event == 0 || times.record(command, false))
		return haveEnded
	}, o.releaseEvent)
}
