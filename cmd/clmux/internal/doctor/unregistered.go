package doctor

import (
	"path/filepath"
	"slices"

	"clmux/cmd/clmux/internal/finding"
	"clmux/cmd/clmux/internal/trial"
	"clmux/cmd/clmux/internal/ui"
	"clmux/registry"
)

// knownDriver is a driver that is often installed without being registered.
type knownDriver struct {
	title string
	// name is sought as the system would seek it, and then the globs are tried.
	name  string
	globs []string
}

// findUnregistered tries each known library that no entry names.
func (e *examination) findUnregistered() error {
	registered := slices.Concat(e.machine.Drivers, e.machine.Installed())
	var titles []string
	var requests []trial.Request
	for _, known := range knownDrivers {
		var libraries []string
		if found := e.machine.Find(known.name); len(found) > 0 {
			libraries = append(libraries, found[0].Path)
		}
		for _, glob := range known.globs {
			matches, _ := filepath.Glob(e.machine.Root() + glob)
			libraries = append(libraries, matches...)
		}
		if len(libraries) > 0 && !slices.ContainsFunc(append(libraries, known.name), func(library string) bool {
			_, named := e.machine.Registration(registered, library)
			return named
		}) {
			titles, requests = append(titles, known.title), append(requests, e.machine.Request(registry.Entry{Library: libraries[0]}))
		}
	}
	outcomes, err := e.runAll("Trying drivers that are not registered", requests, trial.AllAtOnce)
	if err != nil {
		return err
	}
	for i, outcome := range outcomes {
		e.systemFindings = append(e.systemFindings, unregisteredFinding(titles[i], requests[i].Drivers[0].Library, outcome))
	}
	return nil
}

func unregisteredFinding(title, library string, outcome trial.Outcome) finding.Finding {
	f := finding.Finding{Severity: finding.Note, Code: "unregistered", Subject: library, Message: title + " is installed at " + library + ", but not registered."}
	var devices []string
	switch {
	case outcome.Death != nil:
		f.Message += " It would not work: " + outcome.Death.Fault().Error() + "."
		return f
	case outcome.Result.Drivers[0].Skip != nil:
		f.Message += " It would not load: " + outcome.Result.Drivers[0].Skip.Error() + "."
		return f
	}
	for _, platform := range outcome.Result.Platforms {
		for _, device := range platform.Devices {
			devices = append(devices, device.Name)
		}
	}
	if len(devices) == 0 {
		f.Message += " It has no device on this machine."
		return f
	}
	f.Severity, f.Message = finding.Warning, f.Message+" It offers "+ui.And(devices)+"."
	f.Fix, f.Command = "Register it:", ui.Clmux("add", library)
	return f
}
