// Package doctor tests the drivers and the machine, and says how to fix what it finds.
package doctor

import (
	"context"
	"slices"
	"time"

	"clmux/cmd/clmux/internal/finding"
	"clmux/cmd/clmux/internal/kernel"
	"clmux/cmd/clmux/internal/survey"
	"clmux/cmd/clmux/internal/trial"
	"clmux/cmd/clmux/internal/ui"
	"clmux/internal/skip"
	"clmux/registry"
)

// Report is the report of clmux doctor.
type Report struct {
	OK       bool                    `json:"ok"`
	Drivers  ui.List[*Entry]         `json:"drivers"`
	Layers   ui.List[*Entry]         `json:"layers"`
	Settings ui.List[survey.Setting] `json:"settings"`
	Loaders  ui.List[Loader]         `json:"loaders"`
	// Findings are all of them: those of the entries, the settings and the system.
	Findings ui.List[finding.Finding] `json:"findings"`

	// Verbose has Print name every unavailable function.
	Verbose                          bool `json:"-"`
	settingsFindings, systemFindings []finding.Finding
}

// Entry is what became of a driver or layer.
type Entry struct {
	survey.Source
	Loaded bool `json:"loaded"`
	// Reason, Detail and Missing are of an entry that did not load.
	Reason  skip.Reason `json:"reason,omitempty"`
	Detail  string      `json:"detail,omitempty"`
	Missing string      `json:"missing,omitempty"`
	// The rest are of a driver that loaded.
	Path      string      `json:"path,omitempty"`
	LoadTime  float64     `json:"load_ms,omitempty"`
	Signals   []string    `json:"signals,omitempty"`
	Platforms []*Platform `json:"platforms,omitempty"`

	registration registry.Entry
	isLayer      bool
	// crashes marks a driver that has crashed, exited or hung, and so is left out of the tests of all drivers together.
	crashes  bool
	findings []finding.Finding
}

// Platform is one of a driver's platforms.
type Platform struct {
	Name        string           `json:"name"`
	Version     string           `json:"version"`
	Translated  ui.List[string]  `json:"translated"`
	Unavailable ui.List[Missing] `json:"unavailable"`
	Devices     ui.List[*Device] `json:"devices"`
}

// Missing is a function that gives CL_INVALID_OPERATION.
type Missing struct {
	Function string `json:"function"`
	Why      string `json:"why"`
	// Claimed marks a core function of the version that the platform claims.
	Claimed bool `json:"claimed"`
}

// Device is one of a platform's devices.
type Device struct {
	Name   string `json:"name"`
	Type   string `json:"type"`
	Hidden bool   `json:"hidden"`
	// Kernels holds passed, failed, unsupported or untested for each kernel.
	Kernels map[kernel.Name]string `json:"kernels"`

	found    trial.Device
	driver   *Entry
	platform *Platform
}

// Loader is the library that programs get under one name.
type Loader struct {
	Name   string `json:"name"`
	Path   string `json:"path"`
	Why    string `json:"why"`
	Loader string `json:"loader"`
}

// examination is one run of the doctor.
type examination struct {
	*Report
	ctx      context.Context
	machine  *survey.Machine
	progress *ui.Progress
	// buildLimit is the time allowed for each step of a kernel.
	buildLimit time.Duration
	// platformCount is how many programs see.
	platformCount int
}

// Examine runs every test. An error is the tool's own, never a driver's.
func Examine(ctx context.Context, machine *survey.Machine, buildLimit time.Duration, progress *ui.Progress) (*Report, error) {
	e := &examination{Report: &Report{Settings: machine.SettingsInForce()}, ctx: ctx, machine: machine, progress: progress, buildLimit: buildLimit}
	for _, entry := range machine.Drivers {
		e.Drivers = append(e.Drivers, &Entry{Source: survey.SourceOf(entry), registration: entry})
	}
	for _, entry := range machine.Layers {
		e.Layers = append(e.Layers, &Entry{Source: survey.SourceOf(entry), registration: entry, isLayer: true})
	}
	for _, step := range []func() error{e.tryAlone, e.tryTogether, e.testKernels, e.testKernelsTogether, e.findUnregistered} {
		if err := step(); err != nil {
			return nil, err
		}
	}
	e.checkSettings()
	e.checkDevices()
	e.checkDeviceNodes()
	e.checkLoaders()
	for _, entry := range slices.Concat(e.Drivers, e.Layers) {
		e.Findings = append(e.Findings, entry.findings...)
	}
	e.Findings = slices.Concat(e.Findings, e.settingsFindings, e.systemFindings)
	e.OK = finding.Healthy(e.Findings)
	return e.Report, nil
}

func (e *examination) runAll(activity string, requests []trial.Request, concurrency trial.Concurrency) ([]trial.Outcome, error) {
	e.progress.Begin(activity, len(requests))
	return trial.RunAll(e.ctx, requests, concurrency, e.progress.Advance)
}

func (e *Entry) add(f finding.Finding) {
	f.Subject = e.Name
	e.findings = append(e.findings, f)
}

// devices returns those of the drivers that loaded.
func (r *Report) devices() []*Device {
	var devices []*Device
	for _, driver := range r.Drivers {
		for _, platform := range driver.Platforms {
			devices = append(devices, platform.Devices...)
		}
	}
	return devices
}

func (r *Report) visibleDevices() []*Device {
	return slices.DeleteFunc(r.devices(), func(d *Device) bool { return d.Hidden })
}
