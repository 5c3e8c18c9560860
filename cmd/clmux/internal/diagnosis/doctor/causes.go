package doctor

import (
	"cmp"
	"slices"
	"strings"

	"clmux/cmd/clmux/internal/diagnosis/finding"
	"clmux/cmd/clmux/internal/diagnosis/kernel"
	"clmux/cmd/clmux/internal/diagnosis/survey"
	"clmux/cmd/clmux/internal/diagnosis/trial"
	"clmux/cmd/clmux/internal/shared/ui"
	"clmux/internal/skip"
	"clmux/registry"
	"clmux/registry/settings"
)

// This file turns what the search for a cure has shown into a finding's cause and fix.

// commands returns those that make a cure's changes to variables: first the ones for the shell, and last any that starts the program.
func (e *examination) commands(c cure) (shell []string, start string) {
	var names []string
	for _, variable := range c.request.Variables {
		if name, _, _ := strings.Cut(variable, "="); !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	if e.other != nil && slices.Contains(names, settings.Variable("lazy")) {
		start = e.runCommand()
	}
	for _, name := range names {
		switch value := c.request.Getenv(name); {
		case name == preload && c.bundled != "":
			start = ui.WithVariable(name, value, cmp.Or(start, ui.Command(e.programWord())))
		case value == "":
			shell = append(shell, ui.Unset(name))
		default:
			shell = append(shell, ui.Export(name, value))
		}
	}
	return shell, start
}

func joinCommands(shell []string, start string) string {
	if start != "" {
		shell = append(shell, start)
	}
	return ui.Then(shell...)
}

// seekCures looks for the cause behind each driver that gives no device.
func (e *examination) seekCures() error {
	e.progress.Begin("Looking for causes", len(e.Drivers))
	for _, driver := range e.Drivers {
		if driver.alone != nil && len(driver.findings) > 0 && progressOf(*driver.alone) != works {
			if err := e.explain(driver); err != nil {
				return err
			}
		}
		e.checkVariables(driver)
		e.progress.Advance()
	}
	return nil
}

// explain rewrites the finding on a driver that gives no device, with what the search for a cure shows.
func (e *examination) explain(driver *Entry) error {
	d := driver.findings[max(0, slices.IndexFunc(driver.findings, func(d *diagnosis) bool { return d.Severity != finding.Note || d.Code == finding.NoDevices }))]
	fault := driver.alone.Fault()
	isExcused := func(othersWork bool) bool {
		if fault == nil {
			return false
		}
		excuse := e.machine.Excuse(driver.registration, fault, othersWork)
		if excuse != "" {
			d.Finding, d.removable = finding.Finding{Severity: finding.Note, Code: d.Code, Subject: d.Subject, Message: d.Message + " " + excuse}, false
		}
		return excuse != ""
	}
	// A twin for another architecture needs no cure, and the search would only come to this one's.
	if isExcused(false) {
		return nil
	}
	c, err := e.findCure(driver.registration, *driver.alone)
	got := progressOf(c.outcome)
	if err != nil || c.bundled == "" && got != works && isExcused(e.othersWork(driver)) {
		return err
	}
	if c.bundled != "" {
		e.explainBundled(d, c)
	}
	d.Message = strings.Join(slices.Concat([]string{d.Message}, slices.DeleteFunc(c.causes, func(cause string) bool { return cause == "" })), " ")
	switch {
	case len(c.fixes) == 0:
	case got < noPlatform:
		fault = cmp.Or(c.outcome.Fault(), skip.Because(skip.Crashed, "as the program ends"))
		d.Message, d.Fix = d.Message+" Even so, it fails: "+fault.Error()+".", advice(driver, fault)
	case e.repeats(c.outcome.Devices()):
		if d.Message += " Another driver offers the same hardware."; d.Fix != "" {
			d.Fix = "Keep only this driver, if you prefer it."
		}
	default:
		err = e.offerCure(driver, d, c)
	}
	if got == noPlatform || got == noDevice {
		e.explainIdleness(driver, d, c)
	}
	return err
}

func (e *examination) offerCure(driver *Entry, d *diagnosis, c cure) error {
	flaw, isHarmful, err := e.findFlaw(c, c.entry())
	if flaw != "" {
		d.Message += " But " + flaw + "."
	}
	if err != nil || isHarmful {
		if d.Fix != "" {
			d.Fix = "Update it."
		}
		return err
	}
	shell, start := e.commands(c)
	switch library := c.entry().Library; {
	case library == driver.Library:
	case driver.Reason == skip.WrongArchitecture: // Its entry serves other programs.
		register, onClmux := e.registerCommand(e.newEntry(library), false)
		if shell = append(shell, register); onClmux {
			start = cmp.Or(start, e.runCommand())
		}
	default:
		shell = append(shell, e.machine.Repoint(driver.registration, library))
	}
	d.Fix, d.Command, d.removable = capitalize(ui.And(slices.Compact(c.fixes)))+":", joinCommands(shell, start), false
	switch devices := c.outcome.Devices(); {
	case flaw != "":
	case len(devices) == 0:
		d.Tried = "That worked: it loads, though it has no device."
	default:
		if d.Tried = "That worked: it offers " + listDevices(devices) + "."; d.Severity == finding.Note && slices.ContainsFunc(devices, isGPU) && !e.hasGPU() {
			d.Severity = finding.Warning
		}
	}
	return nil
}

// findFlaw takes a cure as far as a program would: to a kernel, and beside the other drivers. It says what fails
// then, or returns "". The cure is harmful if it would cost programs a driver that serves them now.
func (e *examination) findFlaw(c cure, entry registry.Entry) (flaw string, isHarmful bool, err error) {
	others := slices.DeleteFunc(slices.Clone(e.Drivers), func(d *Entry) bool { return d.workingDevices() == 0 })
	changed := *e.machine
	changed.Drivers, changed.Variables, changed.Host.Libraries = registrations(others), c.request.Variables, c.request.Host.Libraries
	for _, other := range others {
		if len(changed.Variables) == 0 {
			break // Nothing has changed for them.
		}
		if platforms, err := e.platformsOf(changed.Request(other.registration)); err != nil || len(trial.DevicesOf(platforms)) < len(other.devices()) {
			return "with that change, " + other.Name + " would lose its devices", true, err
		}
	}
	if conflict, err := changed.Conflict(e.ctx, entry); err != nil || conflict != "" {
		return conflict, true, err
	}
	request := c.request
	for _, device := range c.outcome.Devices() {
		if !device.NoCompiler && !device.Unavailable && survey.TypeName(device.Type) != "custom" {
			request.Tests, request.Limit = append(request.Tests, trial.Test{Place: device.Place, Kernel: kernel.Integers}), e.buildLimit
		}
	}
	outcome, err := trial.Run(e.ctx, request)
	switch {
	case err != nil:
		return "", false, err
	case outcome.Death != nil:
		return "a program that used it would fail: " + outcome.Death.Fault().Error(), len(others) > 0, nil
	}
	for _, result := range outcome.Result.Tests {
		if result.Failure != "" {
			return "a kernel would fail on it: " + result.Failure, len(others) > 0, nil
		}
	}
	return "", false, nil
}

func (e *examination) hasGPU() bool {
	return slices.ContainsFunc(e.devices(), func(d *Device) bool { return isGPU(d.found) })
}
