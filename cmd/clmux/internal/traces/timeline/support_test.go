package timeline_test

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"encoding/json"
	"math"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"clmux/cmd/clmux/internal/shared/ui"
	"clmux/cmd/clmux/internal/traces/profile"
	"clmux/cmd/clmux/internal/traces/timeline"
	"clmux/internal/cl"
	"clmux/internal/tracefile"
	"clmux/internal/tracefile/tracetest"
)

// The handles of the objects that every script has. The two queues of the first device are in order and out of order.
const context, device, otherDevice, inOrder, outOfOrder, onOtherDevice, kernel = 0x10, 0x20, 0x21, 0x30, 0x31, 0x32, 0x40

// afterTheCalls is when a script's commands begin to run.
const afterTheCalls = uint64(time.Second)

// script builds a trace whose records are a microsecond apart.
type script struct {
	*tracetest.File
	now uint64
	// began holds the time at which each call began, by its ID.
	began []uint64
}

func newScript() *script {
	s := &script{File: tracetest.New()}
	s.create(inOrder, cl.CreateCommandQueue, context, device, 0)
	s.create(outOfOrder, cl.CreateCommandQueue, context, device, cl.QueueOutOfOrder)
	s.create(onOtherDevice, cl.CreateCommandQueue, context, otherDevice, 0)
	return s
}

func list(items ...uint64) []byte {
	data, _ := binary.Append(nil, binary.LittleEndian, items)
	return data
}

func (s *script) write(kind tracefile.Kind, words []uint64, data ...[]byte) {
	s.now += 1000
	s.Write(0, kind, s.now, words, data...)
}

func (s *script) begin(thread uint64, slot cl.Slot, args []uint64, inputs ...[]byte) (id uint64) {
	id = uint64(len(s.began))
	s.write(tracefile.Kind(slot), slices.Concat([]uint64{id, thread, 0}, args, make([]uint64, cl.MaxParams-len(args))), inputs...)
	s.began = append(s.began, s.now)
	return id
}

func (s *script) end(id, value uint64, outputs ...[]byte) {
	s.write(tracefile.Return, []uint64{id, uint64(cl.Success), value, uint64(tracefile.Awaited)}, outputs...)
}

func (s *script) create(handle uint64, slot cl.Slot, args ...uint64) {
	s.end(s.begin(1, slot, args), handle)
}

func (s *script) call(slot cl.Slot, args ...uint64) { s.create(0, slot, args...) }

// enqueue enqueues a marker, a barrier or a task, on thread 1. If event is 0, the program asks for none.
func (s *script) enqueue(slot cl.Slot, queue, event uint64, awaited ...uint64) (id uint64) {
	eventAt := cl.Functions[slot].EventAt - 1
	inputs, outputs := make([][]byte, cl.MaxParams), make([][]byte, cl.MaxParams)
	if inputs[eventAt-1] = list(awaited...); event != 0 {
		outputs[eventAt] = list(event)
	}
	id = s.begin(1, slot, []uint64{queue}, inputs...)
	s.end(id, 0, outputs...)
	return id
}

// ran records a command's times, in nanoseconds from afterTheCalls.
func (s *script) ran(id, start, end uint64) { s.ranByClock(id, start, end, 1<<40) }

// ranByClock is ran for a device whose clock is ahead of the host's by lead.
func (s *script) ranByClock(id, start, end, lead uint64) {
	s.write(tracefile.Command, []uint64{id, 0, lead + s.began[id], lead + afterTheCalls + start, lead + afterTheCalls + end, 0})
}

type jsonEvent struct {
	Ph, Name, Cat string
	TID, ID       int
	TS, Dur       float64
	Args          map[string]any
}

func (e jsonEvent) start() int64  { return int64(math.Round(1000 * e.TS)) }
func (e jsonEvent) length() int64 { return int64(math.Round(1000 * e.Dur)) }

// view is what a viewer shows.
type view struct {
	rows     []jsonEvent
	commands []jsonEvent
	// waits describes each arrow of a wait list by the names of its slices.
	waits []string
}

func (s *script) view(t *testing.T) view {
	path := filepath.Join(t.TempDir(), "trace")
	require.NoError(t, os.WriteFile(path, s.Bytes(), 0o600))
	var out bytes.Buffer
	writer := timeline.New(&out, profile.Earliest([]string{path}))
	_, err := profile.Read(t.Context(), []string{path}, new(ui.Progress), writer)
	require.NoError(t, err)
	require.NoError(t, writer.Close())
	return load(t, out.Bytes())
}

// load reads a timeline as Perfetto does. It requires that slices do not overlap, and that every arrow joins two.
func load(t *testing.T, content []byte) (v view) {
	var timeline struct{ TraceEvents []jsonEvent }
	require.NoError(t, json.Unmarshal(content, &timeline))
	slices.SortStableFunc(timeline.TraceEvents, func(a, b jsonEvent) int { return cmp.Compare(a.TS, b.TS) })
	latest, sources := map[int]jsonEvent{}, map[int]string{}
	for _, e := range timeline.TraceEvents {
		enclosing := latest[e.TID]
		isEnclosed := e.start() < enclosing.start()+enclosing.length()
		switch e.Ph {
		case "M":
			if e.Name == "thread_name" {
				v.rows = append(v.rows, e)
			}
		case "X":
			require.False(t, isEnclosed, "%+v overlaps %+v", e, enclosing)
			if latest[e.TID] = e; e.Cat == "command" || e.Cat == "kernel" {
				v.commands = append(v.commands, e)
			}
		case "s":
			require.True(t, isEnclosed, "%+v", e)
			sources[e.ID] = enclosing.Name
		case "f":
			require.True(t, isEnclosed && sources[e.ID] != "", "%+v", e)
			if e.Name == "wait" {
				v.waits = append(v.waits, sources[e.ID]+" -> "+enclosing.Name)
			}
			delete(sources, e.ID)
		}
	}
	require.Empty(t, sources)
	return v
}
