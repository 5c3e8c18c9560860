package survey

import (
	"context"
	"slices"

	"clmux/cmd/clmux/internal/devicefile"
	"clmux/cmd/clmux/internal/diagnosis/finding"
	"clmux/cmd/clmux/internal/diagnosis/limits"
	"clmux/cmd/clmux/internal/diagnosis/trial"
	"clmux/cmd/clmux/internal/shared/ui"
	"clmux/internal/cl"
	"clmux/internal/skip"
	"clmux/registry"
	"clmux/registry/settings"
)

// Listing is the report of clmux list.
type Listing struct {
	OK        bool              `json:"ok"`
	Platforms ui.List[Platform] `json:"platforms"`
	Layers    ui.List[Layer]    `json:"layers"`
	Skipped   ui.List[Skipped]  `json:"skipped"`
	Settings  ui.List[Setting]  `json:"settings"`
	// BadSettings are the lines and variables that were invalid, and so ignored.
	BadSettings ui.List[BadSetting] `json:"bad_settings"`
	// Findings say where this listing may differ from what programs see.
	Findings ui.List[finding.Finding] `json:"findings"`
	// Records are for clmux describe.
	Records []devicefile.Platform `json:"-"`

	probing bool
	program string
}

// Source is a registration.
type Source struct {
	Name    string `json:"name"`
	Origin  string `json:"origin"`
	Library string `json:"library"`
	// Detected marks a driver that is installed, but not registered.
	Detected bool `json:"detected,omitempty"`
}

// Platform is a platform that programs see.
type Platform struct {
	Index   int             `json:"index"`
	Name    string          `json:"name"`
	Vendor  string          `json:"vendor"`
	Version string          `json:"version"`
	Default bool            `json:"default"`
	Driver  Source          `json:"driver"`
	Devices ui.List[Device] `json:"devices"`
}

// Device is a device that programs see.
type Device struct {
	Index         int             `json:"index"`
	Name          string          `json:"name"`
	Type          string          `json:"type"`
	Version       string          `json:"version"`
	DriverVersion string          `json:"driver_version"`
	ComputeUnits  uint64          `json:"compute_units"`
	Memory        uint64          `json:"memory_bytes"`
	Extensions    ui.List[string] `json:"extensions"`
}

// Layer is a layer that calls pass through.
type Layer struct {
	Source
	Title string `json:"title"`
}

// Skipped is a driver or layer that programs do not get.
type Skipped struct {
	Source
	Kind   string      `json:"kind"`
	Reason skip.Reason `json:"reason"`
	Detail string      `json:"detail"`
	// Fault is false for what is skipped on purpose, or is of no use on this machine.
	Fault bool `json:"fault"`
	// Quarantined marks a driver that crashes, exits or hangs, and that programs now skip.
	Quarantined bool `json:"quarantined"`
}

// Setting is a setting in force.
type Setting struct {
	Key    string `json:"key"`
	Value  string `json:"value"`
	Origin string `json:"origin"`
}

// BadSetting is a setting that could not be used.
type BadSetting struct {
	Origin string `json:"origin"`
	Reason string `json:"reason"`
}

