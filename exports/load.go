package exports

// #include "clmux.h"
import "C"

import (
	"slices"
	"sync/atomic"
	"unsafe"

	"clmux/icd"
	"clmux/internal/cl"
	"clmux/internal/diag"
	"clmux/internal/dynlib"
	"clmux/internal/native"
	"clmux/internal/release"
	"clmux/loader"
	"clmux/registry"
)

// log holds nil, which writes nothing, until the settings are read.
var log atomic.Pointer[diag.Log]

// load publishes what C needs from the first call on. It runs on one thread at a
// time, and again only after it was cut short.
func load() {
	native.Prepare()
	process := registry.CurrentProcess()
	settings := registry.LoadSettings(process)
	log.Store(diag.Open(settings.Debug, settings.Log))
	policy := loader.Loader{Settings: settings, Log: log.Load(), OnStage: escapes.enter}
	policy.LogSettings()

	escapes.blame()
	entries := escapes.exclude(policy.Choose(registry.Drivers(process)))
	if settings.Probe {
		policy.Probe(entries, ownPath())
	}
	// A driver may list the platforms when it is asked for devices, and a layer while it starts.
	policy.OnLoaded = func(unsorted *loader.Snapshot) {
		bindDrivers(unsorted.Drivers(), settings)
		publishPlatforms(unsorted)
	}
	snapshot := policy.LoadDrivers(entries)
	publishPlatforms(snapshot)
	if snapshot.Default != nil {
		C.clmux_favour(pointer(snapshot.Default.Vendor.Key))
	}

	if publishLayers(policy.LoadLayers(escapes.exclude(registry.Layers(process)), table(&C.clmux_routes))) == 0 {
		C.clmux_open_fast_path()
	}
}

func table(functions *[cl.SlotCount]C.clmux_fn) *cl.Table {
	return (*cl.Table)(unsafe.Pointer(functions))
}

func cTable(functions *cl.Table) *C.clmux_fn { return (*C.clmux_fn)(unsafe.Pointer(functions)) }

func cString(text string) *C.char { return native.At[C.char](native.NewString(text).Address) }

func ownPath() string {
	var addresses dynlib.AddressMap
	if module := addresses.ModuleAt(table(&C.clmux_routes)[cl.GetPlatformIDs]); module != nil {
		return module.AbsolutePath()
	}
	return ""
}

func publishPlatforms(snapshot *loader.Snapshot) {
	items := native.NewSlice[C.clmux_platform](len(snapshot.Platforms))
	for i, platform := range snapshot.Platforms {
		driver := platform.Vendor.Driver
		items[i] = C.clmux_platform{
			id:              C.cl_platform_id(pointer(platform.ID)),
			suffix:          cString(platform.Suffix),
			lookup:          C.clmux_fn(driver.Lookup),
			lookup_is_cdecl: driver.Convention == native.Cdecl,
			devices:         cDevices(platform.Visible),
			device_count:    C.cl_uint(len(platform.Visible)),
		}
	}
	list := native.New[C.clmux_platform_list]()
	list.items, list.count = unsafe.SliceData(items), C.cl_uint(len(items))
	list.loader_version = cString(release.Version)
	if snapshot.Default != nil {
		list.fallback = C.cl_platform_id(pointer(snapshot.Default.ID))
	}
	C.clmux_publish_platforms(list)
}

func cDevices(devices []loader.Device) *C.clmux_device {
	if len(devices) == 0 {
		return nil
	}
	items := native.NewSlice[C.clmux_device](len(devices))
	for i, device := range devices {
		items[i] = C.clmux_device{id: C.cl_device_id(pointer(device.ID)), types: C.uint32_t(device.Type) &^ C.CLMUX_TYPE_IN_ALL}
		if device.InAll {
			items[i].types |= C.CLMUX_TYPE_IN_ALL
		}
	}
	return &items[0]
}

// publishLayers returns how many layers there are, our own logging among them.
func publishLayers(layers []loader.Layer) int {
	outermost, count := table(&C.clmux_routes), 0
	var deinits []C.clmux_fn
	for _, layer := range layers {
		if layer.Table != nil {
			outermost, count = layer.Table, count+1
		}
		if layer.Deinit != 0 {
			deinits = append(deinits, C.clmux_fn(layer.Deinit))
		}
	}
	if log := log.Load(); log.Wants(diag.Errors | diag.Calls) {
		tracedChain.Store(&icd.Vendor{Functions: *outermost})
		C.clmux_tracing = C.clmux_trace_settings{next: cTable(outermost), successes: C.bool(log.Wants(diag.Calls))}
		outermost, count = table(&C.clmux_traced), count+1
	}
	slices.Reverse(deinits)
	terminated := native.NewSlice[C.clmux_fn](len(deinits) + 1)
	copy(terminated, deinits)
	C.clmux_publish_layers(cTable(outermost), &terminated[0])
	return count
}
