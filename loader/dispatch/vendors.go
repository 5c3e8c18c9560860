package dispatch

import (
	"slices"
	"sync/atomic"

	"clmux/icd"
	"clmux/icd/translate"
	"clmux/internal/cl"
	"clmux/internal/diag"
	"clmux/internal/native"
	"clmux/registry/settings"
)

// vendor adds the loader's own state to an icd.Vendor. It is never freed.
type vendor struct {
	*icd.Vendor
	translator *translate.Translator
	// devicesTimed is set once the log has shown how long the program's first clGetDeviceIDs took.
	devicesTimed atomic.Bool
	// See startDevices.
	startingThread atomic.Uintptr
	devicesStarted flag
}

func newVendor(own *icd.Vendor) *vendor { return &vendor{Vendor: own, translator: translate.For(own)} }

// vendorSet is the drivers that were loaded, with the settings that say how their calls are handled. It never changes.
type vendorSet struct {
	vendors []*vendor
	// own holds the icd.Vendor of each of vendors, in the same order.
	own                                      []*icd.Vendor
	translates, filtersDevices, timesDevices bool
}

// noVendors is the empty set, which is used until the drivers are published.
var noVendors vendorSet

func (d *Dispatcher) vendorSet() *vendorSet {
	if set := d.vendors.Load(); set != nil {
		return set
	}
	return &noVendors
}

func (d *Dispatcher) publishVendors(drivers []*icd.Driver, s *settings.Settings) {
	set := &vendorSet{translates: s.Translate, filtersDevices: len(s.Devices) > 0, timesDevices: d.Log().Wants(diag.Drivers)}
	for _, driver := range drivers {
		set.own = append(set.own, driver.Vendors()...)
	}
	for _, own := range set.own {
		set.vendors = append(set.vendors, newVendor(own))
	}
	d.vendors.Store(set)
	// Another loader may call a route as soon as it is in the dispatch data, so the vendors are published first.
	for _, vendor := range set.vendors {
		if vendor.IsManaged() {
			set.fillDispatchData(vendor, d.Router.Stubs().Routes)
		}
	}
}

// fillDispatchData fills in a cl_khr_icd 2.0 platform's dispatch data. A second loader in the process may call
// through it, so each slot that needs clmux's handling gets the route instead of the driver's function.
func (s *vendorSet) fillDispatchData(vendor *vendor, routes *cl.Table) {
	for slot := range cl.Slot(cl.SlotCount) {
		function := vendor.Read(0, slot).Function
		isAnswered := s.translates && cl.Functions[slot].FirstAnswered != 0
		if function == 0 || isAnswered || s.handlingOf(vendor, slot) != forwarded || vendor.Driver.Convention != native.Standard {
			function = routes[slot]
		}
		vendor.DispatchData[slot] = function
	}
}

// isStandalone reports whether a driver without cl_khr_icd takes every call.
func (s *vendorSet) isStandalone() bool { return len(s.own) > 0 && s.own[0].Driver.Standalone }

// find returns the vendor that wraps own, or nil if there is none.
func (s *vendorSet) find(own *icd.Vendor) *vendor {
	if i := slices.Index(s.own, own); i >= 0 {
		return s.vendors[i]
	}
	return nil
}

// vendorOf returns the vendor that serves a handle, or else nil and the error to give.
func (d *Dispatcher) vendorOf(handle uintptr, slot cl.Slot, invalid cl.Status) (*vendorSet, *vendor, cl.Status) {
	set := d.vendorSet()
	switch {
	case handle == 0:
		return set, nil, invalid
	case !d.mayDereference(set, handle, slot):
		return set, nil, cl.InvalidOperation
	case set.isStandalone():
		return set, set.vendors[0], cl.Success
	case !icd.HasTable(handle):
		return set, nil, invalid
	}
	if known := set.find(icd.Owner(handle, set.own)); known != nil {
		return set, known, cl.Success
	}
	if d.unknown.Load() == nil {
		d.unknown.CompareAndSwap(nil, newVendor(icd.Unknown()))
	}
	return set, d.unknown.Load(), cl.Success
}

// mayDereference reports whether it is safe to dispatch by a handle. There are two times when it may not be a driver's ICD object.
// While drivers are being opened, it may belong to a driver without cl_khr_icd. After the first clDeinitLayer, it may be a
// handle that a layer created: any number, a pointer to freed memory, or an object with the layer's own table.
func (d *Dispatcher) mayDereference(set *vendorSet, handle uintptr, slot cl.Slot) bool {
	switch {
	case set.isStandalone():
		return !d.layersEnded.Load() // This driver's handles cannot be told from a layer's, so allow calls only until clDeinitLayer has returned.
	case d.layersEnding.Load():
		return icd.CanRead(handle) && (icd.OwnerByTable(handle, set.own) != nil ||
			slices.ContainsFunc(set.own, func(v *icd.Vendor) bool { return v.SuppliesFor(handle, slot) }))
	default:
		return !d.isOpeningDrivers.Load() || icd.CanRead(handle)
	}
}
