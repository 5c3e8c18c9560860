package dispatch

import (
	"slices"

	"clmux/internal/cl"
	"clmux/internal/native"
	"clmux/loader"
	"clmux/loader/builtin"
	"clmux/registry"
)

// layerChain is the users' layers, the one nearest the drivers first.
type layerChain struct {
	layers []loader.Layer
	// base is the table that the first layer calls: that of the inner built-in layers, or else the routes.
	base *cl.Table
}

// loadLayers sends every call through the built-in layers and the users' layers, if there are any. If an earlier
// attempt has loaded a user's layer, that chain and its base are kept, since the program may hold the layer's handles.
func (d *Dispatcher) loadLayers(policy *loader.Loader, process registry.Process) {
	builtIns, chain := d.BuiltInStack(), d.chain.Load()
	if chain == nil || !chain.hasLayers() {
		base := builtIns.Wrap(builtin.Inner, d.Router.Stubs().Routes)
		chain = &layerChain{base: base, layers: policy.LoadLayers(d.entered.excludeEscapers(registry.Layers(process)), base)}
	}
	outermost := builtIns.Wrap(builtin.Outer, chain.outermost())
	builtIns.Loaded()
	d.chain.Store(chain)
	d.Router.SetOutermost(outermost)
}

func (c *layerChain) hasLayers() bool { return c.outermost() != c.base }

// outermost returns the table of the last layer that loaded, or else the base.
func (c *layerChain) outermost() *cl.Table {
	for _, layer := range slices.Backward(c.layers) {
		if layer.Table != nil {
			return layer.Table
		}
	}
	return c.base
}

// EndLayers calls the clDeinitLayer of each user's layer, the outermost first, and then tells
// the built-in layers that the process is exiting. It runs once, from the library's destructor.
func (d *Dispatcher) EndLayers() {
	builtIns, chain := d.BuiltInStack(), d.chain.Load()
	if chain == nil {
		return
	}
	for _, layer := range slices.Backward(chain.layers) {
		if layer.Deinit != 0 {
			// Other destructors may still release objects. Those calls bypass the users' layers, and succeed only on a driver's own objects.
			d.layersEnding.Store(true)
			d.Router.DisableShortcuts()
			d.Router.SetOutermost(builtIns.Wrap(builtin.Outer, chain.base))
			native.Call(layer.Deinit)
		}
	}
	d.layersEnded.Store(d.layersEnding.Load())
	builtIns.Exit()
}
