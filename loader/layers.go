package loader

import (
	"runtime"
	"strconv"

	"clmux/internal/cl"
	"clmux/internal/dynlib"
	"clmux/internal/native"
	"clmux/internal/skip"
	"clmux/registry"
)

const layerAPIVersion = 100

// Layer is what became of one registered layer.
type Layer struct {
	// Entry.Skip says why Table is nil.
	Entry registry.Entry
	// Table sends calls through this layer and those beneath it. It is never freed.
	Table *cl.Table
	// Deinit is the clDeinitLayer to call at exit, or 0.
	Deinit uintptr
}

// LoadLayers stacks the users' layers on base, with the first one nearest to it.
func (l *Loader) LoadLayers(entries []registry.Entry, base *cl.Table) []Layer {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	layers, seen := make([]Layer, len(entries)), new(libraries)
	for i, entry := range entries {
		layer := &layers[i]
		layer.Entry = entry
		took := l.timeOf(func() {
			if entry.Skip != nil {
				return
			}
			l.announce(entry, StageLoad)
			if err := tryFiles(&layer.Entry, func() error { return l.loadLayer(layer, base, seen) }); err != nil {
				layer.Entry.Skip = skip.From(err, skip.LoadFailed)
			} else {
				base = layer.Table
			}
		})
		l.logDecision("layer", layer.Entry, took)
	}
	return layers
}

func (l *Loader) loadLayer(layer *Layer, target *cl.Table, seen *libraries) error {
	library, err := seen.open(layer.Entry, dynlib.Open)
	if err != nil {
		return err
	}
	if err := checkLayerVersion(library, layer.Entry.Library); err != nil {
		return err
	}
	out := native.New[struct {
		table uintptr
		count uint32
	}]()
	defer native.Free(out)
	args := []uintptr{cl.SlotCount, native.AddressOf(target), native.AddressOf(&out.count), native.AddressOf(&out.table)}

	var deinit uintptr
	start, modern := library.Symbol("clInitLayer"), library.Symbol("clInitLayerWithProperties")
	if modern != 0 && (start == 0 || !l.Settings.LegacyTermination) {
		start, args = modern, append(args, 0)
		if !l.Settings.LegacyTermination {
			deinit = library.Symbol("clDeinitLayer")
		}
	}
	if start == 0 {
		return skip.Because(skip.NotLayer, layer.Entry.Library+" exports neither clInitLayer nor clInitLayerWithProperties")
	}
	if status := cl.Status(native.Call(start, args...)); status != cl.Success {
		return skip.Because(skip.InitFailed, layer.Entry.Library+" gave "+status.String())
	}
	layer.Table, layer.Deinit = native.New[cl.Table](), deinit
	*layer.Table = *target
	for slot, function := range native.ReadableWords(out.table, int(min(out.count, cl.SlotCount))) {
		if function != 0 {
			layer.Table[slot] = function
		}
	}
	return nil
}

func checkLayerVersion(library dynlib.Library, name string) error {
	getInfo := library.Symbol("clGetLayerInfo")
	if getInfo == 0 {
		return skip.Because(skip.NotLayer, name+" does not export clGetLayerInfo")
	}
	version := native.New[uint32]()
	defer native.Free(version)
	if status := cl.Status(native.Call(getInfo, cl.LayerAPIVersion, 4, native.AddressOf(version), 0)); status != cl.Success {
		return skip.Because(skip.NotLayer, name+" gave "+status.String()+" for its API version")
	}
	if *version != layerAPIVersion {
		return skip.Because(skip.NotLayer, name+" has API version "+strconv.Itoa(int(*version))+", not 100")
	}
	return nil
}
