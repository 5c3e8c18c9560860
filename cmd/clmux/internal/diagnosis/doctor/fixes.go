package doctor

import (
	"runtime"
	"slices"
	"strings"

	"clmux/cmd/clmux/internal/diagnosis/finding"
	"clmux/cmd/clmux/internal/diagnosis/survey"
	"clmux/cmd/clmux/internal/diagnosis/trial"
	"clmux/cmd/clmux/internal/shared/ui"
	"clmux/internal/cl"
	"clmux/internal/skip"
	"clmux/registry"
	"clmux/registry/settings"
)

// This file holds the fixes that change which drivers and devices programs get. Each suits the loader in use.

// programWord is as it was typed: a venv's Python is a link, and the file that it leads to is another program.
func (e *examination) programWord() string {
	if e.machine.Host.Path == "" {
		return "PROGRAM"
	}
	return e.machine.Program
}

func (e *examination) runCommand(flags ...string) string {
	return ui.Clmux(slices.Concat([]string{"run"}, flags, []string{"--", e.programWord()})...)
}

func nameCommand(verb, name string) string {
	if strings.HasPrefix(name, "-") {
		return ui.Clmux(verb, "--", name)
	}
	return ui.Clmux(verb, name)
}

// listWith returns the value of a setting that is a list, with one more item.
func (e *examination) listWith(key, item string) string {
	return strings.TrimPrefix(e.machine.Settings.Sources[key].Value+","+item, ",")
}

func putFirst(item string, list []string, separator string) string {
	return strings.Join(slices.Insert(slices.DeleteFunc(list, func(other string) bool { return other == item }), 0, item), separator)
}

// offerSetting makes a setting the fix. Another loader would not heed it.
func (e *examination) offerSetting(f *finding.Finding, purpose, key, value string) {
	variable, where := settings.Variable(key), "for this shell"
	if runtime.GOOS == "windows" {
		where = "in cmd"
	}
	switch {
	case e.other != nil:
		f.Fix, f.Command = purpose+". That takes running the program on clmux:", e.runCommand("--"+key, value)
	case e.machine.Settings.Sources[key].Origin == variable:
		f.Fix, f.Command = purpose+":", ui.Export(variable, value)
	default:
		f.Fix, f.Command = purpose+`. Write "`+key+" = "+value+`" in clmux.conf, or `+where+":", ui.Export(variable, value)
	}
}

// trySetting returns the platforms that clmux would show under a setting, once the drivers that end programs are gone.
func (e *examination) trySetting(key, value string) ([]trial.Platform, error) {
	variable := settings.Variable(key)
	drivers := slices.DeleteFunc(e.machine.With(variable, value).Drivers, func(entry registry.Entry) bool {
		return slices.ContainsFunc(e.Drivers, func(d *Entry) bool { return d.isFatal() && d.Source == survey.SourceOf(entry) })
	})
	request := e.machine.Request(drivers...)
	request.Filter, request.Variables = true, []string{variable + "=" + value}
	return e.platformsOf(request)
}

// platformsOf returns none for a trial that dies.
func (e *examination) platformsOf(request trial.Request) ([]trial.Platform, error) {
	outcome, err := trial.Run(e.ctx, request)
	if err != nil || outcome.Death != nil {
		return nil, err
	}
	return outcome.Result.Platforms, nil
}

func (e *Entry) isFatal() bool { return e.crashes || survey.IsFatal(e.Reason) }

// isGPU is false for a simulator such as Oclgrind, which claims every type.
func isGPU(device trial.Device) bool {
	return device.Type&(cl.DeviceTypeGPU|cl.DeviceTypeCPU) == cl.DeviceTypeGPU
}

// listDevices returns "A", "A and B" or "A and 7 more devices".
func listDevices(devices []trial.Device) string {
	if len(devices) > 2 {
		return devices[0].Name + " and " + ui.Count(len(devices)-1, "more device")
	}
	var names []string
	for _, device := range devices {
		names = append(names, device.Name)
	}
	return ui.And(names)
}

// worked is the Tried of a fix that leaves programs with devices.
func worked(devices []trial.Device) string {
	return "That worked: programs get " + listDevices(devices) + "."
}

// completeFixes adds the fixes that depend on another driver's having a device.
func (e *examination) completeFixes() error {
	e.progress.Begin("Trying the fixes", 1)
	for _, entry := range slices.Concat(e.Drivers, e.Layers) {
		for _, d := range entry.findings {
			var err error
			switch {
			case d.removable && e.underLimit && !entry.isLayer && d.mayLackResources():
				d.Fix = "First rule out the limit that is named below. " + d.Fix
			case d.removable:
				err = e.offerRemoval(&d.Finding, entry)
			case d.lacking != "":
				err = e.offerOtherDevices(&d.Finding, d.lacking)
			}
			if err != nil {
				return err
			}
		}
	}
	return nil
}

