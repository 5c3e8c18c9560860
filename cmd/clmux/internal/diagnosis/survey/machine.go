// Package survey finds out what a program on this machine will see.
package survey

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"clmux/cmd/clmux/internal/diagnosis/finding"
	"clmux/cmd/clmux/internal/diagnosis/limits"
	"clmux/cmd/clmux/internal/diagnosis/trial"
	"clmux/internal/skip"
	"clmux/loader"
	"clmux/registry"
	"clmux/registry/settings"
)

// Machine is the settings and registrations, as the library would read them.
type Machine struct {
	Program         string
	Process         registry.Process
	Settings        settings.Settings
	Drivers, Layers []registry.Entry
	// Limit is the time that a driver may take over one step.
	Limit time.Duration
	// Host is what TakeOnProgram read of the program, and Findings say what trials cannot imitate.
	Host     Host
	Findings []finding.Finding
	// Raise holds the flags of the limits that each trial raises.
	Raise []string
	// Variables change each trial's environment.
	Variables []string
	// WantsRecords has List fill in Listing.Records.
	WantsRecords bool
}

// KernelLimit is the time allowed for each step of a kernel. It is long because a driver's first build may compile its own library.
const KernelLimit = time.Minute

// Read reads the settings and registrations, and loads no library. A program's name or path brings in its sections of the settings, and its prefix's drivers.
func Read(program string) *Machine {
	m := &Machine{Program: program, Process: trial.Process(program)}
	m.read()
	m.checkImitated()
	m.Limit = m.Settings.ProbeTimeout
	return m
}

func (m *Machine) read() {
	m.Settings = registry.LoadSettings(m.Process)
	policy := loader.Loader{Settings: m.Settings}
	m.Drivers, m.Layers = policy.FindDrivers(m.Process), registry.Layers(m.Process)
	// A driver in a folder that detection does not trust is simply not registered, and the doctor offers to register it.
	m.Drivers = slices.DeleteFunc(m.Drivers, func(entry registry.Entry) bool {
		return entry.Detected != "" && entry.Skip != nil && entry.Skip.Reason == skip.Ignored
	})
}

// With returns the machine as it would be read with a variable set.
func (m *Machine) With(variable, value string) *Machine {
	changed := *m
	changed.Process.LookupEnv = func(name string) (string, bool) {
		if name == variable {
			return value, true
		}
		return m.Process.LookupEnv(name)
	}
	changed.read()
	return &changed
}

// Request returns a trial of some drivers under the machine's settings.
func (m *Machine) Request(drivers ...registry.Entry) trial.Request {
	return trial.Request{
		Drivers: drivers, Program: m.Program, Host: m.Host.forDrivers(drivers), Variables: m.Variables,
		Raise: m.Raise, OpenFiles: limits.OpenFiles(), Describe: true, Record: m.WantsRecords, Limit: m.Limit,
	}
}

// Together loads the drivers and layers in one process, as a program would. Each
// that ends the process is marked as skipped, and the rest are tried again.
func (m *Machine) Together(ctx context.Context, drivers, layers []registry.Entry) (*trial.Result, error) {
	request := m.Request(slices.Clone(drivers)...)
	request.Layers, request.Filter = slices.Clone(layers), true
	return tryUntilNoneDies(ctx, request)
}

func tryUntilNoneDies(ctx context.Context, request trial.Request) (*trial.Result, error) {
	for {
		outcome, err := trial.Run(ctx, request)
		if err != nil || outcome.Death == nil {
			return outcome.Result, err
		}
		if outcome.Death.Stage == trial.StageHost {
			return nil, outcome.Death.Fault()
		}
		suspects := request.Drivers
		if outcome.Death.Layer {
			suspects = request.Layers
		}
		suspects[outcome.Death.Index].Skip = outcome.Death.Fault()
	}
}

// IsChoice reports whether an entry is skipped on purpose, and for no fault. That
// includes an empty file, or a link to /dev/null, that masks another of its name.
func (m *Machine) IsChoice(entry registry.Entry, reason skip.Reason) bool {
	if reason == skip.Empty || reason == skip.NotRegular {
		return slices.ContainsFunc(m.Drivers, func(other registry.Entry) bool {
			return other.File == entry.File && other.Skip != nil && other.Skip.Reason == skip.Masked && other.Origin != entry.Origin
		})
	}
	return slices.Contains([]skip.Reason{skip.Masked, skip.Duplicate, skip.Disabled, skip.NotSelected, skip.NotAlone}, reason)
}

// IsFatal reports whether a reason to skip would have ended or hung a program that did not probe the driver first.
func IsFatal(reason skip.Reason) bool {
	return reason == skip.Crashed || reason == skip.Exited || reason == skip.TimedOut
}

// Name returns what reports call an entry.
func Name(entry registry.Entry) string {
	for _, name := range entry.Names() {
		if name != "" {
			return name
		}
	}
	return entry.Origin
}

// Pattern returns a glob for the settings that matches the entry and, if any
// does, no other driver. It is "" for an entry that has no name.
func (m *Machine) Pattern(entry registry.Entry) string {
	fallback := ""
	for _, name := range append(entry.Names(), entry.Library) {
		pattern := literalPattern(name)
		if name == "" || !pattern.MatchesEntry(entry) {
			continue
		}
		if !slices.ContainsFunc(m.Drivers, func(other registry.Entry) bool {
			masked := other.Skip != nil && other.Skip.Reason == skip.Masked
			same := other.Library == entry.Library && (entry.Library != "" || other.Origin == entry.Origin)
			return !masked && !same && pattern.MatchesEntry(other)
		}) {
			return string(pattern)
		}
		if fallback == "" {
			fallback = string(pattern)
		}
	}
	return fallback
}

// literalPattern puts ? for each character that a glob, a list or the settings file would take for syntax.
func literalPattern(name string) settings.Pattern {
	return settings.Pattern(strings.Map(func(r rune) rune {
		if r <= ' ' || r >= 0x7F || strings.ContainsRune(`*[],#"'`, r) {
			return '?'
		}
		return r
	}, name))
}

// Patterns returns the Pattern of each wanted driver, once.
func (m *Machine) Patterns(wanted func(registry.Entry) bool) []string {
	var patterns []string
	for _, entry := range m.Drivers {
		if pattern := m.Pattern(entry); pattern != "" && wanted(entry) && !slices.Contains(patterns, pattern) {
			patterns = append(patterns, pattern)
		}
	}
	return patterns
}

// NoMatch is the error for a name that matches no driver.
func (m *Machine) NoMatch(name string) error {
	names := m.Patterns(func(registry.Entry) bool { return true })
	if len(names) == 0 {
		return fmt.Errorf("no driver matches %s: none is registered", name)
	}
	return fmt.Errorf("no driver matches %s; the names are %s", name, strings.Join(names, ", "))
}
