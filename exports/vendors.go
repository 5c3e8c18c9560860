package exports

// #include "clmux.h"
import "C"

import (
	"slices"
	"sync"
	"sync/atomic"
	"unsafe"

	"clmux/icd"
	"clmux/icd/translate"
	"clmux/internal/cl"
	"clmux/internal/diag"
	"clmux/internal/native"
	"clmux/registry"
)

// vendorSet fills each vendor's table and binds its objects to it.
type vendorSet struct {
	// These do not change after loading.
	drivers  []*icd.Driver
	settings registry.Settings

	// translators is indexed by clmux_vendor.index. It only grows.
	translators atomic.Pointer[[]*translate.Translator]

	// mutex is held while adding.
	mutex sync.Mutex
}

var vendors vendorSet

func (s *vendorSet) translator(index uint32) *translate.Translator {
	return (*s.translators.Load())[index]
}

func (s *vendorSet) addDrivers(drivers []*icd.Driver, settings registry.Settings) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.drivers, s.settings = drivers, settings
	s.translators.Store(new([]*translate.Translator))
	C.clmux_prepare_fast_path()
	for _, driver := range drivers {
		for _, vendor := range driver.Vendors() {
			s.add(vendor)
		}
	}
}

// vet adds a table that was first met on an object.
func (s *vendorSet) vet(key uintptr) {
	// Vetting takes the dynamic linker's lock, so it must not hold ours.
	vendor := icd.VetAnother(key, s.drivers)
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if isBound(key) {
		native.Free(vendor.Dispatch)
		return
	}
	log.Print(diag.Drivers, "vetted a further dispatch table of ", vendor.Driver.Path)
	s.add(vendor)
}

func (s *vendorSet) add(vendor *icd.Vendor) {
	record, translator := native.New[C.clmux_vendor](), translate.For(vendor)
	translators := append(*s.translators.Load(), translator)
	s.translators.Store(&translators)
	record.index, record.table = C.uint32_t(len(translators)-1), cTable(vendor.Dispatch)
	*table(&record.own), *table(&record.direct) = vendor.Functions, adapted(vendor)
	for slot := range cl.Slot(cl.SlotCount) {
		vendor.Dispatch[slot] = s.standIn(vendor, translator, slot)
		if vendor.Dispatch[slot] == 0 {
			vendor.Dispatch[slot] = uintptr(record.direct[slot])
		}
	}
	if vendor.Managed {
		bind(native.AddressOf(vendor.Dispatch), record)
	}
	if keyTellsVendor(vendor) && !isBound(vendor.Key) {
		bind(vendor.Key, record)
	}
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

func isBound(key uintptr) bool { return C.clmux_find(pointer(key)) != nil }

func bind(key uintptr, vendor *C.clmux_vendor) {
	binding := native.New[C.clmux_binding]()
	binding.key, binding.vendor = pointer(key), vendor
	C.clmux_bind(binding)
}