// List finds the platforms and devices, in the order that programs see them.
func (m *Machine) List(ctx context.Context) (*Listing, error) {
	drivers, isShielded := m.withVerdicts()
	result, err := m.Together(ctx, drivers, m.Layers)
	if err != nil {
		return nil, err
	}
	listing := &Listing{Settings: m.SettingsInForce(), probing: m.Settings.Probe, program: m.Program}
	for i, found := range result.Platforms {
		platform := Platform{
			Index: i, Name: found.Name, Vendor: found.Vendor, Version: found.Version, Default: found.Default,
			Driver: SourceOf(m.Drivers[found.Driver]),
		}
		records := devicefile.Platform{Record: found.Record}
		for _, device := range found.Devices {
			platform.Devices, records.Devices = append(platform.Devices, deviceOf(device)), append(records.Devices, device.Record)
		}
		listing.Platforms, listing.Records = append(listing.Platforms, platform), append(listing.Records, records)
	}
	for i, driver := range result.Drivers {
		if listing.addSkipped(m, "driver", m.Drivers[i], driver.Skip); driver.Skip != nil {
			skipped := &listing.Skipped[len(listing.Skipped)-1]
			skipped.Fault = skipped.Fault && m.WhyHarmless(m.Drivers[i], driver.Skip, listing.hasDevice()) == ""
			if skipped.Quarantined = isShielded[i] && IsFatal(skipped.Reason); skipped.Quarantined && drivers[i].Skip == nil {
				skipped.Detail += "; quarantined, since a program has died in it"
			}
		}
	}
	for i, layer := range result.Layers {
		if listing.addSkipped(m, "layer", m.Layers[i], layer.Skip); layer.Skip == nil {
			listing.Layers = append(listing.Layers, Layer{Source: SourceOf(m.Layers[i]), Title: layer.Name})
		}
	}
	for _, problem := range m.Settings.Problems {
		listing.BadSettings = append(listing.BadSettings, BadSetting(problem))
	}
	listing.OK = listing.hasDevice() && len(listing.BadSettings) == 0 && !slices.ContainsFunc(listing.Skipped, Skipped.isFault)
	listing.Findings = m.Findings
	if tight := limits.Tight(); !listing.OK && len(tight) > 0 {
		listing.Findings = append(listing.Findings, SuspectLimits(tight))
	}
	listing.OK = listing.OK && finding.Healthy(listing.Findings)
	return listing, nil
}

func (l *Listing) addSkipped(m *Machine, kind string, entry registry.Entry, fault *skip.Error) {
	if fault != nil {
		l.Skipped = append(l.Skipped, Skipped{
			Source: SourceOf(entry), Kind: kind, Reason: fault.Reason, Detail: fault.Detail, Fault: !m.IsChoice(entry, fault.Reason),
		})
	}
}

func (l *Listing) hasDevice() bool {
	return slices.ContainsFunc(l.Platforms, func(p Platform) bool { return len(p.Devices) > 0 })
}

func (s Skipped) isFault() bool { return s.Fault }

// SourceOf describes a registration.
func SourceOf(entry registry.Entry) Source {
	return Source{Name: Name(entry), Origin: entry.Origin, Library: entry.Library, Detected: entry.Detected != ""}
}

// SettingsInForce returns the settings that a file or variable gives.
func (m *Machine) SettingsInForce() []Setting {
	var inForce []Setting
	for _, key := range settings.Keys {
		if source, set := m.Settings.Sources[key]; set {
			inForce = append(inForce, Setting(source))
		}
	}
	return inForce
}

func deviceOf(d trial.Device) Device {
	return Device{
		Index: d.Index, Name: d.Name, Type: TypeName(d.Type), Version: d.Version, DriverVersion: d.DriverVersion,
		ComputeUnits: d.ComputeUnits, Memory: d.Memory, Extensions: d.Extensions,
	}
}

// TypeName returns the name that the devices setting uses for a device's type.
func TypeName(bits uint64) string {
	switch {
	case bits&cl.DeviceTypeGPU != 0:
		return "gpu"
	case bits&cl.DeviceTypeCPU != 0:
		return "cpu"
	case bits&cl.DeviceTypeAccelerator != 0:
		return "accelerator"
	case bits&cl.DeviceTypeCustom != 0:
		return "custom"
	default:
		return "unknown"
	}
}

// HasDoubles reports whether a device's extensions claim double precision.
func HasDoubles(extensions []string) bool {
	return slices.Contains(extensions, "cl_khr_fp64") || slices.Contains(extensions, "cl_amd_fp64")
}

// SuspectLimits is the finding for limits that have not been ruled out as the cause of a driver's failure.
func SuspectLimits(tight []limits.Limit) finding.Finding {
	f := finding.Finding{
		Severity: finding.Warning, Code: finding.Limit, Subject: "ulimit " + tight[0].Flag,
		Message: "Here " + limits.Describe(tight) + ". That may be why a driver fails.",
		Fix:     "Try again from a session without that. A login script, limits.conf, a service's unit or a job scheduler may have set it.",
	}
	if tight[0].Flag == "-v" {
		f.Message += " NVIDIA's reserves over 8 GB. The tool itself takes over 1 GiB, which a program would not."
	}
	return f
}
