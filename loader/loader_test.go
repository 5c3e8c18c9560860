//go:build linux

package loader_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"clmux/internal/cl"
	"clmux/internal/diag"
	"clmux/internal/skip"
	"clmux/loader"
	"clmux/registry"
	"clmux/tests/harness"
	"clmux/tests/inprocess"
)

type variables = map[string]string

// newLoader returns a Loader with the settings, and a function that reads its log.
func newLoader(t *testing.T, set variables) (*loader.Loader, func() string) {
	t.Helper()
	log, text := inprocess.Log(t, diag.Drivers)
	return &loader.Loader{Settings: inprocess.Settings(t, set), Log: log}, text
}

func register(t *testing.T, drivers ...harness.Driver) (entries []registry.Entry) {
	t.Helper()
	for _, d := range drivers {
		entries = append(entries, inprocess.Driver(t, d))
	}
	return entries
}

// withDevices is a driver that has a device of each type.
func withDevices(name string, types ...uint64) harness.Driver {
	d := harness.Driver{Name: name, Devices: harness.NoDevices}
	for _, kind := range types {
		d.Devices = append(d.Devices, harness.Device{Type: kind})
	}
	return d
}

func platformNames(snapshot *loader.Snapshot) (names []string) {
	for _, platform := range snapshot.Platforms {
		names = append(names, platform.Name)
	}
	return names
}

// reasonOf is "" for an entry that is not skipped.
func reasonOf(entry registry.Entry) skip.Reason {
	if entry.Skip == nil {
		return ""
	}
	return entry.Skip.Reason
}

func TestEveryEntryGetsADecisionAndNoBadOneHidesTheRest(t *testing.T) {
	entries := register(t, harness.Driver{Name: "off"}, harness.Driver{Name: "empty", NoPlatforms: true}, harness.Driver{Name: "gone"}, harness.Driver{Name: "good"})
	entries[0].Skip = skip.Because(skip.Disabled, "by the test")
	require.NoError(t, os.Remove(entries[2].Library))
	l, log := newLoader(t, nil)

	snapshot := l.LoadDrivers(entries)
	assert.Equal(t, []string{"good"}, platformNames(snapshot))
	assert.Len(t, snapshot.Drivers(), 1)
	require.Len(t, snapshot.Decisions, len(entries))
	for i, want := range []skip.Reason{skip.Disabled, skip.NoPlatforms, skip.MissingLibrary, ""} {
		assert.Equal(t, want, reasonOf(snapshot.Decisions[i].Entry), entries[i].Origin)
	}
	assert.Contains(t, log(), "driver off.icd: skipped: disabled: by the test\n")
	assert.Contains(t, log(), "platform 0: good (OpenCL 3.1, cl_khr_icd 1) from good.icd\n")
	assert.NotContains(t, log(), "off.icd: trying")
}

func TestWithNoDriverThereIsNoDefault(t *testing.T) {
	l, log := newLoader(t, nil)
	assert.Nil(t, l.LoadDrivers(nil).Default)
	assert.Contains(t, log(), "no platform is available")
}

func TestADriverIsLoadedOnceHoweverItIsNamed(t *testing.T) {
	first := inprocess.Load(t, harness.Driver{Name: "first"})
	link := registry.Entry{Origin: "link.icd", Library: filepath.Join(t.TempDir(), "liblink.so")}
	require.NoError(t, os.Symlink(first.Entry.Library, link.Library))
	wrapper := inprocess.Load(t, harness.Driver{Name: "wrapper"})
	wrapper.On(cl.GetExtensionFunctionAddress, func(call *inprocess.Call) { call.Value = first.Library.Symbol(harness.AtPlatforms) })
	l, _ := newLoader(t, nil)

	snapshot := l.LoadDrivers([]registry.Entry{first.Entry, link, wrapper.Entry})
	assert.Equal(t, []string{"first"}, platformNames(snapshot))
	assert.Equal(t, skip.Because(skip.Duplicate, link.Library+" is the library of first.icd"), snapshot.Decisions[1].Entry.Skip)
	assert.Equal(t, skip.Because(skip.Duplicate, "it offers the platforms of first.icd"), snapshot.Decisions[2].Entry.Skip)
}

func TestTheICDExtensionIsAssumedOnlyOnRequest(t *testing.T) {
	entries := register(t, harness.Driver{Name: "plain", Suffix: harness.None, Extensions: harness.None})
	strict, _ := newLoader(t, nil)
	assert.Empty(t, strict.LoadDrivers(entries).Platforms)
	lenient, _ := newLoader(t, variables{"OCL_ICD_ASSUME_ICD_EXTENSION": "1"})
	assert.Equal(t, []string{"plain"}, platformNames(lenient.LoadDrivers(entries)))
}

func TestTheDefaultPlatformIsCountedInTheFinalOrder(t *testing.T) {
	entries := register(t, withDevices("cpu", harness.CPU), withDevices("gpu", harness.GPU))
	for choice, want := range map[string]string{"": "gpu", "0": "gpu", "1": "cpu", "2": "", "-1": "", "cpu": ""} {
		t.Run(choice, func(t *testing.T) {
			l, log := newLoader(t, variables{"OCL_ICD_DEFAULT_PLATFORM": choice})
			chosen := l.LoadDrivers(entries).Default
			if want == "" {
				assert.Nil(t, chosen)
				assert.Contains(t, log(), choice+" is not the number of one of the 2 platforms")
				return
			}
			require.NotNil(t, chosen)
			assert.Equal(t, want, chosen.Name)
		})
	}
}

func TestAllDriversAreLoadedBeforeAnyIsAskedForDevices(t *testing.T) {
	var events []string
	l, _ := newLoader(t, nil)
	l.OnStage = func(entry registry.Entry, stage loader.Stage) {
		events = append(events, entry.Origin+" "+string(stage))
	}
	l.OnLoaded = func(snapshot *loader.Snapshot) { events = append(events, platformNames(snapshot)...) }
	l.LoadDrivers(register(t, withDevices("cpu", harness.CPU), withDevices("gpu", harness.GPU)))
	assert.Equal(t, []string{
		"cpu.icd load", "cpu.icd platforms", "gpu.icd load", "gpu.icd platforms", "cpu", "gpu", "cpu.icd devices", "gpu.icd devices",
	}, events)
}
