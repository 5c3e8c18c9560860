package doctor

import (
	"cmp"
	"path/filepath"
	"runtime"
	"slices"
	"sort"

	"clmux/cmd/clmux/internal/diagnosis/finding"
	"clmux/cmd/clmux/internal/diagnosis/survey"
	"clmux/cmd/clmux/internal/diagnosis/trial"
	"clmux/cmd/clmux/internal/shared/ldso"
	"clmux/cmd/clmux/internal/shared/ui"
	"clmux/internal/skip"
)

const preload = "LD_PRELOAD"

// outdated returns the path of the library that lacks a version which the driver needs, or "".
func (c cure) outdated() string {
	if fault := c.outcome.Fault(); fault != nil && fault.Reason == skip.MissingDependency && filepath.IsAbs(fault.Missing) {
		return filepath.Clean(fault.Missing)
	}
	return ""
}

// findBundled returns the library, or else the folders, of the program's own without which a driver gets further; or "".
func (e *examination) findBundled(c cure) (_ string, err error) {
	host := c.request.Host
	if len(host.Libraries)+len(host.SearchPath) == 0 {
		return "", nil
	}
	isBetterWith := func(other trial.Host) bool {
		change := c
		if change.request.Host = other; err == nil {
			change.outcome, err = trial.Run(e.ctx, change.request)
		}
		return err == nil && progressOf(change.outcome) > progressOf(c.outcome)
	}
	if !isBetterWith(trial.Host{}) {
		return "", err
	}
	if library := c.outdated(); library != "" {
		return library, nil
	}
	// Each library comes after those that it needs, so the first ones can be loaded without the rest.
	harmless := sort.Search(len(host.Libraries)+1, func(count int) bool {
		return !isBetterWith(trial.Host{Interpreter: host.Interpreter, Libraries: host.Libraries[:count]})
	}) - 1
	if harmless >= 0 && harmless < len(host.Libraries) {
		return host.Libraries[harmless], err
	}
	return cmp.Or(ui.And(host.SearchPath), host.Interpreter), err
}

// otherCopies returns a change for each copy that could be loaded in place of a library that is in the driver's way.
func (e *examination) otherCopies(c cure) (changes []cure) {
	library := cmp.Or(c.outdated(), c.bundled)
	if library == "" || runtime.GOOS != "linux" {
		return nil
	}
	for _, path := range e.copiesOf(filepath.Base(library), e.foldersNear(c)) {
		if e.machine.CanReplace(path, library) {
			change := c.then("", "load another copy of "+filepath.Base(library)+" in its place", preload+"="+ldso.Preloading(path, c.request.Getenv(preload)))
			change.request.Host.Libraries = slices.DeleteFunc(slices.Clone(c.request.Host.Libraries), func(own string) bool { return own == library })
			changes = append(changes, change)
		}
	}
	return changes
}

func (e *examination) explainBundled(d *diagnosis, c cure) {
	name := filepath.Base(c.bundled)
	d.Severity, d.Code, d.removable = finding.Error, finding.BundledLibrary, d.removable && c.outcome.Death != nil
	d.Message = "It works in other programs, but not in this one, which brings " + c.bundled + ". " + d.Message
	d.Fix = "Get a build of the program with a newer " + name + ", or without one of its own."
	if copies := e.machine.Find(name); runtime.GOOS == "windows" && len(copies) > 0 && e.machine.CanReplace(copies[0].Path, c.bundled) {
		d.Fix, d.Command, d.removable = "Rename that file, so that the program gets the system's copy:", survey.SetAside(c.bundled), false
	}
}
