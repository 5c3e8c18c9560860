package dispatch

import (
	"cmp"
	"slices"

	"clmux/icd"
	"clmux/internal/cl"
	"clmux/internal/native"
)

// IsDriversHandle reports whether a call may go on, at the two times when its handle may be anything. While drivers
// load, it may be of one without cl_khr_icd. Once layers have begun to end, it may be one that a layer made up:
// any number, or freed memory, or an object with the layer's own table.
func (d *Dispatcher) IsDriversHandle(handle uintptr, slot cl.Slot) bool {
	switch {
	case d.standalone.Load():
		return !d.layersEnded.Load() // Nothing tells its handles from others, but the layers need them to end.
	case d.chain.Load() == nil:
		key, _ := icd.KeysOf(handle)
		return native.Readable(key, native.WordSize)
	}
	if vendor := d.vendorOf(handle); vendor != nil && !vendor.IsFurther {
		return true
	}
	key, _ := icd.KeysOf(handle)
	return slices.ContainsFunc(d.vendors.Load().drivers, func(driver *icd.Driver) bool { return driver.Serves(key, slot) })
}

// vendorOf returns the vendor of what may not be an object, or nil. It never faults.
func (d *Dispatcher) vendorOf(handle uintptr) *Vendor {
	key, data := icd.KeysOf(handle)
	return cmp.Or(d.Router.Bound(key), d.Router.Bound(data))
}
