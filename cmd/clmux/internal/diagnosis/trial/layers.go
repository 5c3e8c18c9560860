package trial

import (
	"slices"

	"clmux/cmd/clmux/internal/diagnosis/cprogram"
	"clmux/internal/cl"
	"clmux/internal/dynlib"
	"clmux/internal/native"
	"clmux/loader"
	"clmux/registry"
)

func (s *server) loadLayers(result *Result) {
	enter := func(index int) { s.enter(Step{Index: index, Layer: true, Stage: loader.StageLoad}) }
	if len(s.Layers) == 0 {
		return
	}
	s.loader.OnStage = func(entry registry.Entry, _ loader.Stage) { enter(slices.Index(s.Layers, entry)) }
	for i, layer := range s.loader.LoadLayers(s.Layers, s.baseTable()) {
		found := Layer{Skip: layer.Entry.Skip}
		if found.Skip == nil {
			enter(i)
			found.Name = layerName(layer.Entry.Library)
		}
		result.Layers = append(result.Layers, found)
	}
}

// baseTable is for layers that make calls while they start. The loader of linkEmptyLoader
// routes the calls on objects, but it has no platforms of its own to list.
func (s *server) baseTable() *cl.Table {
	table := native.New[cl.Table]()
	for slot := cl.Slot(0); len(s.snapshot.Platforms) > 0 && slot < cl.SlotCount; slot++ {
		table[slot] = s.snapshot.Platforms[0].Vendor.Read(0, slot).Function
	}
	for slot := cl.Slot(0); s.library != 0 && slot < cl.SlotCount; slot++ {
		if export := s.library.Symbol(slot.String()); export != 0 {
			table[slot] = export
		}
	}
	table[cl.GetPlatformIDs] = cprogram.NewCallback(func(capacity, list, count uintptr) uintptr {
		return uintptr(s.listPlatforms(uint32(capacity), list, count))
	})
	return table
}

func (s *server) listPlatforms(capacity uint32, list, count uintptr) cl.Status {
	platforms := s.snapshot.Platforms
	for i := 0; list != 0 && i < len(platforms) && uint32(i) < capacity; i++ {
		native.SliceAt[uintptr](list, i+1)[i] = platforms[i].ID
	}
	if count != 0 {
		*native.At[uint32](count) = uint32(len(platforms))
	}
	if len(platforms) == 0 {
		return cl.PlatformNotFoundKHR
	}
	return cl.Success
}

// layerName returns the CL_LAYER_NAME of a layer that is already loaded, or "".
func layerName(path string) string {
	library, err := dynlib.Open(path)
	if err != nil {
		return ""
	}
	const room = 1024
	name := native.NewBlock(room + 1)
	if cl.Status(native.Call(library.Symbol("clGetLayerInfo"), cl.LayerName, room, name.Address, 0)) != cl.Success {
		return ""
	}
	return native.StringAt(name.Address, room)
}
