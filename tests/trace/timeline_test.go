//go:build linux

package trace_test

import (
	"cmp"
	"encoding/json"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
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

// reportInShell runs a script in which $0 is the tool, and $1 the folder of traces.
func (s traced) reportInShell(script string) harness.Result {
	needsNoEmulator(s.t)
	return s.Exec("sh", "-c", script, harness.Built(s.t, "clmux"), folder)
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

func TestATimelineNeverOverwritesATrace(t *testing.T) {
	s := onClockedDriver(t)
	s.run(portable, "clean").Silent()
	trace := filepath.Join(folder, filepath.Base(s.files()[0]))
	content := s.contentOf(trace)
	s.Write("copy", content)
	require.NoError(t, os.Symlink(trace, s.Path("symbolic")))
	require.NoError(t, os.Link(s.Path(trace), s.Path("hard")))
	require.NoError(t, os.Link(s.Write(folder+"/damaged.cltrace", "damaged"), s.Path("damaged")))
	require.NoError(t, os.Symlink(s.Write("empty.cltrace", ""), s.Path("empty")))
	for name, want := range map[string]string{trace: content, "copy": content, "symbolic": content, "hard": content, "damaged": "damaged", "empty": ""} {
		result := s.tool("report", folder, "--timeline", name)
		assert.Equal(t, 1, result.Code, name)
		assert.Contains(t, result.Stderr, "give the timeline another", name)
		assert.Zero(t, strings.Compare(want, s.contentOf(name)), name)
	}
}

func TestAFailedReportLeavesTheEarlierTimeline(t *testing.T) {
	s := onClockedDriver(t)
	s.run(portable, "many_calls", "10000").Silent()
	s.Write("unreadable", "not a trace")
	s.Write("out/timeline.json", "earlier")
	const report = `"$0" report --timeline out/timeline.json `
	// The list of calls fills a FIFO, which holds the report up halfway.
	const halfway = `rm -f pipe; mkfifo pipe; ` + report + `"$1" --calls >pipe & exec <pipe; head -c 1; `
	for script, want := range map[string]struct {
		code    int
		message string
	}{
		report + `unreadable`:              {1, "not a trace"},
		`ulimit -f 8; ` + report + `"$1"`:  {1, "write out/timeline.json: file too large"},
		report + `"$1" --calls >/dev/full`: {1, "no space left"},
		halfway + `kill $!; wait $!`:       {128 + int(syscall.SIGTERM), ""},
		halfway + `exec <&-; wait $!`:      {128 + int(syscall.SIGPIPE), ""},
	} {
		result := s.reportInShell(script)
		assert.Equal(t, want.code, result.Code, script)
		assert.Contains(t, result.Stderr, want.message, script)
		assert.Equal(t, "earlier", s.contentOf("out/timeline.json"), script)
		assert.Equal(t, "timeline.json\n", s.Exec("ls", "-A", "out").Stdout, script)
	}
}

func TestATimelineReplacesALinksTargetAndIsPrivate(t *testing.T) {
	s := onClockedDriver(t)
	s.run(portable, "clean").Silent()
	require.NoError(t, os.Chmod(s.Write("out/earlier", "earlier"), 0o644))
	for _, target := range []string{"earlier", "absent"} {
		require.NoError(t, os.Symlink(target, s.Path("out", target+".json")))
		s.tool("report", folder, "--timeline", "out/"+target+".json").Silent()
		assert.True(t, json.Valid([]byte(s.contentOf("out/"+target))), target)
		info, err := os.Lstat(s.Path("out", target))
		require.NoError(t, err)
		assert.Equal(t, os.FileMode(0o600), info.Mode(), target)
	}
}

func TestATimelineCanGoToADescriptor(t *testing.T) {
	s := onClockedDriver(t)
	s.run(portable, "clean").Silent()
	summary := s.tool("report", folder, "--timeline", "timeline.json").Silent().Stdout
	timeline := s.contentOf("timeline.json")
	const report = `"$0" report "$1" --timeline `
	for script, want := range map[string]string{
		report + `/dev/stdout | cat`:                                    timeline + summary,
		report + `/dev/stdout >out; stat -c %a out; cat out`:            "600\n" + timeline + summary,
		`exec 3>gone 4<gone; rm gone; ` + report + `/dev/fd/3; cat <&4`: summary + timeline,
	} {
		assert.Equal(t, want, s.reportInShell(script).Silent().Stdout, script)
	}
}
