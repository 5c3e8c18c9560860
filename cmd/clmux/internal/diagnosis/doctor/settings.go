package doctor

import (
	"slices"
	"strconv"

	"clmux/cmd/clmux/internal/diagnosis/finding"
	"clmux/cmd/clmux/internal/diagnosis/trial"
	"clmux/cmd/clmux/internal/shared/ui"
)

const allDevices = "type:all"

func (e *examination) addForSetting(severity finding.Severity, code finding.Code, subject, message, fix string) *finding.Finding {
	e.settingsFindings = append(e.settingsFindings, finding.Finding{Severity: severity, Code: code, Subject: subject, Message: message, Fix: fix})
	return &e.settingsFindings[len(e.settingsFindings)-1]
}

func (e *examination) checkSettings() error {
	settings := e.machine.Settings
	for _, problem := range settings.Problems {
		e.addForSetting(finding.Error, finding.BadSetting, problem.Origin, problem.Origin+": "+problem.Reason+".", "Correct or remove it. The other settings still apply.")
	}
	for _, pattern := range settings.Select {
		if origin := settings.Sources["select"].Origin; !slices.ContainsFunc(e.machine.Drivers, pattern.MatchesEntry) {
			e.addForSetting(finding.Warning, finding.UnmatchedSelect, origin, origin+" selects "+string(pattern)+", which matches no registered driver.", "Use one of the names above.")
		}
	}
	e.noteUnheededChoices()
	if err := inTurn(e.checkHiddenDevices, e.checkReplacedFolders); err != nil {
		return err
	}
	if index, err := strconv.Atoi(settings.DefaultPlatform); settings.DefaultPlatform != "" && (err != nil || index < 0 || index >= len(e.together.Platforms)) {
		const variable = "OCL_ICD_DEFAULT_PLATFORM"
		e.addForSetting(finding.Warning, finding.NoDefaultPlatform, variable, variable+" is not the number of a platform, so calls that name none will fail.",
			"Use a number that "+ui.Clmux("list")+" shows, or unset it:").Command = ui.Unset(variable)
	}
	return nil
}

// noteUnheededChoices says why a driver that the user has left out was tested all the same.
func (e *examination) noteUnheededChoices() {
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

// checkReplacedFolders offers the usual places again, if the variable leaves programs with no device and they have one.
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
