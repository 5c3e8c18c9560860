package dispatch

import (
	"clmux/icd/translate"
	"clmux/internal/cl"
	"clmux/loader/buildretry"
)

// showsRetrier reports whether the calls of a slot must reach retry, and so may have no shortcut.
func (d *Dispatcher) showsRetrier(set *vendorSet, slot cl.Slot) bool {
	return set.translates && d.retrier.Load().Takes(slot)
}

// retry lets the retrier serve a call, and reports whether it has.
func (d *Dispatcher) retry(vendor *vendor, call *translate.Call) bool {
	if d.retrier.Load() == nil {
		d.retrier.CompareAndSwap(nil, buildretry.New(d.Log(), &d.Relays, d.Router.LayerSystem(), d.Router.Forget))
	}
	isServed := d.retrier.Load().Serve(vendor.Vendor, call)
	if isServed {
		vendor.translator.PostProcess(call)
	}
	return isServed
}
