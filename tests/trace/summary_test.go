//go:build linux

package trace_test

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"clmux/tests/harness"
)

func TestTheSummaryOfACleanProgram(t *testing.T) {
	s := onClockedDriver(t)
	report := s.record(portable, "clean")
	const slow, quick = 3 * 4096, 5 * 64
	assert.Equal(t, []harness.Timing{
		{Name: "slow", Count: 3, Timed: 3, Total: slow, Mean: 4096, Share: slow / float64(slow+quick)},
		{Name: "quick", Count: 5, Timed: 5, Total: quick, Mean: 64, Share: quick / float64(slow+quick)},
	}, report.Kernels)
	require.Len(t, report.Transfers, 2)
	assert.Equal(t, []any{"WriteBuffer", int64(16384), "ReadBuffer", int64(1024)},
		[]any{report.Transfers[0].Name, report.Transfers[0].Bytes, report.Transfers[1].Name, report.Transfers[1].Bytes})
	assert.InEpsilon(t, 1e9, report.Transfers[0].Rate, 1e-9)
	require.Len(t, report.Builds, 1)
	assert.Equal(t, []any{"-DOPTION", []string{"slow", "quick"}}, []any{report.Builds[0].Options, report.Builds[0].Kernels})
	assert.Equal(t, harness.Named(report.Functions, "clBuildProgram").Total, report.Builds[0].Total)
	assert.Equal(t, 10, harness.Named(report.Functions, "clReleaseEvent").Count)
	require.Len(t, report.Devices, 1)
	assert.EqualValues(t, slow+quick+16384+1024, report.Devices[0].Busy)
	assert.Empty(t, report.Problems())
	assert.Equal(t, "exited", report.Processes[0].Stage)

	text := s.tool("report", folder).Silent().Stdout
	assert.Regexp(t, `(?m)^  slow +3 +12\.3 us +4\.10 us 4\.10 us 4\.10 us +97\.5%$`, text)
	assert.Regexp(t, `(?m)^  WriteBuffer +1 +16\.4 us +16 KiB +1(\.00)? GB/s$`, text)
	assert.Contains(t, text, "nothing leaked")
	assert.LessOrEqual(t, strings.Count(text, "\n"), 24)
	assert.NotRegexp(t, `.{80}`, text)

	// Any call can be the one that the system interrupts, so the expected order comes from the recorded times.
	assert.True(t, slices.IsSortedFunc(report.Functions, func(a, b harness.Timing) int { return cmp.Compare(b.Total, a.Total) }))
	var slowestFirst []string
	for _, function := range report.Functions {
		slowestFirst = append(slowestFirst, "  "+function.Name+"  ")
	}
	require.Contains(t, slowestFirst, "  clRetainEvent  ")
	functionRows := regexp.MustCompile(`(?m)^  cl[A-Z]\w+  `)
	assert.Equal(t, slowestFirst[:4], functionRows.FindAllString(text, -1))
	assert.Equal(t, slowestFirst, functionRows.FindAllString(s.tool("report", "--all", folder).Silent().Stdout, -1))
}
