package doctor

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"clmux/cmd/clmux/internal/finding"
	"clmux/cmd/clmux/internal/install"
	"clmux/cmd/clmux/internal/ui"
	"clmux/registry"
)

func (e *examination) checkSettings() {
	settings := e.machine.Settings
	add := func(severity finding.Severity, code, subject, message, fix string) {
		e.settingsFindings = append(e.settingsFindings, finding.Finding{Severity: severity, Code: code, Subject: subject, Message: message, Fix: fix})
	}
	for _, problem := range settings.Problems {
		add(finding.Error, "bad_setting", problem.Origin, problem.Origin+": "+problem.Reason+".", "Correct or remove it. The other settings still apply.")
	}
	for _, pattern := range settings.Select {
		if origin := settings.Sources["select"].Origin; !slices.ContainsFunc(e.machine.Drivers, pattern.MatchesEntry) {
			add(finding.Warning, "unmatched_select", origin, origin+" selects "+string(pattern)+", which matches no registered driver.", "Use one of the names above.")
		}
	}
	if origin := settings.Sources["devices"].Origin; len(e.devices()) > 0 && len(e.visibleDevices()) == 0 {
		add(finding.Error, "all_devices_hidden", origin, origin+" hides every device, so programs find no platform.", "Loosen or remove that setting.")
	}
	if variable := e.machine.ReplacingVariable(); variable != "" {
		add(finding.Note, "vendors_replaced", variable, variable+" is set, so the usual places are not searched for drivers.", "")
	}
	if index, err := strconv.Atoi(settings.DefaultPlatform); settings.DefaultPlatform != "" && (err != nil || index < 0 || index >= e.platformCount) {
		const variable = "OCL_ICD_DEFAULT_PLATFORM"
		add(finding.Warning, "no_default_platform", variable, variable+" is not the number of a platform, so calls that name none will fail.",
			"Unset it, or use a number that "+ui.Clmux("list")+" shows.")
	}
}

func (e *examination) checkDevices() {
	if len(e.devices()) == 0 {
		f := finding.Finding{Severity: finding.Error, Code: "no_device", Message: "Programs will find no OpenCL device.", Fix: "Mend or enable a driver above, or install one for your hardware."}
		if len(e.Drivers) == 0 {
			f.Code, f.Message = "no_driver", "No driver is registered. Searched: "+strings.Join(registry.VendorFolders(e.machine.Process), ", ")+"."
			f.Fix = "Install your GPU vendor's OpenCL driver, or PoCL for the CPU. Register one that is installed already with: " + ui.Clmux("add", "LIBRARY")
		}
		e.systemFindings = slices.Insert(e.systemFindings, 0, f)
	}
	devices := e.visibleDevices()
	for i, device := range devices {
		for _, earlier := range devices[:i] {
			if evidence := sameDevice(earlier, device); evidence != "" {
				device.driver.add(e.offerRemoval(finding.Finding{
					Severity: finding.Warning, Code: "duplicate_device",
					Message: fmt.Sprintf("%s is listed twice: %s offers it too (%s). Programs that use every device will use it twice.", device.Name, earlier.driver.Name, evidence),
				}, device.driver, "Keep the driver that you prefer. If that is the other,"))
				break
			}
		}
	}
}

// sameDevice says why two devices of different drivers seem to be the same hardware, or returns "".
// Two identical devices of one driver are two cards.
func sameDevice(a, b *Device) string {
	switch x, y := a.found, b.found; {
	case a.driver == b.driver:
		return ""
	case x.PCIAddress != "" && y.PCIAddress != "":
		if x.PCIAddress == y.PCIAddress {
			return "same PCI address, " + x.PCIAddress
		}
		return ""
	case x.UUID != "" && x.UUID == y.UUID:
		return "same UUID"
	case x.Name == y.Name && a.platform.Name == b.platform.Name && (x.UUID == "" || y.UUID == ""):
		return "same platform and device names"
	default:
		return ""
	}
}

// checkLoaders finds out whether programs get clmux at all.
func (e *examination) checkLoaders() {
	reachable := false
	for _, name := range loaderNames {
		found := e.machine.Find(name)
		if len(found) == 0 {
			continue
		}
		first := Loader{Name: name, Path: found[0].Path, Why: found[0].Why, Loader: install.Identify(found[0].Path)}
		e.Loaders = append(e.Loaders, first)
		ours := ""
		for _, candidate := range found {
			if ours == "" && install.Identify(candidate.Path) == install.Ours {
				ours = candidate.Path
			}
		}
		f := finding.Finding{Severity: finding.Warning, Code: "shadowed", Subject: first.Path}
		switch {
		case first.Loader == install.Ours:
		case ours != "":
			f.Message = fmt.Sprintf("%s (%s) comes before clmux at %s, through %s.", first.Path, install.Title(first.Loader), ours, first.Why)
			f.Fix = "Remove that file, or put the folder of clmux before it in the search."
			e.systemFindings = append(e.systemFindings, f)
		case reachable:
			f.Message = fmt.Sprintf("Programs that open %s, as hashcat and OpenCV do, get %s (%s) and bypass clmux.", name, first.Path, install.Title(first.Loader))
			f.Fix = "Replace that file with a link to the clmux library."
			e.systemFindings = append(e.systemFindings, f)
		}
		reachable = reachable || ours != ""
	}
	if !reachable {
		e.systemFindings = append(e.systemFindings, finding.Finding{
			Severity: finding.Note, Code: "not_installed", Subject: install.LibraryName,
			Message: "clmux is not where programs look for a loader, so its settings and translations do not reach them.",
			Fix:     "Install it, or start a program on it:", Command: ui.Clmux("run", "--", "PROGRAM"),
		})
	}
}
