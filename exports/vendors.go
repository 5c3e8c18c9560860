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
	"clmux/loader"
	"clmux/registry"
)

// vendorSet fills each vendor's table and binds its objects to it.
type vendorSet struct {
	// These do not change after loading.
	drivers  []*icd.Driver
	settings registry.Settings

	// translators is indexed by clmux_vendor.index. It only grows.
	translators atomic.Pointer[[]*translate.Translator]

	mutex    sync.Mutex
	keyed    []keyedVendor
	fastKeys int // how many of keyed are on the fast path, or -1 while it is shut
}

type keyedVendor struct {
	key    uintptr
	vendor *C.clmux_vendor
}

var vendors = vendorSet{fastKeys: -1}

func (s *vendorSet) translator(index uint32) *translate.Translator {
	return (*s.translators.Load())[index]
}

// addDrivers binds the visible platforms' tables first, so that they get the fast path.
func (s *vendorSet) addDrivers(snapshot *loader.Snapshot, settings registry.Settings) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.drivers, s.settings = snapshot.Drivers(), settings
	s.translators.Store(new([]*translate.Translator))
	var all []*icd.Vendor
	for _, platform := range snapshot.Platforms {
		all = append(all, platform.Vendor)
	}
	for _, driver := range s.drivers {
		all = append(all, driver.Vendors()...)
	}
	added := map[*icd.Vendor]bool{}
	for _, vendor := range all {
		if !added[vendor] {
			added[vendor] = true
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
	s.addFastKeys()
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
		s.keyed = append(s.keyed, keyedVendor{vendor.Key, record})
	}
}

// standIn returns what takes a slot's calls in place of the driver's function, or 0.
func (s *vendorSet) standIn(vendor *icd.Vendor, translator *translate.Translator, slot cl.Slot) uintptr {
	switch has, function := vendor.Has(slot), &cl.Functions[slot]; {
	case !has && s.settings.Translate && function.Translatable && translator.Offers(slot):
		return table(&C.clmux_translated)[slot]
	case !has:
		return table(&C.clmux_unsupported)[slot]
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
	binding.key, binding.table, binding.vendor = pointer(key), vendor.table, vendor
	C.clmux_bind(binding)
}

func (s *vendorSet) openFastPath() {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	C.clmux_open_fast_path()
	s.fastKeys = 0
	s.addFastKeys()
}

func (s *vendorSet) addFastKeys() {
	functions := native.New[cl.Table]()
	defer native.Free(functions)
	for ; s.fastKeys >= 0 && s.fastKeys < min(len(s.keyed), C.CLMUX_FAST_KEYS); s.fastKeys++ {
		keyed := s.keyed[s.fastKeys]
		*functions = *(*cl.Table)(unsafe.Pointer(keyed.vendor.table))
		// Entry points keep the queries that may need an answer off the fast path.
		for slot, direct := range table(&keyed.vendor.direct) {
			if cl.Functions[slot].FirstAnswered != 0 && direct != 0 {
				functions[slot] = direct
			}
		}
		C.clmux_add_fast_key(C.uint(s.fastKeys), pointer(keyed.key), cTable(functions))
	}
}
