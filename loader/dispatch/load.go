package dispatch

import (
	"slices"
	"unsafe"

	"clmux/icd"
	"clmux/internal/cl"
	"clmux/internal/diag"
	"clmux/internal/dynlib"
	"clmux/loader"
	"clmux/loader/builtin"
	"clmux/registry"
)

// Load is one attempt at loading the drivers and layers that are registered for a process. It runs on one thread
// at a time. If a later attempt finds no platform, it keeps no pointer to what it allocated, so that the memory can be reclaimed.
func (d *Dispatcher) Load(process registry.Process) {
	if d.IsLoaded() {
		return
	}
	attempt, isFirst := d.lastBegun.Add(1), !d.HasAttempted()
	d.entered.countEscape()
	// A Go panic runs this, so it is not blamed on a driver. An exception or a longjmp skips it, and is counted by the next attempt.
	defer d.entered.leave()
	if !isFirst {
		d.Log().Print(diag.Drivers, "looking for drivers again, since none had a platform")
	}
	policy := d.readSettings(process)
	if dynlib.IsStatic() && !dynlib.HasDynamicLinker() {
		d.Log().Print(diag.AnyTopic, "no driver can be loaded, because the program is linked with -static; link libc dynamically")
	} else {
		d.loadAll(policy, process, isFirst)
	}
	d.lastFinished.Store(attempt)
}

func (d *Dispatcher) loadAll(policy *loader.Loader, process registry.Process, isFirst bool) {
	// Drivers, layers and other loaders keep pointers into this code, so a plug-in must stay. A linker flag pins the shared library.
	if isFirst && dynlib.IsStatic() {
		dynlib.PinSelf()
	}
	d.startBuiltIns(policy, process)
	found := d.loadDrivers(policy, process, isFirst)
	if found || isFirst {
		d.loadLayers(policy, process)
	}
	if found {
		d.loaded.set(d.Threads)
	}
}

// readSettings also opens the log, unless an earlier attempt has done so.
func (d *Dispatcher) readSettings(process registry.Process) *loader.Loader {
	settings := registry.LoadSettings(process)
	if d.Log() == nil {
		d.log.Store(diag.Open(settings.Debug, settings.Log))
	}
	policy := &loader.Loader{Settings: settings, Log: d.Log(), Held: &d.held}
	policy.LogSettings()
	return policy
}

// startBuiltIns starts the built-in layers, unless an earlier attempt has done so.
func (d *Dispatcher) startBuiltIns(policy *loader.Loader, process registry.Process) {
	if d.BuiltInStack() == nil {
		host := builtin.Host{Settings: policy.Settings, Process: process, Log: d.Log(), System: d.Router.LayerSystem()}
		self := unsafe.Pointer(d)
		host.Drivers = func() []*icd.Driver { return (*Dispatcher)(self).snapshot.Load().Drivers() }
		host.DriverOf = func(handle uint64) *icd.Driver { return (*Dispatcher)(self).driverOf(uintptr(handle)) }
		host.Explain = func(text []byte) { (*Dispatcher)(self).BuiltInStack().Explain(text) }
		d.builtIns.Store(d.BuiltIns.Start(host, &d.Relays, d.Router.NewLayerStubs))
	}
}

// loadDrivers loads and publishes the drivers, and reports whether any has a platform.
func (d *Dispatcher) loadDrivers(policy *loader.Loader, process registry.Process, isFirst bool) bool {
	entries := d.entered.excludeEscapers(policy.FindDrivers(process))
	// A closure that captured d would link the type descriptors of all that it reaches, which native.Make avoids.
	self := unsafe.Pointer(d)
	d.records.Close()
	d.records = policy.Quarantine(process)
	defer d.closeRecords()
	policy.Shield(entries, d.records, dynlib.SharedLibraryPath)
	policy.OnStage = func(entry registry.Entry, _ loader.Stage) {
		d := (*Dispatcher)(self)
		d.entered.enter(entry)
		d.records.Mark(entry)
	}
	// A driver may call clGetPlatformIDs while it is asked for devices, so the platforms are published before they are sorted.
	policy.OnLoaded = func(unsorted *loader.Snapshot) {
		d := (*Dispatcher)(self)
		if len(unsorted.Platforms) > 0 || isFirst {
			d.publishVendors(unsorted.Drivers(), &policy.Settings)
			d.snapshot.Store(&loader.Snapshot{Platforms: slices.Clone(unsorted.Platforms)})
		}
	}
	// The constructor of a driver without cl_khr_icd runs before its calls of its own exports are redirected to
	// itself, so those calls may reach the loader with handles that are not pointers.
	d.isOpeningDrivers.Store(true)
	snapshot := policy.LoadDrivers(entries)
	d.isOpeningDrivers.Store(false)
	// A driver counts as found even if the devices setting hides all of its platforms.
	found := len(snapshot.Drivers()) > 0
	if found {
		d.snapshot.Store(snapshot)
	}
	return found
}

func (d *Dispatcher) driverOf(handle uintptr) *icd.Driver {
	if _, vendor, _ := d.vendorOf(handle, cl.GetContextInfo, cl.InvalidValue); vendor != nil {
		return vendor.Driver
	}
	return nil
}

func (d *Dispatcher) closeRecords() {
	d.records.Unmark()
	d.records.Close()
	d.records = nil
}
