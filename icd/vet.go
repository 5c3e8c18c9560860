package icd

import (
	"cmp"
	"slices"
	"sync/atomic"

	"clmux/internal/cl"
	"clmux/internal/dynlib"
	"clmux/internal/native"
)

// vetter decides which of a driver's slots may be called. It only reads the table.
type vetter struct {
	library   dynlib.Library
	module    *dynlib.Module
	addresses dynlib.AddressMap
	loaders   loaderTest
	// known stands in for the dynamic linker, which takes a lock, after the first call.
	known *definitions
}

// definitions are where each slot's name leads: in a driver with its dependencies, and in the whole process.
type definitions struct {
	driver, process cl.Table
}

func newVetter(driver *Driver) *vetter {
	v := &vetter{library: driver.Library}
	v.module, v.loaders.addresses = v.addresses.ModuleOf(v.library), &v.addresses
	// This is true of most drivers, and is quicker to ask than loadsDrivers.
	if v.library.Symbol(cl.GetPlatformIDs.String()) == 0 {
		v.loaders.drivers = append(v.loaders.drivers, v.module)
	}
	return v
}

// newLateVetter is for a table first met on an object. It takes no lock, unless a slot would be lost.
func newLateVetter(driver *Driver) *vetter {
	v := &vetter{
		library: driver.Library, module: driver.module,
		addresses: dynlib.NewLateMap(driver.module), known: cmp.Or(driver.definitions, &noDefinitions),
	}
	v.loaders.addresses = &v.addresses
	return v
}

var (
	noDefinitions     definitions
	hasMetFirstLoader atomic.Bool
)

// recordDefinitions asks now what a late vetter may need to know. Most of that is only
// for a driver that defines the API's own names, which few do.
func (v *vetter) recordDefinitions(driver *Driver) {
	// The loader that is first in the process may not be this one. It is remembered once it has been met.
	if !hasMetFirstLoader.Swap(true) {
		v.loaders.holds(v.inProcess(cl.GetPlatformIDs))
	}
	isRedirected := func(vendor *Vendor) bool { return slices.Contains(vendor.Verdicts[:], Redirected) }
	if !slices.ContainsFunc(driver.Vendors(), isRedirected) && v.ownSymbol(cl.CreateContext.String()) == 0 {
		return
	}
	driver.definitions = new(definitions)
	for slot := range cl.Slot(cl.SlotCount) {
		if driver.definitions.driver[slot] = v.inDriver(slot); driver.definitions.driver[slot] != 0 {
			driver.definitions.process[slot] = v.inProcess(slot)
		}
	}
}

// coreEnd is the length of the shortest table that a driver of a version can
// have. Extension slots were appended after some versions' drivers had shipped.
func coreEnd(version cl.Version) cl.Slot {
	end := cl.Slot(0)
	for slot := range cl.Slot(cl.SlotCount) {
		if function := &cl.Functions[slot]; function.Since <= version && !function.Extension {
			end = slot + 1
		}
	}
	return end
}

// vetTable reads past the end of a short table, in order to find that end.
func (v *vetter) vetTable(vendor *Vendor) { native.Unchecked(func() { v.vetWords(vendor) }) }

func (v *vetter) vetWords(vendor *Vendor) {
	// The driver may be writing the table, so it is read once.
	vendor.words = new(cl.Table)
	words := vendor.words[:copy(vendor.words[:], native.ReadableWords(vendor.Key, cl.SlotCount))]
	core := words[:min(int(coreEnd(vendor.Version)), len(words))]
	makesCode := slices.ContainsFunc(core, func(word uintptr) bool { return word != 0 && !v.addresses.InModuleCode(word) })
	for slot := cl.Slot(len(core)); int(slot) < len(words); slot++ {
		if !v.looksLikeSlot(words, slot, cl.Functions[slot].Since <= vendor.Version, makesCode) {
			words = words[:slot]
		}
	}
	vendor.length = len(words)
	// A driver whose working function does not look like code is taken at its word.
	knowsCode := len(words) > int(cl.GetPlatformInfo) && !v.isData(words[cl.GetPlatformInfo])
	for slot := range cl.Slot(cl.SlotCount) {
		switch {
		case int(slot) >= len(words):
			vendor.Functions[slot], vendor.Verdicts[slot] = 0, PastEnd
		case words[slot] == 0 || knowsCode && v.isData(words[slot]):
			vendor.Functions[slot], vendor.Verdicts[slot] = 0, Null
		default:
			vendor.Functions[slot], vendor.Verdicts[slot] = v.redirect(slot, words[slot])
		}
	}
	restoreTwins(vendor, words)
}

