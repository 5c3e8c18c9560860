package dispatch

import (
	"clmux/icd"
	"clmux/internal/cl"
	"clmux/internal/diag"
)

// BindTable vets and binds a table that was first met on an object. Threads that meet it
// together each do, which costs a little memory and no lock. Until the drivers are
// loaded its owner is unknown, so the binding is provisional.
func (d *Dispatcher) BindTable(key uintptr) {
	set := d.vendors.Load()
	isProvisional := set == nil
	if isProvisional {
		if d.Router.Bound(key) != nil {
			return
		}
		set = new(vendorSet)
	}
	vendor := d.vetFurther(key, set)
	d.Log().Print(diag.Drivers, "vetted a further dispatch table of ", vendor.Driver.Path)
	d.Router.Bind(key, vendor, isProvisional)
}

func (d *Dispatcher) vetFurther(key uintptr, set *vendorSet) *Vendor {
	vendor := d.newVendor(icd.VetAnother(key, set.drivers), set)
	vendor.IsFurther, vendor.MayBeFreed = true, !vendor.IsStatic()
	return vendor
}

// FollowTable binds a vendor's key afresh if its table has changed: a slot has been
// filled, or another table has taken its address. It returns the vendor for a call of the slot.
func (d *Dispatcher) FollowTable(old *Vendor, slot cl.Slot) *Vendor {
	set := d.vendors.Load()
	if set == nil || !old.HasChanged(slot) {
		return old
	}
	// Vendors are never freed, so tables that take turns at one address must not each time cost one.
	vendor := old.history.Load()
	for vendor != nil && vendor.HasChanged(slot) {
		vendor = vendor.earlier
	}
	if vendor == nil {
		if old.IsFurther {
			vendor = d.vetFurther(old.Key, set)
		} else {
			vendor = d.newVendor(old.VetAgain(), set)
		}
		vendor.history, vendor.earlier = old.history, old.history.Load()
		vendor.history.Store(vendor)
		d.Log().Print(diag.Drivers, "vetted a changed dispatch table of ", vendor.Driver.Path)
	}
	d.Router.Bind(old.Key, vendor, false)
	return vendor
}
