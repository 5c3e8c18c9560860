package dispatch

import (
	"slices"
	"sync/atomic"
	"unsafe"

	"clmux/internal/cl"
	"clmux/internal/diag"
	"clmux/internal/dynlib"
	"clmux/loader"
	"clmux/loader/observe"
	"clmux/registry"
)

// Load loads the drivers and layers that are registered for a process. It runs on
// one thread at a time, and again only after it was cut short.
func (d *Dispatcher) Load(process registry.Process) {
	// A panic is no driver's doing, and runs this. An exception or a longjmp does not.
	defer d.aborted.leave()
	settings := registry.LoadSettings(process)
	if d.Log() == nil {
		d.log.Store(diag.Open(settings.Debug, settings.Log))
	}
	policy := loader.Loader{Settings: settings, Log: d.Log(), OnStage: d.aborted.enter}
	policy.LogSettings()
	if d.Observer() == nil && observe.IsWanted(settings) {
		atomic.StorePointer(&d.observer, unsafe.Pointer(observe.New(d.Router.ObserverHooks(), settings, process, d.Log())))
	}

	d.aborted.countLast()
	entries := d.aborted.exclude(policy.Choose(registry.Drivers(process)))
	if settings.Probe {
		policy.Probe(entries, d.libraryPath())
	}
	// A driver may list the platforms when it is asked for devices, and a layer while it starts.
	policy.OnLoaded = func(unsorted *loader.Snapshot) {
		d.bindDrivers(&vendorSet{drivers: unsorted.Drivers(), translates: settings.Translate, filtersDevices: len(settings.Devices) > 0})
		d.Router.CheckHandles(false)
		d.snapshot.Store(&loader.Snapshot{Platforms: slices.Clone(unsorted.Platforms)})
	}
	// A constructor runs before its library can be bound to itself, and may call the loader with handles that are not pointers.
	d.Router.CheckHandles(true)
	snapshot := policy.LoadDrivers(entries)
	d.snapshot.Store(snapshot)
	if snapshot.Default != nil && !d.standalone.Load() {
		d.Router.Cache(snapshot.Default.Vendor.Key)
	}

	d.stackLayers(policy.LoadLayers(d.aborted.exclude(registry.Layers(process)), d.Router.Stubs().Routes))
	d.loaded.set(d.Threads)
}

func (d *Dispatcher) libraryPath() string {
	var addresses dynlib.AddressMap
	if module := addresses.ModuleAt(d.Router.Stubs().Routes[cl.GetPlatformIDs]); module != nil {
		return module.AbsolutePath()
	}
	return ""
}