func (e *examination) offerOtherDevices(f *finding.Finding, extension string) error {
	value := e.listWith("devices", "ext:"+extension)
	platforms, err := e.trySetting("devices", value)
	if devices := trial.DevicesOf(platforms); len(devices) > 0 {
		e.offerSetting(f, "Keep such programs off it", "devices", value)
		f.Tried = worked(devices)
	}
	return err
}

// offerRemoval ends a fix with the way to stop loading an entry, unless that would leave programs with no device.
func (e *examination) offerRemoval(f *finding.Finding, entry *Entry) error {
	isSeen := func(other *Entry) bool {
		return other.isLayer || !e.otherReads(entry.registration) || e.otherReads(other.registration) && !other.isMissed()
	}
	if !entry.isLayer && !slices.ContainsFunc(e.visibleDevices(), func(d *Device) bool { return d.driver != entry && d.works() && isSeen(d.driver) }) {
		return nil
	}
	removal := e.removal(entry)
	if removal.Command == "" {
		f.Fix += " Or " + removal.Words + "."
		return nil
	}
	f.Fix, f.Command = f.Fix+" Or "+removal.Words+":", removal.Command

	var alsoGone []string
	keep := func(entries []*Entry) []registry.Entry {
		return registrations(slices.DeleteFunc(slices.Clone(entries), func(other *Entry) bool {
			if other != entry && other.isFatal() {
				alsoGone = append(alsoGone, other.Name)
			}
			return other == entry || other.isFatal() || !other.Loaded || !isSeen(other)
		}))
	}
	request := e.machine.Request(keep(e.Drivers)...)
	request.Layers, request.Filter = keep(e.Layers), true
	platforms, err := e.platformsOf(request)
	if devices := trial.DevicesOf(platforms); len(devices) > 0 {
		if f.Tried = worked(devices); len(alsoGone) > 0 {
			f.Tried += " The trial left out " + ui.And(alsoGone) + " too."
		}
	}
	return err
}

func (e *examination) removal(entry *Entry) survey.Action {
	registration := entry.registration
	pattern, variable := e.machine.Pattern(registration), settings.Variable("disable")
	isStored := registration.File != "" || strings.Contains(entry.Origin, `\`)
	switch {
	case entry.isLayer || pattern == "" || !isStored || e.otherReads(registration) || e.machine.IsProgramsOwn(registration):
	case e.machine.Settings.Sources["disable"].Origin == variable:
		return survey.Action{Words: "disable it", Command: ui.Export(variable, e.listWith("disable", pattern))}
	case !e.hasOwnDisableList():
		return survey.Action{Words: "disable it", Command: nameCommand("disable", pattern)}
	}
	return e.machine.Unregister(registration)
}

// hasOwnDisableList reports whether a section for the program replaces the list that clmux disable edits.
func (e *examination) hasOwnDisableList() bool {
	return e.machine.Settings.Sources["disable"] != registry.LoadSettings(trial.Process("")).Sources["disable"]
}

// otherReads reports whether programs get another loader, and that one loads an entry too.
func (e *examination) otherReads(entry registry.Entry) bool {
	return e.other != nil && !e.isImplementation(e.other.Path) && e.machine.IsShared(entry)
}

// asLoaderInUseReads undoes the choices that only clmux heeds, if programs get another loader.
func (e *examination) asLoaderInUseReads(entry registry.Entry) registry.Entry {
	if entry.Skip == nil || !e.otherReads(entry) {
		return entry
	}
	isMaskedByUser := entry.Skip.Reason == skip.Masked && strings.HasPrefix(entry.Skip.Detail, "by "+e.machine.Process.UserFolder())
	switch {
	case isMaskedByUser && registry.ReadEntry(entry.Origin).Library != e.libraryOfFirst(entry.File):
		return registry.ReadEntry(entry.Origin)
	case entry.Skip.Reason == skip.Disabled || entry.Skip.Reason == skip.NotSelected:
		for _, registered := range registry.Drivers(e.machine.Process) {
			if survey.SourceOf(registered) == survey.SourceOf(entry) {
				return registered
			}
		}
	}
	return entry
}

func (e *examination) libraryOfFirst(file string) string {
	return e.machine.Drivers[slices.IndexFunc(e.machine.Drivers, func(entry registry.Entry) bool { return entry.File == file })].Library
}
