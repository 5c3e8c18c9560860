package icd

import (
	"errors"
	"slices"

	"clmux/internal/cl"
	"clmux/internal/dynlib"
	"clmux/internal/native"
	"clmux/internal/skip"
)

// unlessStandalone returns fault, which says why a library is not an ICD driver. If the library exports the API
// itself, the reason becomes skip.NotAlone.
func (h handshake) unlessStandalone(fault *skip.Error) *skip.Error {
	for _, slot := range [...]cl.Slot{cl.GetPlatformIDs, cl.GetPlatformInfo, cl.GetDeviceIDs} {
		if h.ownSymbol(slot.String()) == 0 {
			return fault
		}
	}
	return skip.Because(skip.NotAlone, fault.Detail)
}

// HandshakeStandalone sets up a library that Handshake refused with skip.NotAlone. The library's exported functions
// serve as its table, and its handles are never dereferenced. A failure is a *skip.Error.
func HandshakeStandalone(library dynlib.Library) (*Driver, error) {
	h := newHandshake(library, Options{})
	h.Standalone = true
	if _, fault := h.findEntryPoint(); fault != nil && fault.Reason != skip.NotAlone {
		return nil, fault
	}
	if err := h.bindToItself(); err != nil {
		return nil, skip.Because(skip.LoadFailed, "cannot bind the calls that "+h.Path+" makes of its own exports: "+err.Error())
	}
	vendor := newVendor(h.Driver, 0)
	for slot := range cl.Slot(cl.SlotCount) {
		vendor.Entries[slot] = h.ownSymbol(slot.String())
	}
	ids, err := platformIDs(cl.GetPlatformIDs.String(), vendor.Entries[cl.GetPlatformIDs])
	if err == nil {
		err = h.addPlatforms(ids, func(id uintptr) error {
			if id == 0 {
				return errors.New("is NULL")
			}
			h.register(&Platform{ID: id, Vendor: vendor})
			return nil
		})
	}
	if err != nil {
		return nil, err
	}
	h.lookUpExtensions(vendor)
	vendor.applyQuirks()
	return h.Driver, nil
}

// bindToItself makes a standalone driver's calls to its own exports reach its own code, as they do when a program
// links it directly. The dynamic linker has bound them to the loader, which would apply filters and layers to them.
func (h handshake) bindToItself() error {
	own := map[string]uintptr{}
	var modules []*dynlib.Module
	for slot := range cl.Slot(cl.SlotCount) {
		address := h.ownSymbol(slot.String())
		own[slot.String()] = address
		// The library that is registered may be a stub that links the real one.
		if module := h.moduleAt(address); module != nil && !slices.Contains(modules, module) {
			modules = append(modules, module)
		}
	}
	for _, module := range modules {
		if err := module.Rebind(func(symbol string) uintptr { return own[symbol] }); err != nil {
			return err
		}
	}
	return nil
}

// lookUpExtensions fills the slots of the extension functions that the library does not export.
func (h handshake) lookUpExtensions(vendor *Vendor) {
	for slot := range cl.Slot(cl.SlotCount) {
		if !cl.Functions[slot].Extension || vendor.Entries[slot] != 0 {
			continue
		}
		name := native.NewString(slot.String())
		vendor.Entries[slot] = h.unlessInLoader(h.Platforms[0].Extension(name.Address))
		name.Free()
	}
}
