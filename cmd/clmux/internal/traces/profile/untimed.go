package profile

import (
	"strings"

	"clmux/internal/tracefile"
)

// untimedReason is why a command has no device times.
type untimedReason uint8

const (
	driverGaveNone untimedReason = iota
	notWaitedFor
	traceEnded
	noProfiling
	unsafeDriver
	queueReleased
	objectsReleased
	programRebuilt
	referencesCounted
	tooManyPending
	unknownReason
)

// untimedReasons holds each reason's name in JSON, and its words.
var untimedReasons = [...]struct{ name, text string }{
	driverGaveNone:    {"driver_gave_none", "the driver gave none"},
	notWaitedFor:      {"not_waited_for", "the program was never seen to wait for them"},
	traceEnded:        {"trace_ended", "the trace ends before they were seen to end"},
	noProfiling:       {"no_profiling", "their queue refused profiling, or its creation was not recorded"},
	unsafeDriver:      {"unsafe_driver", "profiling can crash this driver, so clmux left it off"},
	queueReleased:     {"queue_released", "the program released their queue before it had waited for them, or before their callbacks had returned"},
	objectsReleased:   {"objects_released", "the program released objects before it had waited for them, and timing might have kept those alive"},
	programRebuilt:    {"program_rebuilt", "a program was built again before they were waited for, and timing might have made that fail"},
	referencesCounted: {"references_counted", "the program asked for a reference count before it had waited for them, and timing might have raised it"},
	tooManyPending:    {"too_many_pending", "too many more were enqueued before the program waited"},
	unknownReason:     {"unknown", "the trace does not say why"},
}

func (u untimedReason) describe(commands int64) string {
	if commands == 1 {
		return strings.NewReplacer("them", "it", "they were", "it was", "their", "its").Replace(untimedReasons[u].text)
	}
	return untimedReasons[u].text
}

func (r *replay) reasonFor(code tracefile.Timing) untimedReason {
	if r.version == 1 && code != tracefile.Awaited {
		return unknownReason
	}
	switch code {
	case tracefile.NotTimed:
		return noProfiling
	case tracefile.UnsafeDriver:
		return unsafeDriver
	case tracefile.QueueReleased:
		return queueReleased
	case tracefile.ObjectsReleased:
		return objectsReleased
	case tracefile.ProgramRebuilt:
		return programRebuilt
	case tracefile.ReferencesCounted:
		return referencesCounted
	case tracefile.ListFull, tracefile.Awaited: // The report has a limit of its own on awaited commands.
		return tooManyPending
	}
	return unknownReason
}

// reasonForLoss does not blame a program that had waited. A driver may still call a command unfinished just after a wait.
func (r *replay) reasonForLoss(command *pendingCommand, code tracefile.Timing) untimedReason {
	if command.wasWaitedFor() {
		return unknownReason
	}
	return r.reasonFor(code)
}

func (p *Process) countUntimed(reason untimedReason) {
	p.Untimed++
	p.untimed[reason]++
}

// finishUntimed counts the commands that still await their times when the records end.
func (r *replay) finishUntimed() {
	p := r.process
	for _, command := range r.commands {
		switch {
		case r.version == 1 || p.Stage != exited || p.CutShort != "":
			p.countUntimed(traceEnded)
		case command.wasWaitedFor():
			p.countUntimed(unknownReason)
		default:
			p.countUntimed(notWaitedFor)
		}
	}
	p.UntimedReasons = map[string]int64{}
	for reason, count := range p.untimed {
		if count > 0 {
			p.UntimedReasons[untimedReasons[reason].name] = count
		}
	}
}
