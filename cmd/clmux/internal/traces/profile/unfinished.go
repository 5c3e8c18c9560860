package profile

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"sync"

	"clmux/cmd/clmux/internal/shared/ui"
)

// unwatchedCommand is the latest command of one name in a queue whose end will not be recorded.
type unwatchedCommand struct {
	number  uint64
	unusual *unusualCommand
}

type unwatchedKey struct {
	commandName
	queue *Queue
}

func (c *pendingCommand) wasWaitedFor() bool { return c.queue != nil && c.number <= c.queue.ended }

// addUnwatched remembers an untimed command, so that it can be named if the program never learns of its end.
func (r *replay) addUnwatched(command *pendingCommand) {
	if command.queue == nil || command.wasWaitedFor() {
		return
	}
	if len(r.unwatched) == maxListed {
		clear(r.unwatched) // The latest commands are the likeliest to be running.
	}
	if k := (unwatchedKey{command.commandName, command.queue}); command.number > r.unwatched[k].number {
		r.unwatched[k] = unwatchedCommand{command.number, command.unusual}
	}
}

// unfinishedCommands returns the names of the commands that were enqueued and not seen to end, each with any mistake
// that is known in it.
func (r *replay) unfinishedCommands() []string {
	flaws, kernels := map[string]string{}, map[string]int{}
	add := func(name commandName, unusual *unusualCommand) {
		label, flaw := name.label(), ""
		if unusual != nil {
			flaw = unusual.flaw.text
		}
		if flaws[label] = max(flaws[label], flaw); name.kernel != nil {
			kernels[label] = 1
		}
	}
	for _, command := range r.commands {
		if !command.wasWaitedFor() {
			add(command.commandName, command.unusual)
		}
	}
	for k, command := range r.unwatched {
		if command.number > k.queue.ended {
			add(k.commandName, command.unusual)
		}
	}
	// A kernel is likelier than a transfer to crash or hang, and one with a mistake more so.
	names := slices.SortedFunc(maps.Keys(flaws), func(a, b string) int {
		return cmp.Or(cmp.Compare(flaws[b], flaws[a]), cmp.Compare(kernels[b], kernels[a]), cmp.Compare(a, b))
	})
	for i, name := range names {
		if flaws[name] != "" {
			names[i] += " (" + flaws[name] + ")"
		}
	}
	return names
}

// someOf joins the first few names.
func someOf(names []string) string {
	const maxNamed = 3
	if len(names) > maxNamed {
		names = append(names[:maxNamed:maxNamed], ui.Count(len(names)-maxNamed, "other"))
	}
	return ui.And(names)
}

// flushCallsInProgress reports the calls in progress as never having returned, and forgets them. In a trace that is cut
// short they may have returned, so they are not reported as problems.
func (r *replay) flushCallsInProgress() {
	unfinished := sync.OnceValue(func() string { return someOf(r.unfinishedCommands()) })
	for _, call := range slices.SortedFunc(maps.Values(r.inProgress), func(a, b *Call) int { return cmp.Or(cmp.Compare(a.Begin, b.Begin), cmp.Compare(a.ID, b.ID)) }) {
		call.End = r.process.Length
		if r.process.CutShort == "" {
			r.reportUsesAfterRelease(call)
			r.addUnreturned(call, unfinished())
		}
		for _, listener := range r.listeners {
			listener.Call(call)
		}
	}
	clear(r.inProgress)
}

func (r *replay) addUnreturned(call *Call, unfinished string) {
	r.process.hasUnreturned = true
	why := cmp.Or(r.hangCause(call), r.crashCause(call))
	if unfinished != "" {
		unfinished = "Not seen to end: " + unfinished
	}
	var launched string
	if isLaunch(call.Slot) {
		launched = " of " + r.kernelLabel(call)
	}
	kind := joined(". ", joined(": ", call.Slot.String()+launched, why.kind), unfinished)
	problem, isNew := r.countCallProblem(&r.report.Unreturned, call, kind)
	head := fmt.Sprintf("%s, on thread %d, %s after the start", call, call.Thread, Duration(call.Begin))
	if launched != "" {
		head = "The launch" + launched + ": " + head
	}
	problem.setExample(isNew, joined(". ", joined(": ", head, why.text), unfinished))
}
