package dispatch

import (
	"slices"
	"sync/atomic"

	"clmux/icd"
	"clmux/icd/translate"
	"clmux/internal/cl"
	"clmux/internal/diag"
	"clmux/internal/native"
)

// Vendor is a driver's table with its Dispatch filled. It is never freed.
type Vendor struct {
	*icd.Vendor
	Translator *translate.Translator
	// Direct are the driver's own functions, callable in the API's convention.
	Direct *cl.Table

	filtersDevices bool
	// See startDevices.
	startingThread atomic.Uintptr
	devicesStarted flag
}

// vendorSet is the drivers that were loaded, with the settings that shape their tables. It never changes.
type vendorSet struct {
	drivers                    []*icd.Driver
	translates, filtersDevices bool
}

func (d *Dispatcher) bindDrivers(set *vendorSet) {
	bound := map[uintptr]bool{}
	for _, driver := range set.drivers {
		for _, vetted := range driver.Vendors() {
			vendor := d.newVendor(vetted, set)
			if vendor.Managed {
				d.Router.Bind(native.AddressOf(vendor.Dispatch), vendor, false)
			}
			if keyIdentifies(vetted) && !bound[vendor.Key] {
				bound[vendor.Key] = true
				d.Router.Bind(vendor.Key, vendor, false)
			}
		}
	}
	d.vendors.Store(set)
}

// keyIdentifies is false where platforms of cl_khr_icd 2.0 share a tagged
// table but differ. Only an object's dispatch data tells those apart.
func keyIdentifies(vendor *icd.Vendor) bool {
	return !vendor.Managed || !slices.ContainsFunc(vendor.Driver.Platforms, func(p *icd.Platform) bool {
		return p.Vendor.Key == vendor.Key && (p.Vendor.Functions != vendor.Functions || p.Version != vendor.Version)
	})
}

// BindTable vets and binds a table that was first met on an object. Threads that meet it
// together each do, which costs a little memory and no lock. Until the drivers are
// loaded its owner is unknown, so the binding is provisional.
func (d *Dispatcher) BindTable(key uintptr) {
	set := d.vendors.Load()
	isProvisional := set == nil
	if isProvisional {
		if d.Router.IsBound(key) {
			return
		}
		set = new(vendorSet)
	}
	vetted := icd.VetAnother(key, set.drivers)
	d.Log().Print(diag.Drivers, "vetted a further dispatch table of ", vetted.Driver.Path)
	d.Router.Bind(key, d.newVendor(vetted, set), isProvisional)
}

func (d *Dispatcher) newVendor(vetted *icd.Vendor, set *vendorSet) *Vendor {
	vendor := &Vendor{Vendor: vetted, Translator: translate.For(vetted), Direct: d.Router.Adapt(vetted), filtersDevices: set.filtersDevices}
	vendor.fillDispatch(d.Router.Stubs(), set.translates)
	return vendor
}
