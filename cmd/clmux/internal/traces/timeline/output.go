package timeline

import (
	"bufio"
	"strconv"
	"time"
)

// output writes the events of Trace Event JSON.
type output struct {
	*bufio.Writer
	separator string
	arrows    uint64

	// pid is the current process, and shift is when it started on the timeline's clock.
	pid   int
	shift time.Duration
}

// point is where a slice starts: on a thread or a queue's row, at a time on its process's clock.
type point struct {
	track int64
	time  time.Duration
}

// begin starts an event, which end writes.
func (o *output) begin(phase string, track int64, name string) []byte {
	event := append(append(o.AvailableBuffer(), o.separator...), "\n{\"pid\":"...)
	event = appendNumber(strconv.AppendInt(event, int64(o.pid), 10), "tid", uint64(track))
	return appendText(appendText(event, "ph", phase), "name", name)
}

func (o *output) beginAt(phase string, at point, name, category string) []byte {
	return appendTime(appendText(o.begin(phase, at.track, name), "cat", category), "ts", o.shift+at.time)
}

// end writes an event. args is empty, or holds JSON fields.
func (o *output) end(event, args []byte) {
	if len(args) > 0 {
		event = append(append(append(event, `,"args":{`...), args[len(","):]...), '}')
	}
	_, _ = o.Write(append(event, '}'))
	o.separator = ","
}

func (o *output) nameProcess(name string) {
	o.end(o.begin("M", 0, "process_name"), appendText(nil, "name", name))
}

// describeTrack names a track. Chromium's viewer sorts tracks by position, and puts them below the real threads.
func (o *output) describeTrack(track int64, name string, position int64) {
	o.end(o.begin("M", track, "thread_name"), appendText(nil, "name", name))
	o.end(o.begin("M", track, "thread_sort_index"), appendNumber(nil, "sort_index", uint64(position)))
}

func (o *output) slice(start point, length time.Duration, name, category string, args []byte) {
	o.end(appendTime(o.beginAt("X", start, name, category), "dur", length), args)
}

// arrow joins two slices, which must both have been written. Perfetto sorts events by time, keeps the file's order where
// times are equal, and binds each end of an arrow to the slice that is then open on its track.
func (o *output) arrow(name string, from, to point) {
	// The error in aligning clocks can exceed a very short command, and Perfetto rejects an arrow that ends before it starts.
	if to.time < from.time {
		return
	}
	o.arrows++
	o.end(appendNumber(o.beginAt("s", from, name, "flow"), "id", o.arrows), nil)
	o.end(appendText(appendNumber(o.beginAt("f", to, name, "flow"), "id", o.arrows), "bp", "e"), nil)
}
