package doctor

import (
	"slices"

	"clmux/cmd/clmux/internal/diagnosis/finding"
	"clmux/cmd/clmux/internal/diagnosis/kernel"
	"clmux/cmd/clmux/internal/diagnosis/trial"
	"clmux/cmd/clmux/internal/shared/ui"
	"clmux/registry"
)

const conflictAdvice = "Keep only one of them installed."

func registrations(entries []*Entry) []registry.Entry {
	list := make([]registry.Entry, len(entries))
	for i, entry := range entries {
		list[i] = entry.registration
	}
	return list
}

// tryTogether loads what worked alone into one process, as a program does. That
// shows the duplicates, the devices that the settings hide, and the layers.
func (e *examination) tryTogether() error {
	e.progress.Begin("Loading the drivers together", 1)
	group := slices.DeleteFunc(slices.Clone(e.Drivers), func(d *Entry) bool { return !d.Loaded })
	layers := registrations(e.Layers)
	plain := func(drivers []*Entry) trial.Request {
		request := e.machine.Request(registrations(drivers)...)
		request.Filter = true
		return request
	}
	for {
		request := plain(group)
		request.Layers = layers
		outcome, err := trial.Run(e.ctx, request)
		switch death := outcome.Death; {
		case err != nil:
			return err
		case death == nil:
			e.recordTogether(group, outcome.Result)
			return nil
		case death.Stage == trial.StageHost:
			return death.Fault()
		case death.Layer:
			layers[death.Index].Skip = death.Fault()
			e.skip(e.Layers[death.Index], death.Fault(), death.Output)
		default:
			if group, err = e.isolateConflict(group, death, plain); err != nil {
				return err
			}
		}
	}
}

func (e *examination) recordTogether(group []*Entry, result *trial.Result) {
	for i, driver := range result.Drivers {
		if driver.Skip == nil {
			continue
		}
		if e.skip(group[i], driver.Skip, ""); !e.machine.IsChoice(group[i].registration, driver.Skip.Reason) {
			f := group[i].findings[0]
			f.Severity, f.Code, f.Message = finding.Error, finding.Conflict, "It loads alone, but not after the other drivers. "+f.Message
		}
	}
	for i, layer := range result.Layers {
		if entry := e.Layers[i]; layer.Skip == nil {
			entry.Loaded = true
		} else if entry.Reason == "" {
			e.skip(entry, layer.Skip, "")
		}
	}
	e.together, e.togetherDrivers = result, group
	visible := map[trial.Place]bool{}
	for _, platform := range result.Platforms {
		for _, device := range platform.Devices {
			visible[device.Place] = true
		}
	}
	for _, device := range e.devices() {
		place := device.placeAmong(group)
		device.Hidden = len(e.machine.Settings.Devices) > 0 && place.Driver >= 0 && !visible[place]
	}
}

func (d *Device) placeAmong(drivers []*Entry) trial.Place {
	place := d.found.Place
	place.Driver = slices.Index(drivers, d.driver)
	return place
}

// testKernelsTogether finds drivers that load side by side, but fail together once they run kernels.
func (e *examination) testKernelsTogether() error {
	e.progress.Begin("Running kernels with all drivers loaded", 1)
	working := func(drivers []*Entry) trial.Request {
		request := e.machine.Request(registrations(drivers)...)
		request.Exit, request.Limit = true, e.buildLimit
		for _, device := range e.devices() {
			if place := device.placeAmong(drivers); place.Driver >= 0 && device.Kernels[kernel.Integers] == passed {
				request.Tests = append(request.Tests, trial.Test{Place: place, Kernel: kernel.Integers})
			}
		}
		return request
	}
	group := slices.DeleteFunc(slices.Clone(e.Drivers), func(d *Entry) bool { return !d.Loaded || d.crashes })
	for len(group) > 1 {
		request := working(group)
		outcome, err := trial.Run(e.ctx, request)
		if err != nil {
			return err
		}
		if outcome.Death == nil {
			e.recordFailuresTogether(group, request.Tests, outcome.Result.Tests)
			return nil
		}
		if group, err = e.isolateConflict(group, outcome.Death, working); err != nil {
			return err
		}
	}
	return nil
}

func (e *examination) recordFailuresTogether(group []*Entry, tests []trial.Test, results []kernel.Result) {
	for i, result := range results {
		if driver := group[tests[i].Place.Driver]; result.Failure != "" {
			driver.addRemovable(finding.Finding{
				Severity: finding.Error, Code: finding.Conflict, Output: finding.LastLines(result.BuildLog), Fix: conflictAdvice,
				Message: "A kernel that works with this driver alone fails when the others are loaded too: " + result.Failure + ".",
			})
		}
	}
}

// isolateConflict finds the smallest set of a group's drivers that still
// fails together. It reports them, and returns the group without one of them.
func (e *examination) isolateConflict(group []*Entry, death *trial.Death, request func([]*Entry) trial.Request) ([]*Entry, error) {
	e.progress.Begin("Finding which drivers fail together", len(group))
	without := func(drivers []*Entry, left *Entry) []*Entry {
		return slices.DeleteFunc(slices.Clone(drivers), func(d *Entry) bool { return d == left })
	}
	culprits := group
	for _, suspect := range group {
		if rest := without(culprits, suspect); len(rest) > 1 {
			outcome, err := trial.Run(e.ctx, request(rest))
			if err != nil {
				return nil, err
			}
			if outcome.Death != nil {
				culprits, death = rest, outcome.Death
			}
		}
		e.progress.Advance()
	}
	blamed := culprits[len(culprits)-1]
	if death.Stage != trial.StageExit && death.Stage != trial.StageHost {
		blamed = culprits[death.Index]
	}
	blamed.crashes = true
	var others []string
	for _, other := range without(culprits, blamed) {
		others = append(others, other.Name)
	}
	if len(others) == 0 {
		e.addDeath(blamed, death.Fault(), death.Output)
	} else {
		blamed.addRemovable(finding.Finding{
			Severity: finding.Error, Code: finding.Conflict, Output: finding.LastLines(death.Output), Fix: conflictAdvice,
			Message: "It works alone, but not in one process with " + ui.And(others) + ". " + deathMessage(death.Fault(), death.Output),
		})
	}
	return without(group, blamed), nil
}
