package dispatch

import (
	"slices"

	"clmux/internal/native"
	"clmux/loader"
)

// layerChain is the layers that were loaded, the one nearest the drivers first.
type layerChain struct{ layers []loader.Layer }

// stackLayers sends every call through the observer and the layers, if there are any.
func (d *Dispatcher) stackLayers(layers []loader.Layer) {
	stubs, chain := d.Router.Stubs(), &layerChain{layers: layers}
	outermost := stubs.Routes
	for _, layer := range layers {
		if layer.Table != nil {
			outermost = layer.Table
		}
	}
	outermost = d.Observer().Wrap(outermost)
	d.chain.Store(chain)
	d.Router.SetOutermost(outermost)
	if outermost == stubs.Routes && !d.standalone.Load() {
		d.Router.EnableCache()
	}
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
			d.Router.CheckHandles(true)
			d.Router.SetOutermost(d.Observer().Wrap(d.Router.Stubs().Routes))
			native.Call(layer.Deinit)
		}
	}
	d.layersEnded.Store(true)
}
