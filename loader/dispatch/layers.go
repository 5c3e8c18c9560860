package dispatch

import (
	"slices"

	"clmux/internal/cl"
	"clmux/internal/native"
	"clmux/loader"
	"clmux/registry"
)

// layerChain is the layers that were loaded, the one nearest the drivers first.
type layerChain struct{ layers []loader.Layer }

// loadLayers sends every call through the observer and the layers, if there are any.
// The layers of an earlier attempt stay, since the program may hold their handles.
func (d *Dispatcher) loadLayers(policy *loader.Loader, process registry.Process) {
	routes, chain := d.Router.Stubs().Routes, d.chain.Load()
	if chain == nil || chain.outermost(routes) == routes {
		chain = &layerChain{layers: policy.LoadLayers(d.entered.excludeEscapers(registry.Layers(process)), routes)}
	}
	outermost := d.Observer().Wrap(chain.outermost(routes))
	d.chain.Store(chain)
	d.Router.SetOutermost(outermost)
}

func (c *layerChain) outermost(innermost *cl.Table) *cl.Table {
	for _, layer := range slices.Backward(c.layers) {
		if layer.Table != nil {
			return layer.Table
		}
	}
	return innermost
}

// EndLayers calls each clDeinitLayer, the outermost first. It runs once, when the process exits.
func (d *Dispatcher) EndLayers() {
	chain := d.chain.Load()
	if chain == nil {
		return
	}
	for _, layer := range slices.Backward(chain.layers) {
		if layer.Deinit != 0 {
			// Destructors may still release objects. Those calls go straight to the drivers, if the objects are theirs.
			d.layersEnding.Store(true)
			d.Router.DisableShortcuts()
			d.Router.SetOutermost(d.Observer().Wrap(d.Router.Stubs().Routes))
			native.Call(layer.Deinit)
		}
	}
	d.layersEnded.Store(d.layersEnding.Load())
}
