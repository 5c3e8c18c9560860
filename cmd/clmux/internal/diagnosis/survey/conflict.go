package survey

import (
	"cmp"
	"context"
	"path/filepath"
	"slices"

	"clmux/cmd/clmux/internal/diagnosis/kernel"
	"clmux/cmd/clmux/internal/diagnosis/trial"
	"clmux/cmd/clmux/internal/shared/ui"
	"clmux/internal/skip"
	"clmux/registry"
)

// ability is what a driver can do in one trial. Conflict compares it with and without the other drivers.
type ability struct {
	entry   registry.Entry
	loads   bool
	devices int
	// working are the devices that run a kernel, in a process that then exits cleanly.
	working []trial.Place
}

// Conflict says how a new driver and the present ones would fail in one process, or returns "".
// A failure that also happens when they are in separate processes is not a conflict.
func (m *Machine) Conflict(ctx context.Context, candidate registry.Entry) (string, error) {
	present, presentExit, err := m.abilities(ctx, m.Drivers)
	if err != nil || len(present) == 0 {
		return "", err
	}
	own, ownExit, err := m.abilities(ctx, []registry.Entry{candidate})
	if err != nil {
		return "", err
	}
	var names []string
	for _, other := range present {
		names = append(names, Name(other.entry))
	}
	all := slices.Insert(present, m.positionOf(candidate, present), own...)
	request := m.kernelRequest(all)
	request.Exit = presentExit && ownExit
	outcome, err := trial.Run(ctx, request)
	beside := "in one process with " + ui.And(names) + ", "
	switch {
	case err != nil:
		return "", err
	case outcome.Death != nil:
		return beside + "a program would fail: " + outcome.Death.Fault().Error(), nil
	}
	for i, after := range abilitiesIn(request.Drivers, outcome.Result) {
		switch before, fault := all[i], outcome.Result.Drivers[i].Skip; {
		case fault != nil && (fault.Reason == skip.Duplicate || fault.Reason == skip.NotAlone && before.entry == candidate):
			return "", nil // The loader skips the new driver, so nothing changes.
		case before.loads && fault != nil:
			return beside + Name(before.entry) + " would not load: " + fault.Error(), nil
		case after.devices < before.devices:
			return beside + Name(before.entry) + " would lose " + ui.Count(before.devices-after.devices, "device"), nil
		}
	}
	for i, result := range outcome.Result.Tests {
		if result.Failure != "" {
			return beside + "a kernel would fail on " + Name(request.Drivers[request.Tests[i].Place.Driver]) + ": " + result.Failure, nil
		}
	}
	return "", nil
}

// positionOf returns the index among the present drivers at which the loader would find a new .icd file.
func (m *Machine) positionOf(candidate registry.Entry, present []ability) int {
	folders := registry.VendorFolders(m.Process)
	folderOf := func(entry registry.Entry) int { return slices.Index(folders, filepath.Dir(entry.Origin)) }
	for i, other := range present {
		if !other.entry.Pinned && cmp.Or(cmp.Compare(folderOf(other.entry), folderOf(candidate)), cmp.Compare(other.entry.File, candidate.File)) > 0 {
			return i
		}
	}
	return len(present)
}

func (m *Machine) kernelRequest(drivers []ability) trial.Request {
	var entries []registry.Entry
	for _, driver := range drivers {
		entries = append(entries, driver.entry)
	}
	request := m.Request(entries...)
	for i, driver := range drivers {
		for _, place := range driver.working {
			place.Driver = i
			request.Tests, request.Limit = append(request.Tests, trial.Test{Place: place, Kernel: kernel.Integers}), max(m.Limit, KernelLimit)
		}
	}
	return request
}

// abilities tries drivers together, and leaves out those that do not get as far as listing platforms. It also reports whether the process exits cleanly.
func (m *Machine) abilities(ctx context.Context, entries []registry.Entry) (_ []ability, exits bool, _ error) {
	result, err := tryUntilNoneDies(ctx, m.Request(slices.Clone(entries)...))
	if err != nil {
		return nil, false, err
	}
	var drivers []ability
	for i, driver := range abilitiesIn(entries, result) {
		if fault := result.Drivers[i].Skip; fault == nil || fault.Reason == skip.NoPlatforms {
			drivers = append(drivers, driver)
		}
	}
	if len(drivers) == 0 {
		return nil, true, nil
	}
	request := m.kernelRequest(drivers)
	request.Exit = true
	outcome, err := trial.Run(ctx, request)
	for i := range drivers {
		drivers[i].working = nil
	}
	for i, test := range request.Tests {
		if driver := &drivers[test.Place.Driver]; outcome.Result != nil && outcome.Result.Tests[i].Failure == "" {
			driver.working = append(driver.working, test.Place)
		}
	}
	return drivers, outcome.Death == nil, err
}

// abilitiesIn assumes that each available device with a compiler works.
func abilitiesIn(entries []registry.Entry, result *trial.Result) []ability {
	drivers := make([]ability, len(entries))
	for i, entry := range entries {
		drivers[i] = ability{entry: entry, loads: result.Drivers[i].Skip == nil}
	}
	for _, platform := range result.Platforms {
		for _, device := range platform.Devices {
			driver := &drivers[platform.Driver]
			if driver.devices++; !device.NoCompiler && !device.Unavailable {
				driver.working = append(driver.working, device.Place)
			}
		}
	}
	return drivers
}
