package exports

// #include "clmux.h"
import "C"

import (
	"slices"
	"sync/atomic"
	"unsafe"

	"clmux/icd"
	"clmux/icd/translate"
	"clmux/internal/cl"
	"clmux/internal/diag"
	"clmux/internal/native"
	"clmux/registry/settings"
)

// vendorSet fills each vendor's table and binds its objects to it. It never changes.
type vendorSet struct {
	drivers  []*icd.Driver
	settings settings.Settings
}

// vendors is nil until the drivers are loaded.
var vendors atomic.Pointer[vendorSet]

func bindDrivers(drivers []*icd.Driver, settings settings.Settings) {
	set, bound := &vendorSet{drivers, settings}, map[uintptr]bool{}
	for _, driver := range drivers {
		for _, vendor := range driver.Vendors() {
			record := set.newRecord(vendor)
			if vendor.Managed {
				bind(native.AddressOf(vendor.Dispatch), record, false)
			}
			if keyTellsVendor(vendor) && !bound[vendor.Key] {
				bound[vendor.Key] = true
				bind(vendor.Key, record, false)
			}
		}
	}
	vendors.Store(set)
	C.clmux_finish_binding()
}

// bindTable vets a table that was first met on an object. Threads that meet it
// together each do, which costs a little memory and no lock.
func bindTable(key uintptr) {
	set := vendors.Load()
	isEarly := set == nil
	if isEarly {
		set = new(vendorSet)
	}
	vendor := icd.VetAnother(key, set.drivers)
	log.Load().Print(diag.Drivers, "vetted a further dispatch table of ", vendor.Driver.Path)
	bind(key, set.newRecord(vendor), isEarly)
}

func (s *vendorSet) newRecord(vendor *icd.Vendor) *C.clmux_vendor {
	record, translator := native.New[C.clmux_vendor](), translate.For(vendor)
	record.translator, record.table = unsafe.Pointer(translator), cTable(vendor.Dispatch)
	*table(&record.own), *table(&record.direct) = vendor.Functions, adapted(vendor)
	for slot := range cl.Slot(cl.SlotCount) {
		vendor.Dispatch[slot] = s.standIn(vendor, translator, slot)
		if vendor.Dispatch[slot] == 0 {
			vendor.Dispatch[slot] = uintptr(record.direct[slot])
		}
	}
	return record
}

// standIn returns what takes a slot's calls in place of the driver's function, or 0.
func (s *vendorSet) standIn(vendor *icd.Vendor, translator *translate.Translator, slot cl.Slot) uintptr {
	switch has, function := vendor.Has(slot), &cl.Functions[slot]; {
	case !has && s.settings.Translate && function.Translatable && translator.Offers(slot):
		return table(&C.clmux_translated)[slot]
	case !has:
		return table(&C.clmux_unsupported)[slot]
	case vendor.IsScreened(slot):
		return table(&C.clmux_screened)[slot]
	case function.FirstAnswered != 0 && s.settings.Translate:
		return table(&C.clmux_translated)[slot]
	case len(s.settings.Devices) > 0:
		return table(&C.clmux_filtered)[slot]
	case vendor.RacyDeviceStart && vendor.Has(cl.GetDeviceIDs):
		return table(&C.clmux_serialised)[slot]
	default:
		return 0
	}
}

// keyTellsVendor is false where platforms of cl_khr_icd 2.0 share a tagged
// table but differ. Only an object's dispatch data tells those apart.
func keyTellsVendor(vendor *icd.Vendor) bool {
	return !vendor.Managed || !slices.ContainsFunc(vendor.Driver.Platforms, func(p *icd.Platform) bool {
		return p.Vendor.Key == vendor.Key && (p.Vendor.Functions != vendor.Functions || p.Version != vendor.Version)
	})
}

func pointer(address uintptr) unsafe.Pointer { return unsafe.Pointer(native.At[byte](address)) }

func bind(key uintptr, vendor *C.clmux_vendor, isProvisional bool) {
	binding := native.New[C.clmux_binding]()
	binding.key, binding.vendor, binding.is_provisional = pointer(key), vendor, C.bool(isProvisional)
	C.clmux_bind(binding)
}