// restoreTwins mends an extension's slot that was bound to a loader under its core twin's name.
func restoreTwins(vendor *Vendor, words []uintptr) {
	for _, e := range equivalents {
		if e.twin != noTwin && vendor.Verdicts[e.core] == Redirected && vendor.Verdicts[e.twin] == Null && words[e.twin] == words[e.core] {
			vendor.Functions[e.twin], vendor.Verdicts[e.twin] = vendor.Functions[e.core], Redirected
		}
	}
}

// isData reports whether a jump to address is sure to fault. It gives readable
// memory outside every module the benefit of the doubt, which is costly to settle.
func (v *vetter) isData(address uintptr) bool {
	if v.addresses.ModuleAt(address) == nil && native.Readable(address, 1) {
		return false
	}
	return !v.addresses.MayBeCode(address)
}

// looksLikeCode is the test of a word that may lie past the table's end. Data
// follows most tables, so only a driver that claims the slot, or whose other
// functions were made at run time, is worth a closer look and any doubt.
func (v *vetter) looksLikeCode(word uintptr, claimed, makesCode bool) bool {
	if !claimed && !makesCode {
		return v.addresses.IsCode(word)
	}
	executable, known := v.addresses.Executable(word)
	return executable || !known && (claimed || native.Readable(word, 1))
}

// looksLikeSlot tells a slot from whatever follows the table in memory. A word
// that repeats a function of another signature is some other table's, unless
// the driver claims the slot: drivers share one stub among their extensions.
func (v *vetter) looksLikeSlot(words []uintptr, slot cl.Slot, claimed, makesCode bool) bool {
	word := words[slot]
	if word == 0 {
		return true
	}
	if !v.looksLikeCode(word, claimed, makesCode) {
		return false
	}
	for earlier, other := range words[:slot] {
		if !claimed && other == word && cl.Functions[earlier].Signature != cl.Functions[slot].Signature {
			return false
		}
	}
	return true
}

// redirect returns the function to call for a word of the table. A driver that
// exports the API's own names has its table bound to the first definition in
// the process: a loader's, or a program's stub for it. Calling that loops forever.
func (v *vetter) redirect(slot cl.Slot, word uintptr) (uintptr, Verdict) {
	if word == 0 {
		return 0, Null
	}
	module := v.addresses.ModuleAt(word)
	if module == nil || module.Is(v.module) {
		return word, Present
	}
	own := v.inDriver(slot)
	if v.known == &noDefinitions && v.library != 0 && v.loaders.holds(word) {
		own = v.library.Symbol(slot.String()) // Nothing at the first call showed that this would be needed.
	}
	isInterposed := own != 0 && own != word && word == v.inProcess(slot)
	switch {
	case !isInterposed && !v.loaders.holds(word):
		return word, Present
	case own != 0 && !v.loaders.holds(own):
		return own, Redirected
	default:
		return 0, Null
	}
}

// inDriver returns what the driver and its dependencies define under a slot's name, or 0.
func (v *vetter) inDriver(slot cl.Slot) uintptr {
	if v.known != nil {
		return v.known.driver[slot]
	}
	return v.library.Symbol(slot.String())
}

// inProcess returns what a reference to a slot's name binds to, or 0.
func (v *vetter) inProcess(slot cl.Slot) uintptr {
	if v.known != nil {
		return v.known.process[slot]
	}
	return dynlib.GlobalSymbol(slot.String())
}

// ownSymbol is the driver's definition of name, and not that of a loader which it links.
func (v *vetter) ownSymbol(name string) uintptr {
	if address := v.library.Symbol(name); address != 0 && !v.loaders.holds(address) {
		return address
	}
	return 0
}
