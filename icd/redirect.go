package icd

import (
	"clmux/internal/cl"
	"clmux/internal/dynlib"
	"clmux/internal/native"
)

// definitions caches the address of each slot's symbol, both within a driver and its dependencies and in the global
// scope. With it, redirect needs no dlsym, which takes a lock.
type definitions struct {
	driver, process cl.Table
}

// redirect returns the function to call for an entry. If a driver exports the API's own names, the dynamic linker
// fills its table with the first definition of each in the process: the loader's function, or the program's PLT stub
// for it. Calling that would recurse forever, so the driver's own definition is returned instead.
func (d *Driver) redirect(slot cl.Slot, entry uintptr) (uintptr, Verdict) {
	if d.owns(entry) {
		return entry, Present
	}
	inLoader := isLoadersCode(entry)
	if inLoader {
		d.recordDefinitions() // The handshake has usually done this already.
	}
	if known := d.definitions.Load(); known != nil {
		if own := known.driver[slot]; own != 0 && own != entry && (inLoader || entry == known.process[slot]) {
			return own, Redirected
		}
	}
	if inLoader {
		return 0, Null
	}
	return entry, Present
}

// owns reports whether address lies in the driver's own library.
func (d *Driver) owns(address uintptr) bool {
	return len(d.modules) > 0 && d.modules[0].Contains(address)
}

func (d *Driver) recordDefinitions() {
	if d.Library == 0 || d.definitions.Load() != nil {
		return
	}
	found := native.Make[definitions]()
	for slot := range cl.Slot(cl.SlotCount) {
		if own := d.Library.Symbol(slot.String()); own != 0 && !isLoadersCode(own) {
			found.driver[slot], found.process[slot] = own, dynlib.GlobalSymbol(slot.String())
		}
	}
	d.definitions.Store(found)
}
