//go:build linux

package trace_test

import (
	"encoding/json"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"clmux/tests/harness"
)

const races = "testdata/races.c"

type race struct {
	harness.Problem
	Kind  string
	Other struct{ Caller harness.Place }
}

// races returns the definite findings, and requires that there is no possible one, and that the exit status agrees.
func (s traced) races() []race {
	var report struct {
		Races, Mappings []race
		Possible        []race `json:"possible_races"`
	}
	result := s.tool("report", "--json", "--ignore", "leaks,failures", folder)
	require.NoError(s.t, json.Unmarshal([]byte(result.Stdout), &report))
	require.Empty(s.t, report.Possible)
	found := slices.Concat(report.Races, report.Mappings)
	require.Equal(s.t, min(len(found), 1), result.Code)
	return found
}

func racesOf(t *testing.T, driver harness.RealDriver, scenario string) []race {
	s := on(t, driver)
	s.run(races, scenario).OK()
	return s.races()
}

func checkRaces(t *testing.T, driver harness.RealDriver) {
	t.Run("no event", func(t *testing.T) {
		found := racesOf(t, driver, "no_event")
		require.Len(t, found, 1)
		found[0].Caller.AssertAt(t, races, "download", "download")
		found[0].Other.Caller.AssertAt(t, races, "no_event", "launch")
		assert.Contains(t, found[0].Hint, "the event of kernel quick")
	})
	t.Run("ordered", func(t *testing.T) { assert.Empty(t, racesOf(t, driver, "ordered")) })
	t.Run("a mapping", func(t *testing.T) {
		found := racesOf(t, driver, "stays_mapped")
		require.Len(t, found, 2)
		assert.Equal(t, []string{"still_mapped", "never_unmapped"}, []string{found[0].Kind, found[1].Kind})
		found[0].Other.Caller.AssertAt(t, races, "stays_mapped", "map")
	})
}

// PoCL does not describe the arguments of these kernels, since their builds have options.
func TestRacesOnPoCL(t *testing.T) { checkRaces(t, harness.PoCL) }

func TestRacesOnMesa(t *testing.T) {
	harness.Slow(t)
	for _, driver := range []harness.RealDriver{harness.Rusticl, harness.Clover} {
		t.Run(driver.Name, func(t *testing.T) { checkRaces(t, driver) })
	}
}

func TestHostMemoryThatChangesDuringAnUpload(t *testing.T) {
	s := onClockedDriver(t)
	s.run(races, "reuses_host_memory").Silent()
	found := s.races()
	require.Len(t, found, 1)
	assert.Equal(t, []any{"host_memory", 1}, []any{found[0].Kind, found[0].Count})
	found[0].Caller.AssertAt(t, races, "reuses_host_memory", "upload")
}
