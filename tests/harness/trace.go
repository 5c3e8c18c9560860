package harness

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// TraceReport is the JSON of clmux report.
type TraceReport struct {
	OK        bool
	Processes []struct {
		Program, Rank, Stage string
		PID                  int
		Calls                int
		CutShort             string         `json:"cut_short"`
		Untimed              int            `json:"untimed_commands"`
		UntimedReasons       map[string]int `json:"untimed_reasons"`
	}
	Unreadable                    []struct{ File, Reason string }
	Kernels, Transfers, Functions []Timing
	Builds                        []struct {
		Options string
		Kernels []string
		Total   int64 `json:"total_ns"`
	}
	Devices []struct {
		Name     string
		Commands int
		Busy     int64 `json:"busy_ns"`
	}
	Failures, Refusals, Unreturned, Leaks []Problem
	UsesAfterRelease                      []Problem `json:"uses_after_release"`
	Races, Mappings                       []Problem
}

// Timing is a row of a TraceReport's tables.
type Timing struct {
	Name         string
	Count, Timed int
	Total        int64 `json:"total_ns"`
	Mean         int64 `json:"mean_ns"`
	Share        float64
	Bytes        int64
	Rate         float64 `json:"bytes_per_second"`
}

// Problem is an item of a TraceReport's lists.
type Problem struct {
	Function, Error, Type, Message string
	Hint                           string
	Count                          int
	Bytes                          int64
	Caller                         Place
	ReleasedBy                     Place `json:"released_by"`
}

// Place is where a call was made.
type Place struct {
	Function, File string
	Line           int
}

// ParseTraceReport reads the output of clmux report --json.
func ParseTraceReport(t testing.TB, result Result) (report TraceReport) {
	t.Helper()
	require.NoError(t, json.Unmarshal([]byte(result.Stdout), &report), result)
	require.Equal(t, result.Code == 0, report.OK)
	return report
}

// TraceReport runs the tool that was built with the library on a folder of traces.
func (s *Scenario) TraceReport(folder string) TraceReport {
	s.t.Helper()
	return ParseTraceReport(s.t, s.Run(Built(s.t, "clmux"), "report", "--json", folder))
}

// Problems returns every problem's message.
func (r TraceReport) Problems() (messages []string) {
	for _, problem := range slices.Concat(r.Failures, r.Unreturned, r.Leaks, r.UsesAfterRelease, r.Races, r.Mappings) {
		messages = append(messages, problem.Message)
	}
	return messages
}

// Named returns the row of a name, or zeros.
func Named(timings []Timing, name string) Timing {
	if i := slices.IndexFunc(timings, func(t Timing) bool { return t.Name == name }); i >= 0 {
		return timings[i]
	}
	return Timing{}
}

// AssertAt requires a place to be in a function, on the line of a source that ends in the comment "// @mark".
func (p Place) AssertAt(t testing.TB, source, function, mark string) {
	t.Helper()
	lines := strings.Split(string(must(os.ReadFile(source))), "\n")
	line := 1 + slices.IndexFunc(lines, func(line string) bool { return strings.HasSuffix(line, "// @"+mark) })
	p.File = filepath.Base(p.File)
	require.Equal(t, Place{function, filepath.Base(source), line}, p)
}

// AwaitHang calls summary repeatedly until its output shows a clFinish that has not returned.
func (s *Scenario) AwaitHang(summary func() Result) {
	s.t.Helper()
	for deadline := time.Now().Add(s.Timeout); !strings.Contains(summary().Stdout, "  clFinish(command_queue="); time.Sleep(100 * time.Millisecond) {
		require.True(s.t, time.Now().Before(deadline), "the report never showed the hang")
	}
}
