package timeline

import (
	"io"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"clmux/cmd/clmux/internal/traces/profile"
	"clmux/internal/tracefile"
)

func TestCommandsAreHeldForAsLongAsARecordCanBeOvertakenAndNoLonger(t *testing.T) {
	w, queue := New(io.Discard, time.Time{}), &profile.Queue{Number: 1, Device: new(profile.Device)}
	w.Begin(new(profile.Process))
	arrive := func(index int) {
		start := time.Duration(10 * index)
		w.Command(&profile.Command{Queue: queue, Start: start, End: start + 10, DeviceStart: uint64(start)})
	}
	for index := range 2 * tracefile.MaxPending {
		arrive(1 + index)
	}
	arrive(0)
	for index := range 10 {
		arrive(1 + 2*tracefile.MaxPending + index)
	}
	drawn := w.commands.queues.get(queue.Number)
	assert.Len(t, drawn.rows, 1)
	assert.EqualValues(t, 11*10, drawn.rows[0].deviceEnd)
}

func TestRecentForgetsOnlyWhatHasNotBeenUsedLately(t *testing.T) {
	const used, unused, last = -1, -2, 3 * tracefile.MaxPending
	var r recent[int, bool]
	r.set(used, true)
	r.set(unused, true)
	for key := range last {
		if r.set(key, true); key%tracefile.MaxPending == 0 {
			assert.True(t, r.get(used))
		}
	}
	assert.False(t, r.get(unused))
	assert.True(t, r.take(last-tracefile.MaxPending))
	assert.False(t, r.get(last-tracefile.MaxPending))
}
