// Package timeline writes traces as Trace Event JSON, which Perfetto and Chromium's trace viewer open.
package timeline

import (
	"bufio"
	"io"
	"time"

	"clmux/cmd/clmux/internal/traces/profile"
	"clmux/internal/cl"
)

// Writer is a profile.Listener.
type Writer struct {
	out    output
	origin time.Time
	// pids holds the process IDs in use. Viewers identify a process by its ID, and traces from two machines may have the
	// same one.
	pids       map[int]bool
	hasContent bool

	// These fields describe the process that is being read.
	process  *profile.Process
	commands *commands

	text, args []byte
}

// New begins a timeline whose time 0 is origin.
func New(out io.Writer, origin time.Time) *Writer {
	w := &Writer{out: output{Writer: bufio.NewWriterSize(out, 1<<16)}, origin: origin, pids: map[int]bool{}}
	_, _ = w.out.WriteString(`{"displayTimeUnit":"ns","traceEvents":[`)
	return w
}

// Close ends the JSON, and returns the first failure to write.
func (w *Writer) Close() error {
	w.endProcess()
	_, _ = w.out.WriteString("\n]}\n")
	return w.out.Flush()
}

// HasContent reports whether any trace was whole, or had a call before its damage. It is valid after Close.
func (w *Writer) HasContent() bool { return w.hasContent }

// Begin implements profile.Listener.
func (w *Writer) Begin(process *profile.Process) {
	w.endProcess()
	pid := process.ID
	for w.pids[pid] {
		pid += 1 << 22
	}
	w.pids[pid], w.out.pid, w.out.shift = true, pid, process.Start.Sub(w.origin)
	w.process, w.commands = process, &commands{out: &w.out}
	name := process.Program
	if process.Rank != "" {
		name += ", rank " + process.Rank
	}
	w.out.nameProcess(name)
}

func (w *Writer) endProcess() {
	if w.process != nil {
		w.commands.drawHeld()
		w.hasContent = w.hasContent || w.process.Calls > 0 || w.process.CutShort == ""
	}
}

// Call implements profile.Listener.
func (w *Writer) Call(call *profile.Call) {
	category := "call"
	w.text = call.Append(w.text[:0])
	switch {
	case !call.HasReturned:
		category = "unreturned"
	case call.Status != cl.Success:
		category = "failed"
	default:
		w.commands.follow(call)
	}
	if call.HasReturned {
		w.text = call.AppendResult(w.text, call.Value, call.Status)
	}
	w.args = appendText(appendText(w.args[:0], "call", string(w.text)), "caller", call.Caller().String())
	w.out.slice(point{int64(call.Thread), call.Begin}, max(call.End-call.Begin, 1), call.Slot.String(), category, w.args)
}

// Command implements profile.Listener.
func (w *Writer) Command(command *profile.Command) { w.commands.hold(command) }
