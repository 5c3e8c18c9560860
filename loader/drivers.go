package loader

import (
	"slices"
	"time"

	"clmux/icd"
	"clmux/internal/diag"
	"clmux/internal/dynlib"
	"clmux/internal/skip"
	"clmux/registry"
	"clmux/registry/settings"
)

// driverLoad is one pass over the registered drivers.
type driverLoad struct {
	*Loader
	libraries libraries
	// firstPlatforms holds the origin of each driver, by its first platform.
	firstPlatforms map[uintptr]string
}

// attempt is a Decision in the making. Its Entry names the file that was last tried.
type attempt struct {
	Decision
	registered registry.Entry
	library    dynlib.Library
}

// decide loads what it can, and returns a Decision for each entry.
func (l *Loader) decide(entries []registry.Entry) []Decision {
	load := driverLoad{Loader: l, firstPlatforms: map[uintptr]string{}}
	attempts := make([]attempt, len(entries))
	for i, entry := range entries {
		a := &attempts[i]
		if a.Entry, a.registered = entry, entry; entry.Skip == nil {
			a.run(func() error { return tryFiles(&a.Entry, func() error { return load.handshake(a) }) })
		}
		if !a.isStandalone() {
			l.logDriver(a.Decision)
		}
	}
	decisions := make([]Decision, len(entries))
	for i := range attempts {
		a := &attempts[i]
		if a.isStandalone() {
			l.adoptIfAlone(a, attempts)
			l.logDriver(a.Decision)
		}
		decisions[i] = a.Decision
	}
	return decisions
}

// run records the time and the fault of a step.
func (a *attempt) run(step func() error) {
	began := time.Now()
	err := step()
	if a.LoadTime, a.Entry.Skip = a.LoadTime+time.Since(began), nil; err != nil {
		a.Entry.Skip = skip.From(err, skip.LoadFailed)
	}
}

// isStandalone reports whether the handshake has found an implementation without cl_khr_icd.
func (a *attempt) isStandalone() bool {
	return a.library != 0 && a.Entry.Skip != nil && a.Entry.Skip.Reason == skip.NotAlone
}

func (l *driverLoad) handshake(a *attempt) (err error) {
	l.Log.Print(diag.Drivers, "driver ", a.Entry.Origin, ": trying ", a.Entry.Library)
	l.announce(a.registered, StageLoad)
	if a.library, err = l.open(a); err != nil {
		return err
	}
	l.announce(a.registered, StagePlatforms)
	driver, err := icd.Handshake(a.library, icd.Options{AssumeICDExtension: l.Settings.AssumeICDExtension})
	if err != nil {
		if reason := skip.From(err, skip.LoadFailed).Reason; reason != skip.NotAlone && reason != skip.IsLoader {
			l.libraries.markUnused(a.library)
		}
		return err
	}
	// A wrapper library offers the very platforms of the driver behind it.
	if first, known := l.firstPlatforms[driver.Platforms[0].ID]; known {
		return skip.Because(skip.Duplicate, "it offers the platforms of "+first)
	}
	a.Driver, l.firstPlatforms[driver.Platforms[0].ID] = driver, a.Entry.Origin
	return nil
}

func (l *driverLoad) open(a *attempt) (dynlib.Library, error) {
	for _, path := range l.libraries.unloadNamesakes(a.Entry.Library) {
		l.Log.Print(diag.Drivers, "driver ", a.Entry.Origin, ": closed ", path, ", which has the same name and no platform")
	}
	library, err := l.libraries.open(a.Entry, dynlib.Open)
	if err == nil {
		return library, nil
	}
	if fault := skip.From(err, skip.LoadFailed); fault.Reason == skip.UndefinedSymbol && l.bindsLazily(a.registered) {
		if library, err = l.libraries.open(a.Entry, dynlib.OpenLazily); err == nil {
			a.Undefined = fault.Missing
		}
	}
	return library, err
}

func (l *Loader) bindsLazily(entry registry.Entry) bool {
	return slices.Contains(l.passedLazily, entry) ||
		slices.ContainsFunc(l.Settings.Lazy, func(pattern settings.Pattern) bool { return pattern.MatchesEntry(entry) })
}

// adoptIfAlone serves an implementation without cl_khr_icd, unless another driver has loaded:
// nothing in a handle would say whose it is.
func (l *Loader) adoptIfAlone(a *attempt, all []attempt) {
	if other := slices.IndexFunc(all, func(other attempt) bool { return other.Driver != nil }); other >= 0 {
		a.Entry.Skip.Detail += ", so it cannot be used beside " + all[other].Entry.Origin + "; to use it alone, set " +
			settings.Variable("select") + "=" + a.registered.Names()[0]
		return
	}
	l.announce(a.registered, StagePlatforms)
	a.run(func() (err error) {
		a.Driver, err = icd.Adopt(a.library, func(vendor *icd.Vendor) {
			if l.OnStandalone != nil {
				l.OnStandalone(vendor)
			}
		})
		return err
	})
}
