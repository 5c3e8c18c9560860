package survey

import (
	"context"
	"fmt"
	"maps"
	"runtime"
	"slices"
	"strings"

	"clmux/cmd/clmux/internal/diagnosis/finding"
	"clmux/cmd/clmux/internal/diagnosis/trial"
	"clmux/registry"
)

// Host is the program that trials imitate. It is zero if no program was given.
type Host struct {
	trial.Host
	Path, Architecture string
	// Loader is the loader that the program links, or names for dlopen, if any.
	Loader Found

	// A child imitates the program's RPATH with LD_LIBRARY_PATH. The dynamic linker ignores an RPATH for a driver that has a
	// RUNPATH, but not LD_LIBRARY_PATH, so forDrivers must leave the path out for such drivers. These sets hold, by library,
	// the drivers that get something from the RPATH, and those that have a RUNPATH.
	usesRPath, hasRunPath map[string]bool
}

func (h Host) forDrivers(drivers []registry.Entry) trial.Host {
	anyIn := func(set map[string]bool) bool {
		return slices.ContainsFunc(drivers, func(driver registry.Entry) bool { return set[driver.Library] })
	}
	if anyIn(h.hasRunPath) && !anyIn(h.usesRPath) && h.Interpreter == "" {
		h.SearchPath = nil
	}
	return h.Host
}

// TakeOnProgram reads the program, so that every later trial has its libraries and search path.
// It leaves out those libraries that do not work without the program itself.
func (m *Machine) TakeOnProgram(ctx context.Context) error {
	if m.Program == "" {
		return nil
	}
	untried := func(severity finding.Severity, message, fix string) {
		m.Findings = append(m.Findings, finding.Finding{Severity: severity, Code: finding.ProgramUntried, Subject: m.Program, Message: message, Fix: fix})
	}
	path := m.Process.Executable()
	if path == "" {
		untried(finding.Note, "There is no program "+m.Program+", so only its sections of the settings apply.", "Give its path.")
		return nil
	}
	host, err := m.readHost(path)
	switch {
	case err != nil:
		untried(finding.Note, "The libraries of "+path+" cannot be read: "+err.Error()+".", "For a script, name its interpreter, or the program that it starts.")
		return nil
	case host.Architecture != runtime.GOARCH:
		untried(finding.Warning, fmt.Sprintf("%s is for %s, and there is no clmux tool for that here that runs. This report is for %s programs.", path, host.Architecture, runtime.GOARCH),
			"Unpack clmux's archive for "+host.Architecture+", and run its tool or put that on PATH.")
		return nil
	}
	var failures []string
	for m.Host = host; ; {
		outcome, err := trial.Run(ctx, m.Request())
		switch death := outcome.Death; {
		case err != nil && ctx.Err() == nil && (m.Host.Interpreter != "" || len(m.Host.SearchPath) > 0):
			untried(finding.Warning, "The tool cannot start with the dynamic linker and search path of "+path+", so drivers were tried as for an ordinary program.", "")
			m.Host.Host = trial.Host{}
			return nil
		case err != nil:
			return err
		case death != nil:
			failures = append(failures, m.Host.Libraries[death.Index]+": "+death.Fault().Error())
			m.Host.Libraries = slices.Delete(m.Host.Libraries, death.Index, death.Index+1)
			continue
		}
		unloaded := outcome.Result.Unloaded
		m.Host.Libraries = slices.DeleteFunc(m.Host.Libraries, func(path string) bool { return unloaded[path] != "" })
		if failures = append(failures, slices.Sorted(maps.Values(unloaded))...); len(failures) > 0 {
			untried(finding.Note, "Some of the program's libraries do not load without it, so drivers were tried without them.", "")
			m.Findings[len(m.Findings)-1].Output = finding.LastLines(strings.Join(failures, "\n"))
		}
		return nil
	}
}
