// Package doctor tests the drivers and the machine, and says how to fix what it finds.
package doctor

import (
	"context"
	"slices"
	"time"

	"clmux/cmd/clmux/internal/diagnosis/check"
	"clmux/cmd/clmux/internal/diagnosis/finding"
	"clmux/cmd/clmux/internal/diagnosis/kernel"
	"clmux/cmd/clmux/internal/diagnosis/known"
	"clmux/cmd/clmux/internal/diagnosis/survey"
	"clmux/cmd/clmux/internal/diagnosis/trial"
	"clmux/cmd/clmux/internal/shared/ui"
	"clmux/internal/cl"
	"clmux/internal/skip"
	"clmux/registry"
)

// Report is the report of clmux doctor.
type Report struct {
	About    About                   `json:"about"`
	OK       bool                    `json:"ok"`
	Drivers  ui.List[*Entry]         `json:"drivers"`
	Layers   ui.List[*Entry]         `json:"layers"`
	Settings ui.List[survey.Setting] `json:"settings"`
	Loaders  ui.List[Loader]         `json:"loaders"`
	// FirstPlatform is absent if programs get none.
	FirstPlatform *FirstPlatform `json:"first_platform,omitempty"`
	GPUs          ui.List[*GPU]  `json:"gpus"`
	// Findings are all of them: those of the entries, the settings, the GPUs and the system.
	Findings ui.List[finding.Finding] `json:"findings"`

	// Verbose has Print name every unavailable function and every unopened file.
	Verbose                                                      bool `json:"-"`
	settingsFindings, orderFindings, gpuFindings, systemFindings []finding.Finding
}

// Entry is the report on one driver or layer.
type Entry struct {
	survey.Source
	Loaded bool `json:"loaded"`
	// Reason, Detail and Missing are set for an entry that did not load.
	Reason  skip.Reason `json:"reason,omitempty"`
	Detail  string      `json:"detail,omitempty"`
	Missing string      `json:"missing,omitempty"`
	// Quarantined marks a driver that crashes, exits or hangs, and that programs now skip.
	Quarantined bool `json:"quarantined,omitempty"`
	// Stages and Output are set for a driver that was tried and did not end its process.
	Stages *Stages  `json:"stage_ms,omitempty"`
	Output []string `json:"output,omitempty"`
	// Unopened is set for a driver that loads and fails, if no fix was found.
	Unopened []Unopened `json:"unopened,omitempty"`
	// The rest are set for a driver that loaded.
	Path      string      `json:"path,omitempty"`
	LoadTime  float64     `json:"load_ms,omitempty"`
	Signals   []string    `json:"signals,omitempty"`
	Platforms []*Platform `json:"platforms,omitempty"`

	registration registry.Entry
	isLayer      bool
	// crashes marks a driver that has crashed, exited or hung, and so is left out of the tests of all drivers together.
	crashes  bool
	findings []*diagnosis
	// alone is the outcome of the driver's trial in a process of its own. It is nil if there was none, or if its failure is already explained.
	alone *trial.Outcome
	// failedKernels are those whose cause is still to be found.
	failedKernels []failedKernel
}

// Stages are the milliseconds that a driver takes to be opened, to list its platforms and to list their devices.
type Stages struct {
	Open      float64 `json:"open"`
	Platforms float64 `json:"platforms"`
	Devices   float64 `json:"devices"`
}

// diagnosis is a finding whose fix may depend on what the other drivers turn out to offer.
type diagnosis struct {
	finding.Finding
	// removable marks a finding that can be fixed by leaving its driver or layer out.
	removable bool
	// lacking is an extension that the device lacks, by which the devices setting could select other devices.
	lacking string
	// device is the one that lacks it.
	device *Device
	// lacksFile marks a finding that names a file from the table of needs.
	lacksFile bool
	// givesGPU marks one whose fix gave a GPU in its trial.
	givesGPU bool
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
	Name       string `json:"name"`
	Type       string `json:"type"`
	Hidden     bool   `json:"hidden"`
	PCIAddress string `json:"pci_address,omitempty"`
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
	// Implementation marks a library that has platforms of its own, and loads no driver.
	Implementation bool `json:"implementation,omitempty"`
	// BuiltIn marks the program, or one of its libraries, if it has clmux linked in.
	BuiltIn bool `json:"built_in,omitempty"`
}

// examination is one run of the doctor.
type examination struct {
	*Report
	ctx      context.Context
	machine  *survey.Machine
	progress *ui.Progress
	// buildLimit is the time allowed for each step of a kernel.
	buildLimit time.Duration

	// program is what check says of the program. It is empty if there is none, or it cannot be read.
	program *check.Report
	// other is the library that programs get in place of clmux, or nil.
	other *survey.Loader
	// implementations are the files with a loader's name that are whole implementations.
	implementations []candidate
	// together is the result of loading togetherDrivers in one process.
	together        *trial.Result
	togetherDrivers []*Entry
	// seen are the platforms that programs get from their loader, in order.
	seen []trial.Platform
	// underLimit is set if a resource limit that cannot be raised may be the cause of failures.
	underLimit bool
	// forbiddenNodes are the device files that the user may not open.
	forbiddenNodes []string
	scratch        *scratch
}

