package timeline_test

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"clmux/internal/cl"
)

func TestAQueueHasAsManyRowsAsItRanCommandsAtOnce(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for _, longest := range []uint64{2, 10, 30, 100, 1000} {
		s := newScript()
		var ids []uint64
		for range 200 {
			ids = append(ids, s.enqueue(cl.EnqueueTask, outOfOrder, 0))
		}
		running, most, total := map[uint64]int{}, 0, int64(0)
		for _, id := range ids {
			start, length := random.Uint64N(1000), 1+random.Uint64N(longest)
			s.ran(id, start, start+length)
			for moment := range length {
				running[start+moment]++
				most, total = max(most, running[start+moment]), total+1
			}
		}
		view := s.view(t)
		assert.Len(t, view.rows, most)
		for _, command := range view.commands {
			total -= command.length()
		}
		assert.Zero(t, total, "each command keeps its length")
	}
}

func TestOnlyAnOutOfOrderQueueGetsASecondRow(t *testing.T) {
	const queue = 0x33
	withList := func(properties ...uint64) func(*script) {
		return func(s *script) {
			s.end(s.begin(1, cl.CreateCommandQueueWithProperties, []uint64{context, device, 1}, nil, nil, list(properties...)), queue)
		}
	}
	changed := func(bits, enable uint64) func(*script) {
		return func(s *script) {
			s.create(queue, cl.CreateCommandQueue, context, device, bits)
			s.call(cl.SetCommandQueueProperty, queue, cl.QueueOutOfOrder, enable)
		}
	}
	const priority, high = 0x1096, 1
	for name, c := range map[string]struct {
		create func(*script)
		rows   int
	}{
		"in order":             {func(s *script) { s.create(queue, cl.CreateCommandQueue, context, device) }, 1},
		"in order, by list":    {withList(priority, high, 0), 1},
		"out of order by list": {withList(priority, high, cl.QueueProperties, cl.QueueOutOfOrder, 0), 2},
		"put out of order":     {changed(0, 1), 2},
		"put in order":         {changed(cl.QueueOutOfOrder, 0), 1},
	} {
		s := newScript()
		c.create(s)
		s.ran(s.enqueue(cl.EnqueueTask, queue, 0), 0, 100)
		s.ran(s.enqueue(cl.EnqueueTask, queue, 0), 60, 200)
		view := s.view(t)
		assert.Len(t, view.rows, c.rows, name)
		assert.EqualValues(t, afterTheCalls+200, view.commands[1].start()+view.commands[1].length(), name)
	}
}

func TestAMarkerWhoseTimesSpanAnEarlierCommandDoesNotHideIt(t *testing.T) {
	s := newScript()
	s.ran(s.enqueue(cl.EnqueueTask, inOrder, 0), 10, 100)
	s.ran(s.enqueue(cl.EnqueueMarkerWithWaitList, inOrder, 0), 0, 105)
	commands := s.view(t).commands
	require.Len(t, commands, 2)
	assert.Equal(t, []int64{90, 5}, []int64{commands[0].length(), commands[1].length()})
}

func TestAQueuesRowsAreNumberedSoThatTheySortTogether(t *testing.T) {
	s := newScript()
	for _, queue := range []uint64{outOfOrder, onOtherDevice, inOrder, outOfOrder} {
		s.ran(s.enqueue(cl.EnqueueTask, queue, 0), 0, 100)
	}
	var names []string
	for _, row := range slices.SortedFunc(slices.Values(s.view(t).rows), func(a, b jsonEvent) int { return a.TID - b.TID }) {
		names = append(names, strings.TrimSuffix(row.Args["name"].(string), " on an unnamed device"))
	}
	assert.Equal(t, []string{"Queue 1", "Queue 2", "Queue 2, row 2", "Queue 3"}, names)
}

func TestCorrectingTheClockAddsNoRowAndShortensNoCommand(t *testing.T) {
	const lead, drift = 1 << 40, 1500
	s := newScript()
	s.ranByClock(s.enqueue(cl.EnqueueTask, outOfOrder, 0), 0, 2000, lead)
	s.ranByClock(s.enqueue(cl.EnqueueTask, outOfOrder, 0), 2000-drift, 4000-drift, lead+drift)
	view := s.view(t)
	assert.Len(t, view.rows, 1)
	assert.EqualValues(t, 2000, view.commands[1].length())
}

func TestCommandsBeyondTheLastRowAreStillDrawn(t *testing.T) {
	s := newScript()
	for range 1030 {
		s.ran(s.enqueue(cl.EnqueueTask, outOfOrder, 0), 0, 100)
	}
	view := s.view(t)
	assert.Len(t, view.rows, 1024)
	assert.Len(t, view.commands, 1030)
}

func TestAKernelCarriesTheSizesThatItWasGiven(t *testing.T) {
	s := newScript()
	launch := func(offset, global, local []byte) uint64 {
		id := s.begin(1, cl.EnqueueNDRangeKernel, []uint64{inOrder, kernel, uint64(len(global) / 8)}, nil, nil, nil, offset, global, local)
		s.end(id, 0)
		return id
	}
	first, second := launch(list(0, 8), list(640, 480), list(16, 4)), launch(nil, list(7), nil)
	s.ran(second, 10, 20)
	s.ran(first, 0, 10)
	commands := s.view(t).commands
	require.Len(t, commands, 2)
	assert.Equal(t, map[string]any{"global": "640 x 480", "local": "16 x 4", "offset": "0 x 8"}, commands[0].Args)
	assert.Equal(t, map[string]any{"global": "7"}, commands[1].Args)
}
