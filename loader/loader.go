// Package loader is the policy: which drivers and layers load, and in what
// order programs see platforms. It yields one Snapshot, which never changes.
package loader

import (
	"runtime"
	"strconv"
	"time"

	"clmux/icd"
	"clmux/internal/diag"
	"clmux/internal/dynlib"
	"clmux/internal/skip"
	"clmux/registry"
	"clmux/registry/settings"
)

// Stage is a step of taking on a driver.
type Stage string

// The stages, in order.
const (
	StageLoad      Stage = "load"
	StagePlatforms Stage = "platforms"
	StageDevices   Stage = "devices"
)

// Loader loads drivers and layers.
type Loader struct {
	Settings settings.Settings
	Log      *diag.Log
	// OnStage, if set, hears of each step before the driver's code runs it.
	OnStage func(registry.Entry, Stage)
	// OnLoaded, if set, is lent the platforms in search order, before any driver is asked for devices.
	OnLoaded func(*Snapshot)
}

// Decision is what became of one registered driver.
type Decision struct {
	// Entry.Skip says why Driver is nil.
	Entry    registry.Entry
	Driver   *icd.Driver
	LoadTime time.Duration
}

// Platform is a platform as programs see it.
type Platform struct {
	*icd.Platform
	Entry registry.Entry
	// Visible are the devices that the devices setting admits; nil without that setting.
	Visible []Device
}

// Snapshot is the outcome of loading the drivers.
type Snapshot struct {
	Platforms []Platform
	// Default stands in for a NULL platform. It is nil if there is none.
	Default   *icd.Platform
	Decisions []Decision
}

// Drivers returns the drivers that were loaded.
func (s *Snapshot) Drivers() []*icd.Driver {
	var drivers []*icd.Driver
	for _, decision := range s.Decisions {
		if decision.Driver != nil {
			drivers = append(drivers, decision.Driver)
		}
	}
	return drivers
}

// LoadDrivers loads the entries that are not marked as skipped. It runs them
// on the calling thread, which may hold the dynamic linker's lock.
func (l *Loader) LoadDrivers(entries []registry.Entry) *Snapshot {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	snapshot, seen := &Snapshot{}, origins{}
	for _, entry := range entries {
		decision := l.loadDriver(entry, seen)
		l.logDecision("driver", decision.Entry, decision.LoadTime)
		if decision.Driver != nil {
			l.logPlatforms(decision)
			for _, platform := range decision.Driver.Platforms {
				snapshot.Platforms = append(snapshot.Platforms, Platform{Platform: platform, Entry: entry})
			}
		}
		snapshot.Decisions = append(snapshot.Decisions, decision)
	}
	if l.OnLoaded != nil {
		l.OnLoaded(snapshot)
	}
	l.sortPlatforms(snapshot.Platforms)
	snapshot.Platforms = l.filterDevices(snapshot.Platforms)
	snapshot.Default = l.defaultPlatform(snapshot.Platforms)
	l.logOrder(snapshot.Platforms)
	return snapshot
}

func (l *Loader) loadDriver(entry registry.Entry, seen origins) Decision {
	decision := Decision{Entry: entry}
	if entry.Skip != nil {
		return decision
	}
	l.Log.Print(diag.Drivers, "driver ", entry.Origin, ": trying ", entry.Library)
	began := time.Now()
	driver, err := l.openDriver(entry, seen)
	if decision.Driver, decision.LoadTime = driver, time.Since(began); err != nil {
		decision.Entry.Skip = skip.From(err, skip.LoadFailed)
	}
	return decision
}

func (l *Loader) openDriver(entry registry.Entry, seen origins) (*icd.Driver, error) {
	l.announce(entry, StageLoad)
	library, err := seen.open(entry)
	if err != nil {
		return nil, err
	}
	// A library that fails the handshake stays loaded: it may have started threads.
	l.announce(entry, StagePlatforms)
	driver, err := icd.Handshake(library, icd.Options{AssumeICDExtension: l.Settings.AssumeICDExtension})
	if err != nil {
		return nil, err
	}
	// A wrapper library offers the very platforms of the driver behind it.
	if first, known := seen[driver.Platforms[0].ID]; known {
		return nil, skip.Because(skip.Duplicate, "it offers the platforms of "+first)
	}
	seen[driver.Platforms[0].ID] = entry.Origin
	return driver, nil
}

func (l *Loader) announce(entry registry.Entry, stage Stage) {
	if l.OnStage != nil {
		l.OnStage(entry, stage)
	}
}

// defaultPlatform follows ocl-icd: a wrong choice leaves no default, and not another platform.
func (l *Loader) defaultPlatform(platforms []Platform) *icd.Platform {
	choice := l.Settings.DefaultPlatform
	index, err := strconv.Atoi(choice)
	if (choice == "" || err == nil) && index >= 0 && index < len(platforms) {
		return platforms[index].Platform
	}
	if choice != "" {
		l.Log.Print(diag.Drivers, "OCL_ICD_DEFAULT_PLATFORM: ", choice, " is not the number of one of the ",
			strconv.Itoa(len(platforms)), " platforms, counted from 0, so there is no default platform")
	}
	return nil
}

// origins holds the entry that first named each library or platform handle.
type origins map[uintptr]string

func (o origins) open(entry registry.Entry) (dynlib.Library, error) {
	library, err := dynlib.Open(entry.Library)
	if err != nil {
		return 0, err
	}
	if first, known := o[uintptr(library)]; known {
		library.Close()
		return 0, skip.Because(skip.Duplicate, entry.Library+" is the library of "+first)
	}
	o[uintptr(library)] = entry.Origin
	return library, nil
}