// Examine runs every test. An error is the tool's own, never a driver's.
func Examine(ctx context.Context, machine *survey.Machine, buildLimit time.Duration, progress *ui.Progress) (*Report, error) {
	e := &examination{Report: &Report{Settings: machine.SettingsInForce()}, ctx: ctx, machine: machine, progress: progress, buildLimit: buildLimit}
	e.scratch = new(scratch)
	defer e.scratch.remove()
	e.program = e.readProgram(machine.Root())
	if other, isOther := machine.OtherLoader(); isOther && !e.program.RunsOnBuiltIn() {
		e.other = &other
	}
	if err := inTurn(
		e.settleDetection, e.findImplementations, e.testDrivers, e.checkLimits, e.explainDrivers, e.reviewQuarantine, e.checkDuplicates,
		e.askOtherLoader, e.checkOrder, e.checkSettings, e.findUnregistered, e.checkSystem, e.checkGPUs, e.offerRemovals, e.qualifyTrials,
	); err != nil {
		return nil, err
	}
	e.Findings = e.allFindings()
	e.About, e.OK = e.about(), finding.Healthy(e.Findings)
	return e.Report, nil
}

func (r *Report) allFindings() []finding.Finding {
	var all []finding.Finding
	for _, entry := range slices.Concat(r.Drivers, r.Layers) {
		all = append(all, entry.allFindings()...)
	}
	return slices.Concat(all, r.settingsFindings, r.orderFindings, r.gpuFindings, r.systemFindings)
}

func inTurn(steps ...func() error) error {
	for _, step := range steps {
		if err := step(); err != nil {
			return err
		}
	}
	return nil
}

func (e *examination) testDrivers() error {
	for _, entry := range e.machine.Drivers {
		entry = e.asLoaderInUseReads(entry)
		e.Drivers = append(e.Drivers, &Entry{Source: survey.SourceOf(entry), registration: entry})
	}
	for _, entry := range e.machine.Layers {
		e.Layers = append(e.Layers, &Entry{Source: survey.SourceOf(entry), registration: entry, isLayer: true})
	}
	return inTurn(e.tryAlone, e.tryTogether, e.testKernels, e.testKernelsTogether)
}

func (e *examination) runAll(activity string, requests []trial.Request, concurrency trial.Concurrency) ([]trial.Outcome, error) {
	e.progress.Begin(activity, len(requests))
	return trial.RunAll(e.ctx, requests, concurrency, e.progress.Advance)
}

func (e *Entry) add(f finding.Finding) *diagnosis {
	f.Subject = e.Name
	e.findings = append(e.findings, &diagnosis{Finding: f})
	return e.findings[len(e.findings)-1]
}

func (e *Entry) addRemovable(f finding.Finding) { e.add(f).removable = true }

func (e *Entry) allFindings() []finding.Finding {
	var all []finding.Finding
	for _, d := range e.findings {
		all = append(all, d.Finding)
	}
	return all
}

func (e *Entry) devices() []*Device {
	var devices []*Device
	for _, platform := range e.Platforms {
		devices = append(devices, platform.Devices...)
	}
	return devices
}

// works reports whether a device has not failed the integer kernel, and its driver does not crash, exit or hang.
func (d *Device) works() bool { return !d.driver.crashes && d.Kernels[kernel.Integers] != failed }

func (e *Entry) workingDevices() int {
	return len(slices.DeleteFunc(e.devices(), func(d *Device) bool { return !d.works() }))
}

func (e *examination) othersWork(driver *Entry) bool {
	return slices.ContainsFunc(e.Drivers, func(other *Entry) bool { return other != driver && other.workingDevices() > 0 })
}

// devices returns those of the drivers that loaded.
func (r *Report) devices() []*Device {
	var devices []*Device
	for _, driver := range r.Drivers {
		devices = append(devices, driver.devices()...)
	}
	return devices
}

func (r *Report) visibleDevices() []*Device {
	return slices.DeleteFunc(r.devices(), func(d *Device) bool { return d.Hidden })
}

// known returns the driver's row in the table of vendors' drivers, or nil.
func (e *Entry) known() *known.Driver {
	var platforms []string
	for _, platform := range e.Platforms {
		platforms = append(platforms, platform.Name)
	}
	return known.Identify(e.Library, platforms...)
}

func (e *Entry) isFatal() bool { return e.crashes || survey.IsFatal(e.Reason) }

// platformsOf runs a trial, and returns no platforms if the child crashes, exits or hangs.
func (e *examination) platformsOf(request trial.Request) ([]trial.Platform, error) {
	outcome, err := trial.Run(e.ctx, request)
	if err != nil || outcome.Death != nil {
		return nil, err
	}
	return outcome.Result.Platforms, nil
}

// isGPU is false for a simulator such as Oclgrind, which claims every type.
func isGPU(device trial.Device) bool {
	return device.Type&(cl.DeviceTypeGPU|cl.DeviceTypeCPU) == cl.DeviceTypeGPU
}

func (e *examination) hasGPU() bool {
	return slices.ContainsFunc(e.devices(), func(d *Device) bool { return isGPU(d.found) })
}
