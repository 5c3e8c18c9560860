// Package timeline writes traces as Trace Event JSON, which Perfetto and Chromium's trace viewer open.
package timeline

import (
	"bufio"
	"fmt"
	"io"
	"time"

	"clmux/cmd/clmux/internal/shared/ui"
	"clmux/cmd/clmux/internal/traces/profile"
	"clmux/internal/cl"
)

// Writer is a profile.Listener.
type Writer struct {
	out    *bufio.Writer
	origin time.Time
	// processes holds the process IDs in use. Viewers identify a process by its ID, and traces from two machines may
	// have the same one.
	processes map[int]bool
	flows     uint64

	// These fields describe the process that is being read.
	pid     int
	shift   time.Duration
	threads map[uint32]bool
	queues  map[int][]*track
	tracks  uint32
	text    []byte
}

// track is a row of the timeline for one queue's commands. Commands that overlap in time need separate rows.
type track struct {
	number    uint32
	end       time.Duration
	deviceEnd uint64
}

// Tracks are written as threads, so their numbers must differ from real thread IDs. firstTrack is above any ID on
// Linux, and track numbers are odd, which no ID on Windows is.
const firstTrack = 1<<30 + 1

// New begins a timeline whose time 0 is origin.
func New(out io.Writer, origin time.Time) *Writer {
	w := &Writer{out: bufio.NewWriterSize(out, 1<<16), origin: origin, processes: map[int]bool{}}
	_, _ = w.out.WriteString(`{"displayTimeUnit":"ns","traceEvents":[`)
	return w
}

// Close ends the JSON, and returns the first failure to write.
func (w *Writer) Close() error {
	_, _ = w.out.WriteString("\n]}\n")
	return w.out.Flush()
}

// begin starts an event, which end writes.
func (w *Writer) begin(phase byte, track uint32, name string) []byte {
	event := fmt.Appendf(w.out.AvailableBuffer(), ",\n{\"ph\":\"%c\",\"pid\":%d,\"tid\":%d,\"name\":", phase, w.pid, track)
	return ui.AppendJSONString(event, name)
}

func (w *Writer) end(event []byte) { _, _ = w.out.Write(append(event, '}')) }

// appendTime appends a JSON field with a time in microseconds, without rounding.
func appendTime(event []byte, field string, t time.Duration) []byte {
	t = max(t, 0)
	return fmt.Appendf(event, `,"%s":%d.%03d`, field, t/1000, t%1000)
}

func (w *Writer) nameEvent(what string, track uint32, name string) []byte {
	return append(ui.AppendJSONString(append(w.begin('M', track, what), `,"args":{"name":`...), name), '}')
}

// Begin implements profile.Listener.
func (w *Writer) Begin(process *profile.Process) {
	for w.pid = process.ID; w.processes[w.pid]; w.pid += 1 << 22 {
		continue
	}
	w.shift, w.threads, w.queues, w.tracks = process.Start.Sub(w.origin), map[uint32]bool{}, map[int][]*track{}, 0
	name := process.Program
	if process.Rank != "" {
		name += ", rank " + process.Rank
	}
	event := w.nameEvent("process_name", 0, name)
	if len(w.processes) == 0 {
		event = event[len(","):]
	}
	w.processes[w.pid] = true
	w.end(event)
}

// Call implements profile.Listener.
func (w *Writer) Call(call *profile.Call) {
	if !w.threads[call.Thread] {
		w.threads[call.Thread] = true
		w.end(w.nameEvent("thread_name", call.Thread, fmt.Sprint("Thread ", call.Thread)))
	}
	category := "call"
	if w.text = call.Append(w.text[:0]); call.HasReturned {
		w.text = call.AppendResult(w.text, call.Value, call.Status)
	} else {
		category = "unreturned"
	}
	if call.Status != cl.Success {
		category = "failed"
	}
	event := appendTime(appendTime(w.begin('X', call.Thread, call.Slot.String()), "ts", w.shift+call.Begin), "dur", max(call.End-call.Begin, 1))
	event = ui.AppendJSONString(fmt.Appendf(event, `,"cat":%q,"args":{"call":`, category), string(w.text))
	w.end(append(ui.AppendJSONString(append(event, `,"caller":`...), call.Caller().String()), '}'))
}

// Command implements profile.Listener.
func (w *Writer) Command(command *profile.Command) {
	row, length, category := w.trackFor(command), max(command.End-command.Start, 1), "command"
	// Correcting for clock drift may move a command's start slightly before the end of the previous command.
	start := max(command.Start, row.end)
	row.end, row.deviceEnd = start+length, command.DeviceStart+uint64(command.End-command.Start)
	if command.IsKernel {
		category = "kernel"
	}
	event := fmt.Appendf(appendTime(appendTime(w.begin('X', row.number, command.Name), "ts", w.shift+start), "dur", length), `,"cat":%q`, category)
	if command.Bytes > 0 {
		event = fmt.Appendf(event, `,"args":{"bytes":%d}`, command.Bytes)
	}
	w.end(event)

	w.flows++
	w.end(fmt.Appendf(appendTime(w.begin('s', command.Thread, "enqueue"), "ts", w.shift+command.Enqueued), `,"cat":"flow","id":%d`, w.flows))
	w.end(fmt.Appendf(appendTime(w.begin('f', row.number, "enqueue"), "ts", w.shift+start), `,"cat":"flow","id":%d,"bp":"e"`, w.flows))
}

func (w *Writer) trackFor(command *profile.Command) *track {
	const maxRows = 64
	queue := command.Queue
	rows := w.queues[queue.Number]
	for _, row := range rows {
		if row.deviceEnd <= command.DeviceStart {
			return row
		}
	}
	if len(rows) == maxRows {
		return &track{number: rows[maxRows-1].number}
	}
	row, name := &track{number: firstTrack + 2*w.tracks}, fmt.Sprintf("Queue %d on %s", queue.Number, queue.Device.Name)
	if len(rows) > 0 {
		name += fmt.Sprintf(", row %d", len(rows)+1)
	}
	w.tracks, w.queues[queue.Number] = w.tracks+1, append(rows, row)
	w.end(w.nameEvent("thread_name", row.number, name))
	// The queues go below the threads.
	w.end(fmt.Appendf(w.begin('M', row.number, "thread_sort_index"), `,"args":{"sort_index":%d}`, queue.Number*maxRows+len(rows)))
	return row
}
