//go:build linux

package trace_test

import (
	"cmp"
	"encoding/json"
	"math"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"clmux/tests/harness"
)

type event struct {
	Ph, Name, Cat string
	PID, TID, ID  int
	TS, Dur       float64
	Args          struct{ Name, Global string }
}

func (e event) start() int64 { return int64(math.Round(1000 * e.TS)) }
func (e event) end() int64   { return e.start() + int64(math.Round(1000*e.Dur)) }

func (s traced) timeline() []event {
	s.tool("report", folder, "--timeline", "timeline.json").Silent()
	var timeline struct{ TraceEvents []event }
	require.NoError(s.t, json.Unmarshal([]byte(s.contentOf("timeline.json")), &timeline))
	return timeline.TraceEvents
}

func (s traced) contentOf(name string) string {
	content, err := os.ReadFile(s.Path(name))
	require.NoError(s.t, err)
	return string(content)
}

func TestTheTimelineHasOneClockAndAnArrowToEachCommand(t *testing.T) {
	s := on(t, harness.PoCL)
	s.record(linux, "overlaps")
	names, tracks, arrows := map[int]string{}, map[int][]event{}, map[int][]event{}
	for _, e := range s.timeline() {
		switch {
		case e.Name == "thread_name":
			names[e.TID] = e.Args.Name
		case e.Ph == "X":
			tracks[e.TID] = append(tracks[e.TID], e)
		case e.Cat == "flow":
			arrows[e.ID] = append(arrows[e.ID], e)
		}
	}
	var waited int64
	for number, track := range tracks {
		assert.Regexp(t, `^(|Queue (1, row \d+|1|2) on \w.*)$`, names[number])
		slices.SortFunc(track, func(a, b event) int { return cmp.Compare(a.TS, b.TS) })
		for i, e := range track[1:] {
			require.LessOrEqual(t, track[i].end(), e.start(), "viewers require that a track's slices do not overlap")
			if e.Name == "clFinish" {
				waited = e.end()
			}
		}
	}
	sliceAt := func(point event) event {
		i := slices.IndexFunc(tracks[point.TID], func(e event) bool { return e.start() <= point.start() && point.start() < e.end() })
		require.GreaterOrEqual(t, i, 0, "%+v", point)
		return tracks[point.TID][i]
	}
	require.Len(t, arrows, 400)
	for _, ends := range arrows {
		enqueue, command := sliceAt(ends[0]), sliceAt(ends[1])
		require.Equal(t, []string{"s", "clEnqueueReadBuffer", "f", "ReadBuffer"}, []string{ends[0].Ph, enqueue.Name, ends[1].Ph, command.Name})
		require.True(t, strings.HasPrefix(names[command.TID], "Queue"))
		require.GreaterOrEqual(t, command.start(), enqueue.start())
		require.LessOrEqual(t, command.end(), waited)
	}
}

func TestProcessesShareTheTimelinesClock(t *testing.T) {
	s := onClockedDriver(t)
	s.record(portable, "clean")
	s.record(portable, "profiled")
	var firstEnd, secondStart event
	for _, e := range s.timeline() {
		switch e.Name {
		case "clEnqueueReadBuffer":
			firstEnd = e
		case "clWaitForEvents":
			secondStart = e
		}
	}
	assert.NotEqual(t, firstEnd.PID, secondStart.PID)
	assert.Less(t, firstEnd.end(), secondStart.start())
}

func TestWaitListsGetArrowsAndKernelsTheirSizes(t *testing.T) {
	s := on(t, harness.PoCL)
	s.record("testdata/waits.c", "hands_over")
	type point struct {
		track int
		time  int64
	}
	names, sources, arrows := map[point]string{}, map[int]string{}, map[string]int{}
	for _, e := range s.timeline() {
		switch at := (point{e.TID, e.start()}); {
		case e.Ph == "X":
			names[at] = strings.TrimSpace(e.Name + " " + e.Args.Global)
		case e.Name == "wait" && e.Ph == "s":
			sources[e.ID] = names[at]
		case e.Name == "wait":
			arrows[sources[e.ID]+" -> "+names[at]]++
		}
	}
	assert.Equal(t, map[string]int{"WriteBuffer -> slow 4096": 20, "slow 4096 -> WriteBuffer": 19}, arrows)
}
