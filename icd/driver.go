// Package icd deals with one vendor's driver: the handshake of cl_khr_icd, the
// validation of its function tables, and its quirks.
package icd

import (
	"errors"
	"slices"
	"strconv"
	"sync/atomic"

	"clmux/internal/cl"
	"clmux/internal/dynlib"
	"clmux/internal/native"
	"clmux/internal/skip"
)

const entryPointName = "clIcdGetPlatformIDsKHR"

// maxPlatforms rejects the garbage count of a driver that did not write num_platforms.
const maxPlatforms = 1 << 16

// Driver is a loaded driver library.
type Driver struct {
	Library dynlib.Library
	// Path is the file that was loaded.
	Path       string
	Convention native.Convention
	// Lookup is the driver's clGetExtensionFunctionAddress. A standalone driver may have none.
	Lookup    uintptr
	Platforms []*Platform
	// Rejected has a message for each platform that the driver listed but that is not in Platforms.
	Rejected []string
	// Standalone marks an implementation without cl_khr_icd, whose handles need not be pointers.
	Standalone bool

	// modules holds the driver's own library first, and then the other modules that its symbols and table entries
	// point into. They stay loaded as long as the driver does.
	modules     []*dynlib.Module
	definitions atomic.Pointer[definitions]
}

// Options are choices for the handshake.
type Options struct {
	// AssumeICDExtension accepts a platform that has no ICD suffix and does not list cl_khr_icd.
	AssumeICDExtension bool
}

// handshake is a Driver that is being set up, with the options for doing so.
type handshake struct {
	*Driver
	Options
}

// Handshake asks a library for its platforms. A failure is a *skip.Error. If its reason is skip.NotAlone, the library
// implements OpenCL without cl_khr_icd, and HandshakeStandalone can use it.
//
// For an ordinary driver, Handshake makes no call of the dynamic linker after the driver has listed its platforms,
// and nor do the other loaders. By then another thread may hold the linker's lock while it waits for this thread.
func Handshake(library dynlib.Library, options Options) (*Driver, error) {
	h := newHandshake(library, options)
	listPlatforms, err := h.findEntryPoint()
	if err != nil {
		return nil, err
	}
	recordGlobalLoader()
	ids, err := platformIDs(entryPointName, listPlatforms)
	if err != nil {
		return nil, err
	}
	if err := h.addPlatforms(ids, h.addPlatform); err != nil {
		return nil, h.unlessStandalone(err)
	}
	for _, vendor := range h.Vendors() {
		vendor.applyQuirks()
	}
	return h.Driver, nil
}

func newHandshake(library dynlib.Library, options Options) handshake {
	h := handshake{Driver: native.Make[Driver](), Options: options}
	h.Library = library
	if module := library.Module(); module != nil {
		h.Path, h.modules = module.Path, []*dynlib.Module{module}
	}
	return h
}

// addModuleAt adds the module that contains address to h.modules. If it is a loader, isLoader records it as one.
func (h handshake) addModuleAt(address uintptr) {
	if h.moduleAt(address) != nil {
		return
	}
	if module := dynlib.ModuleAt(address); module != nil {
		h.modules = append(h.modules, module)
		isLoader(module)
	}
}

// unlessInLoader returns function, or 0 if it lies in an ICD loader.
func (h handshake) unlessInLoader(function uintptr) uintptr {
	if function == 0 || h.owns(function) {
		return function
	}
	if h.addModuleAt(function); isLoadersCode(function) {
		return 0
	}
	return function
}

// ownSymbol looks name up in the driver and its dependencies. It returns 0 if the definition is a loader's.
func (h handshake) ownSymbol(name string) uintptr { return h.unlessInLoader(h.Library.Symbol(name)) }

// findEntryPoint returns clIcdGetPlatformIDsKHR, and sets Lookup and Convention.
func (h handshake) findEntryPoint() (uintptr, *skip.Error) {
	exportsAPI := h.ownSymbol(cl.GetPlatformIDs.String()) != 0
	if exportsAPI && len(h.modules) > 0 && isLoader(h.modules[0]) {
		return 0, h.refuseAsLoader()
	}
	if h.Lookup = h.ownSymbol(cl.GetExtensionFunctionAddress.String()); h.Lookup == 0 {
		return 0, h.unlessStandalone(skip.Because(skip.NotDriver, h.Path+" does not export clGetExtensionFunctionAddress"))
	}
	if exportsAPI {
		if h.ownSymbol(entryPointName) == 0 {
			// The library may lack cl_khr_icd, and its clGetExtensionFunctionAddress may call its own exports. A
			// failure matters only to HandshakeStandalone, which tries again.
			_ = h.bindToItself()
		}
		h.recordDefinitions()
	}
	name := native.NewString(entryPointName)
	defer name.Free()
	var address uintptr
	if address, h.Convention = native.CallDetecting(h.Lookup, name.Address); address != 0 {
		return address, nil
	}
	if exported := h.ownSymbol(entryPointName); exported != 0 {
		return exported, nil
	}
	// A library that forwards its calls to a loader returns the loader's own extension function.
	if h.Extension(loaderInfoName) != 0 {
		return 0, h.refuseAsLoader()
	}
	return 0, h.unlessStandalone(skip.Because(skip.NotDriver, h.Path+" does not offer "+entryPointName))
}

func (h handshake) refuseAsLoader() *skip.Error {
	return skip.Because(skip.IsLoader, h.Path+" is an OpenCL loader; name a driver's own library")
}

// addPlatforms calls add for each distinct ID. It fails only if add accepts none of them.
func (h handshake) addPlatforms(ids []uintptr, add func(id uintptr) error) *skip.Error {
	for i, id := range ids {
		err := errors.New("is listed twice")
		if !slices.ContainsFunc(h.Platforms, func(p *Platform) bool { return p.ID == id }) {
			err = add(id)
		}
		if err != nil {
			h.Rejected = append(h.Rejected, "platform "+strconv.Itoa(i)+" "+err.Error())
		}
	}
	if len(h.Platforms) == 0 {
		return skip.Because(skip.NoPlatforms, h.Rejected[0])
	}
	return nil
}

// Extension asks the driver's clGetExtensionFunctionAddress for a function.
func (d *Driver) Extension(name string) uintptr {
	text := native.NewString(name)
	defer text.Free()
	return d.LookUp(text.Address)
}

// LookUp is Extension for a C string.
func (d *Driver) LookUp(name uintptr) uintptr {
	if d.Lookup == 0 {
		return 0
	}
	return native.Call(d.Lookup, name)
}

// function finds a function with clGetExtensionFunctionAddress, or else among the library's symbols.
func (h handshake) function(name string) uintptr {
	if address := h.unlessInLoader(h.Extension(name)); address != 0 {
		return address
	}
	return h.ownSymbol(name)
}

func platformIDs(name string, listPlatforms uintptr) ([]uintptr, *skip.Error) {
	ids, status := listHandles(maxPlatforms, func(capacity, list, count uintptr) cl.Status {
		return cl.Status(native.Call(listPlatforms, capacity, list, count))
	})
	switch {
	case status != cl.Success:
		return nil, skip.Because(skip.NoPlatforms, name+" gave "+status.String())
	case len(ids) == 0:
		return nil, skip.Because(skip.NoPlatforms, "the driver lists none")
	default:
		return ids, nil
	}
}
