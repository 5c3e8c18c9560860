package doctor

import (
	"cmp"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"clmux/cmd/clmux/internal/shared/ui"
	"clmux/internal/release"
	"clmux/internal/skip"
)

// About holds the versions that a bug report needs.
type About struct {
	Clmux        string                 `json:"clmux"`
	System       string                 `json:"system"`
	Architecture string                 `json:"architecture"`
	Libc         string                 `json:"libc"`
	Program      string                 `json:"program,omitempty"`
	Drivers      ui.List[DriverVersion] `json:"drivers"`
}

// DriverVersion is what is known of one driver's release.
type DriverVersion struct {
	Name string `json:"name"`
	// File is its library with links followed, since the name often holds the release. It is "" if none was found.
	File string `json:"file"`
	// Versions are those of its platforms.
	Versions ui.List[string]        `json:"versions"`
	Devices  ui.List[DeviceVersion] `json:"devices"`
}

// DeviceVersion is what a device says of itself and its driver.
type DeviceVersion struct {
	Name          string `json:"name"`
	Version       string `json:"version"`
	DriverVersion string `json:"driver_version"`
}

func (e *examination) about() About {
	about := About{Clmux: release.Version, System: systemName(e.machine.Root()), Architecture: runtime.GOARCH, Libc: libcName(), Program: e.machine.Host.Path}
	for _, driver := range e.Drivers {
		if driver.Library == "" || driver.Reason == skip.Duplicate || driver.Reason == skip.Masked {
			continue
		}
		version := DriverVersion{Name: driver.Name, File: driver.Path}
		if version.File == "" {
			if found := e.machine.Find(driver.Library); len(found) > 0 {
				version.File = found[0].Path
			}
		}
		if version.File != "" {
			version.File, _ = filepath.EvalSymlinks(version.File)
		}
		for _, platform := range driver.Platforms {
			version.Versions = append(version.Versions, platform.Version)
		}
		for _, device := range driver.devices() {
			version.Devices = append(version.Devices, DeviceVersion{device.Name, device.found.Version, device.found.DriverVersion})
		}
		about.Drivers = append(about.Drivers, version)
	}
	return about
}

func (a About) print(p *ui.Printer) {
	p.Line(ui.Bold.Of("clmux "+a.Clmux), ui.Plain.Of(" for "+a.Architecture))
	fact(p, "system", a.System)
	fact(p, "C library", a.Libc)
	if a.Program != "" {
		fact(p, "program", a.Program)
	}
	for _, driver := range a.Drivers {
		facts := slices.Clone(driver.Versions)
		if driver.File != "" {
			facts = append(facts, filepath.Base(driver.File))
		}
		fact(p, "driver", driver.Name+": "+cmp.Or(strings.Join(strings.Fields(strings.Join(facts, "; ")), " "), "not found"))
		// Identical devices share one line.
		for i, device := range driver.Devices {
			if slices.Index(driver.Devices, device) == i {
				fact(p, "  device", device.Name+": "+device.Version+"; driver "+device.DriverVersion)
			}
		}
	}
}
