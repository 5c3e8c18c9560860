package doctor

import (
	"strings"
	"time"

	"clmux/cmd/clmux/internal/finding"
	"clmux/cmd/clmux/internal/survey"
	"clmux/cmd/clmux/internal/trial"
	"clmux/internal/skip"
)

// tryAlone gives each driver a process of its own, from loading to exit.
func (e *examination) tryAlone() error {
	var tried []*Entry
	var requests []trial.Request
	for _, driver := range e.Drivers {
		if fault := driver.registration.Skip; fault != nil {
			e.skip(driver, fault, "")
			continue
		}
		request := e.machine.Request(driver.registration)
		request.Exit = true
		tried, requests = append(tried, driver), append(requests, request)
	}
	// One at a time, so that they do not slow each other and distort the load times.
	outcomes, err := e.runAll("Loading each driver", requests, trial.Concurrency{Slots: 1, SlotTimeout: time.Second})
	if err != nil {
		return err
	}
	for i, outcome := range outcomes {
		switch driver, death := tried[i], outcome.Death; {
		case outcome.Result == nil:
			e.skip(driver, death.Fault(), death.Output)
		case outcome.Result.Drivers[0].Skip != nil:
			e.skip(driver, outcome.Result.Drivers[0].Skip, "")
		default:
			e.recordLoaded(driver, outcome.Result)
			if death != nil {
				driver.crashes = true
				driver.add(e.deathFinding(driver, death.Fault(), death.Output))
			}
		}
	}
	return nil
}

// skip records why an entry did not load, and discards what was recorded of it before.
func (e *examination) skip(entry *Entry, fault *skip.Error, output string) {
	*entry = Entry{
		Source: entry.Source, registration: entry.registration, isLayer: entry.isLayer,
		Reason: fault.Reason, Detail: fault.Detail, Missing: fault.Missing,
	}
	if survey.IsFatal(fault.Reason) {
		entry.add(e.deathFinding(entry, fault, output))
	} else {
		entry.add(e.skipFinding(entry, fault))
	}
}

func (e *examination) recordLoaded(driver *Entry, result *trial.Result) {
	loaded := result.Drivers[0]
	driver.Loaded, driver.Path, driver.Signals = true, loaded.Path, result.Signals
	driver.LoadTime = float64(loaded.LoadTime.Microseconds()) / 1000
	if loaded.Undefined != "" {
		driver.add(finding.Finding{
			Severity: finding.Note, Code: "bound_lazily", Fix: "Update it together with whatever should define that.",
			Message: "It is bound lazily, since " + loaded.Undefined + " is undefined. A call of that would end the program.",
		})
	}
	for _, reason := range loaded.Rejected {
		f := finding.Finding{Severity: finding.Warning, Code: "platform_rejected", Message: "Its " + reason + "."}
		driver.add(e.offerRemoval(f, driver, "Update the driver, or"))
	}
	for _, found := range result.Platforms {
		platform := &Platform{Name: found.Name, Version: found.Version}
		for _, gap := range found.Gaps {
			if gap.Translated {
				platform.Translated = append(platform.Translated, gap.Function)
			} else {
				platform.Unavailable = append(platform.Unavailable, Missing{gap.Function, gap.Why, gap.Claimed})
			}
		}
		for _, device := range found.Devices {
			platform.Devices = append(platform.Devices, &Device{
				Name: device.Name, Type: survey.TypeName(device.Type), Kernels: untestedKernels(),
				found: device, driver: driver, platform: platform,
			})
		}
		if len(found.Devices) == 0 {
			driver.add(e.noDevicesFinding(driver, found.Name))
		}
		driver.Platforms = append(driver.Platforms, platform)
	}
}

func (e *examination) noDevicesFinding(driver *Entry, platform string) finding.Finding {
	f := finding.Finding{Severity: finding.Note, Code: "no_devices", Message: platform + " has no device on this machine."}
	if strings.EqualFold(platform, "rusticl") && e.machine.Process.Getenv("RUSTICL_ENABLE") == "" {
		f.Message = "rusticl has no device. Most builds show one only when RUSTICL_ENABLE names its Mesa driver: radeonsi, iris, nouveau or llvmpipe."
	}
	return e.offerRemoval(f, driver, "If you do not need it, programs start sooner when you")
}
