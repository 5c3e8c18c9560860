package doctor

import (
	"runtime"
	"slices"
	"strconv"

	"clmux/cmd/clmux/internal/diagnosis/finding"
	"clmux/cmd/clmux/internal/diagnosis/survey"
	"clmux/cmd/clmux/internal/diagnosis/trial"
	"clmux/cmd/clmux/internal/shared/ui"
	"clmux/registry"
	"clmux/registry/settings"
)

const allDevices = "type:all"

func (e *examination) addForSetting(severity finding.Severity, code finding.Code, subject, message, fix string) *finding.Finding {
	e.settingsFindings = append(e.settingsFindings, finding.Finding{Severity: severity, Code: code, Subject: subject, Message: message, Fix: fix})
	return &e.settingsFindings[len(e.settingsFindings)-1]
}

func (e *examination) checkSettings() error {
	inForce := e.machine.Settings
	for _, problem := range inForce.Problems {
		e.addForSetting(finding.Error, finding.BadSetting, problem.Origin, problem.Origin+": "+problem.Reason+".", "Correct or remove it. The other settings still apply.")
	}
	for _, pattern := range inForce.Select {
		if origin := inForce.Sources["select"].Origin; !slices.ContainsFunc(e.machine.Drivers, pattern.MatchesEntry) {
			e.addForSetting(finding.Warning, finding.UnmatchedSelect, origin, origin+" selects "+string(pattern)+", which matches no registered driver.", "Use one of the names above.")
		}
	}
	e.noteIgnoredChoices()
	if err := inTurn(e.checkHiddenDevices, e.checkReplacedFolders); err != nil {
		return err
	}
	if index, err := strconv.Atoi(inForce.DefaultPlatform); inForce.DefaultPlatform != "" && (err != nil || index < 0 || index >= len(e.together.Platforms)) {
		const variable = "OCL_ICD_DEFAULT_PLATFORM"
		e.addForSetting(finding.Warning, finding.NoDefaultPlatform, variable, variable+" is not the number of a platform, so calls that name none will fail.",
			"Use a number that "+ui.Clmux("list")+" shows, or unset it:").Command = ui.Unset(variable)
	}
	return nil
}

// noteIgnoredChoices explains that a driver which the user has left out was tested because another loader still loads it.
func (e *examination) noteIgnoredChoices() {
	for i, entry := range e.machine.Drivers {
		if driver := e.Drivers[i]; entry.Skip != nil && (driver.registration.Skip == nil || driver.registration.Skip.Reason != entry.Skip.Reason) {
			driver.add(finding.Finding{
				Severity: finding.Note, Code: finding.CodeOf(entry.Skip.Reason),
				Message: sentence(entry.Skip) + " That holds only on clmux. Programs get " + e.other.String() + ", which still loads it.",
			})
		}
	}
}

func (e *examination) checkHiddenDevices() error {
	if len(e.devices()) == 0 || len(e.visibleDevices()) > 0 {
		return nil
	}
	origin := e.machine.Settings.Sources["devices"].Origin
	f := e.addForSetting(finding.Error, finding.AllDevicesHidden, origin, origin+" hides every device, so programs on clmux find no platform.", "")
	e.offerSetting(f, "Loosen that setting, or show every device", "devices", allDevices)
	platforms, err := e.trySetting("devices", allDevices)
	if devices := trial.DevicesOf(platforms); len(devices) > 0 {
		f.Tried = worked(devices)
	}
	return err
}

// checkReplacedFolders notes a variable that replaces the usual folders. It offers to unset it if only those folders give a device.
func (e *examination) checkReplacedFolders() error {
	variable := e.machine.ReplacingVariable()
	if variable == "" {
		return nil
	}
	f := e.addForSetting(finding.Note, finding.VendorsReplaced, variable, variable+" is set, so the usual places are not searched for drivers.", "")
	if len(e.devices()) > 0 {
		return nil
	}
	without := e.machine.With(variable, "")
	request := e.machine.Request(without.Drivers...)
	request.Filter, request.Variables = true, []string{variable}
	if e.other != nil {
		request = e.loaderRequest(without, variable)
	}
	platforms, err := e.platformsOf(request)
	if devices := trial.DevicesOf(platforms); len(devices) > 0 {
		f.Severity, f.Fix, f.Command, f.Tried = finding.Warning, "Unset it:", ui.Unset(variable), worked(devices)
	}
	return err
}

// offerSetting makes a setting the finding's fix. Other loaders ignore settings, so there the fix is clmux run.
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

// trySetting returns the platforms that clmux would show under a setting, without the drivers that crash, exit or hang.
func (e *examination) trySetting(key, value string) ([]trial.Platform, error) {
	variable := settings.Variable(key)
	drivers := slices.DeleteFunc(e.machine.With(variable, value).Drivers, func(entry registry.Entry) bool {
		return slices.ContainsFunc(e.Drivers, func(d *Entry) bool { return d.isFatal() && d.Source == survey.SourceOf(entry) })
	})
	request := e.machine.Request(drivers...)
	request.Filter, request.Variables = true, []string{variable + "=" + value}
	return e.platformsOf(request)
}
